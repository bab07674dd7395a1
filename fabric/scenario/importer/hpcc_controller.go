package importer

import (
	"github.com/fabriclab/fabriclab/engine/setting"
)

// writeController carries over the algorithm and its parameters.
func (h *hpccImport) writeController() {
	name := map[int64]string{modeDCQCN: "dcqcn-cx4", modeHPCC: "hpcc", modeTIMELY: "timely", modeDCTCP: "dctcp-rate"}[h.mode]
	h.linef("[cc]\nalgo = %q\n\n[cc.params]", name)
	rate := func(param, key string) {
		h.from(h.word(key), `%s = "%s"`, param, setting.Rate(h.rate(h.word(key), key)))
	}
	micros := func(param, key string) {
		h.from(h.word(key), `%s = "%s"`, param, setting.Time(h.time(h.word(key), key, "us")))
	}
	number := func(param, key string) {
		h.from(h.word(key), "%s = %s", param, setting.Number(h.number(h.word(key), key, 1e6)))
	}
	switch h.mode {
	case modeDCQCN:
		number("g", "EWMA_GAIN")
		rate("ai", "RATE_AI")
		rate("hai", "RATE_HAI")
		micros("alpha_timer", "ALPHA_RESUME_INTERVAL")
		micros("cut_timer", "RATE_DECREASE_INTERVAL")
		micros("increase_timer", "RP_TIMER")
		number("fast_recovery", "FAST_RECOVERY_TIMES")
		h.linef("clamp_target = %t", h.flag("CLAMP_TARGET_RATE"))
	case modeHPCC:
		number("eta", "U_TARGET")
		number("max_stage", "MI_THRESH")
		rate("ai", "RATE_AI")
		multiple := h.count(h.word("INT_MULTI"), "INT_MULTI", 1, 1<<16)
		h.linef("fast_react = %t\nsent_unit = %d\nqueue_unit = %d", h.flag("FAST_REACT"), 128*multiple, 80*multiple)
		h.warnIf("MULTI_RATE", true, "one rate is kept for the path, as in the paper, not one for each hop")
		h.warnIf("SAMPLE_FEEDBACK", true, "every ACK's telemetry is used")
	case modeTIMELY:
		rate("ai", "RATE_AI")
		rate("hai", "RATE_HAI")
		h.linef("t_low = \"50us\"\nt_high = \"500us\"\nmin_rtt = \"20us\"")
	case modeDCTCP:
		number("g", "EWMA_GAIN")
		rate("ai", "DCTCP_RATE_AI")
	}
	rate("min_rate", "MIN_RATE")
	h.warnIf("RATE_BOUND", false, "flows are always paced")

	rule, rtt := "none", "path"
	if h.flag("HAS_WIN") {
		if rule = "bdp"; h.flag("VAR_WIN") {
			rule = "scaled"
		}
	}
	if h.flag("GLOBAL_T") {
		rtt = "network"
	}
	if h.linef("window_rule = %q", rule); rule != "none" || h.mode == modeHPCC {
		h.linef("base_rtt = %q", rtt)
	}
	h.linef("")
}

// warnIf warns of a flag that has a value which cannot be carried over.
func (h *hpccImport) warnIf(key string, value bool, instead string) {
	if w := h.word(key); h.flag(key) == value {
		h.warn(w, key+" "+w.text+" is not carried over: "+instead)
	}
}
