package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/fabric/phy"
	"github.com/fabriclab/fabriclab/ui/internal/panel"
)

// linkDecls declares the flags of `link` that are not settings of the lane.
func linkDecls() []setting.Decl {
	number := func(key, unit string, lo, hi float64, help string) setting.Decl {
		return setting.Decl{Key: key, Kind: setting.KindNumber, Unit: unit, Min: setting.Measure(lo, unit), Max: setting.Measure(hi, unit), Help: help}
	}
	sensitivity := number("sensitivity", "mV", 1, 2000, "least swing that the budget allows at the receiver")
	sensitivity.Default = setting.Measure(phy.Sensitivity*1000, "mV")
	return []setting.Decl{
		{Key: "cursors", Kind: setting.KindText, Help: "pulse at the slicer, such as 0.05,1,0.2, in place of a channel"},
		number("sigma", "", 0, 1e9, "rms noise that goes with --cursors"),
		number("ber", "", 0, 1, "give only what FEC makes of this BER"),
		number("at", "GHz", 0, 1000, "also give the channel's loss at this frequency"),
		sensitivity,
		number("penalties", "dB", 0, 100, "what the budget sets aside for noise and crosstalk"),
		{Key: "bert", Kind: setting.KindCount, Min: setting.Count(1), Max: setting.Count(1e12), Help: "count the errors in so many symbols"},
		{Key: "pattern", Kind: setting.KindChoice, Choices: patternNames(), Default: setting.Choice("prbs31"), Help: "what the BERT sends"},
		{Key: "feedback", Kind: setting.KindChoice, Choices: []string{"real", "ideal"}, Default: setting.Choice("real"), Help: "whether the BERT's DFE feeds back its own mistakes"},
		{Key: "polarity", Kind: setting.KindChoice, Choices: []string{"upright", "swapped"}, Default: setting.Choice("upright"), Help: "how the BERT's pair is wired"},
		{Key: "seed", Kind: setting.KindCount, Min: setting.Count(0), Default: setting.Count(1), Help: "draws the noise of the BERT and of adaptation"},
		{Key: "show", Kind: setting.KindText, Help: "pictures to draw, as a list of " + strings.Join(pictureNames(), ", ")},
		{Key: "png", Kind: setting.KindText, Help: "write the pictures to a PNG file"},
		{Key: "svg", Kind: setting.KindText, Help: "write the pictures to an SVG file"},
		{Key: "theme", Kind: setting.KindText, Help: "a theme's file or name, for pictures that otherwise keep the terminal's background"},
	}
}

func patterns() []phy.Pattern { return []phy.Pattern{phy.PRBS31, phy.PRBS13, phy.PRBS7} }

func patternNames() (names []string) {
	for _, p := range patterns() {
		names = append(names, strings.ToLower(p.String()))
	}
	return names
}

func pictureNames() []string {
	var names []string
	for _, p := range panel.Instruments() {
		names = append(names, p.Name)
	}
	return append(names, "none")
}

func flagName(key string) string { return strings.ReplaceAll(key, "_", "-") }

// declaredFlag keeps a flag's text until bindFlags parses it.
type declaredFlag struct {
	decl setting.Decl
	text string
}

func (f *declaredFlag) String() string        { return f.text }
func (f *declaredFlag) Set(text string) error { f.text = text; return nil }

// Type is what help shows after the flag.
func (f *declaredFlag) Type() string {
	switch d := f.decl; {
	case d.Unit != "":
		return d.Unit
	case d.Kind == setting.KindBool:
		return "on|off"
	case d.Kind == setting.KindChoice || d.Key == "theme":
		return "NAME"
	case d.Kind != setting.KindText:
		return "N"
	case d.Key == "cursors" || d.Key == "show":
		return "LIST"
	}
	return "FILE"
}

func flagHelp(d setting.Decl) string {
	help := d.Help
	if d.Choices != nil {
		help += ": " + d.Range()
	}
	if fallback := d.Default.Or(setting.Text(d.Auto)).String(); fallback != "" {
		help += " (" + fallback + ")"
	}
	return help
}

// linkFlags holds the flags that were given, by key.
type linkFlags map[string]setting.Value

func bindFlags(cmd *cobra.Command) (linkFlags, error) {
	given := linkFlags{}
	var first error
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if f, ok := flag.Value.(*declaredFlag); ok && first == nil {
			d := f.decl
			d.Key = "--" + flag.Name
			if given[f.decl.Key], first = d.Parse(f.text); strings.TrimSpace(f.text) == "" {
				first = &setting.Error{Cause: d.Key + " is empty", Fix: "give it a value, or leave it out"}
			}
		}
	})
	return given, first
}

func (f linkFlags) has(key string) bool { return f[key].IsSet() }

// value returns one of linkDecls, or its default.
func (f linkFlags) value(key string) setting.Value {
	decls := linkDecls()
	return f[key].Or(decls[slices.IndexFunc(decls, func(d setting.Decl) bool { return d.Key == key })].Default)
}

// check refuses flags that cannot go together, and returns warnings of those
// that do nothing.
func (f linkFlags) check() (warnings []string, err error) {
	bertOnly := []string{"pattern", "feedback", "polarity"}
	for _, d := range slices.Concat(phy.Settings(), linkDecls()) {
		key, flag := d.Key, "--"+flagName(d.Key)
		ofLane := slices.ContainsFunc(phy.Settings(), func(s setting.Decl) bool { return s.Key == key })
		switch {
		case !f.has(key):
		case f.has("ber") && key != "ber":
			return nil, &setting.Error{Cause: "--ber gives the FEC figures alone, so " + flag + " cannot go with it", Fix: "leave one of them out"}
		case f.has("cursors") && (key == "touchstone" || key == "loss" || key == "at"):
			return nil, &setting.Error{Cause: "--cursors stands in for the channel, so " + flag + " cannot go with it", Fix: "leave one of them out"}
		case f.has("cursors") && (ofLane && !slices.Contains(phy.PulseSettings(), key) || key == "sensitivity" || key == "penalties"):
			warnings = append(warnings, flag+" has no effect with --cursors")
		case !f.has("bert") && slices.Contains(bertOnly, key):
			warnings = append(warnings, flag+" has no effect without --bert")
		}
	}
	if f.has("cursors") != f.has("sigma") {
		return nil, &setting.Error{Cause: "--cursors and --sigma go together", Fix: "write such as --cursors 0.05,1,0.2 --sigma 0.03; a channel's noise is --noise"}
	}
	return warnings, nil
}

func listItems(text string) []string {
	return strings.Split(strings.ReplaceAll(text, ";", ","), ",")
}

func (f linkFlags) lane() (*phy.Lane, error) {
	var c phy.Config
	for _, d := range phy.Settings() {
		c = c.With(d.Key, f[d.Key])
	}
	if f.has("cursors") {
		var pulse []float64
		for _, text := range listItems(f["cursors"].Text()) {
			v, err := setting.Decl{Kind: setting.KindNumber}.Parse(text)
			if err != nil {
				return nil, inFlag("--cursors", err)
			}
			pulse = append(pulse, v.Number())
		}
		lane, err := phy.FromCursors(c, pulse, f["sigma"].Number())
		return lane, inFlag("--cursors", err)
	}
	if file := f["touchstone"].Text(); file != "" {
		text, err := textfile.ReadUpTo(file, phy.MaxTouchstone)
		if err != nil {
			return nil, err
		}
		channel, err := phy.ParseTouchstone(file, text)
		if err != nil {
			return nil, err
		}
		c = c.WithChannel(channel)
	}
	if err := c.Check(); err != nil {
		return nil, err
	}
	return phy.Tune(c), nil
}

// pictures returns the names that --show gives, or else those in fallback.
func (f linkFlags) pictures(fallback ...string) ([]string, error) {
	if !f.has("show") {
		return fallback, nil
	}
	var names []string
	for _, text := range listItems(f["show"].Text()) {
		v, err := setting.Decl{Key: "--show", Kind: setting.KindChoice, Choices: pictureNames()}.Parse(text)
		if err != nil {
			return nil, err
		}
		if v.Text() == "bert" && !f.has("bert") {
			return nil, &setting.Error{Cause: "the BERT has counted nothing to show", Fix: "add such as --bert 1e6"}
		}
		if v.Text() != "none" && !slices.Contains(names, v.Text()) {
			names = append(names, v.Text())
		}
	}
	return names, nil
}

func (f linkFlags) test() phy.Test {
	return phy.Test{
		Pattern:       patterns()[slices.Index(patternNames(), f.value("pattern").Text())],
		Seed:          uint64(f.value("seed").Count()),
		IdealFeedback: f.value("feedback").Text() == "ideal",
		Inverted:      f.value("polarity").Text() == "swapped",
	}
}
