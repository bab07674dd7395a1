package metric

import (
	"reflect"
	"strings"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
)

// figure is a value that the report holds, of the run or of one flow.
type figure[T any] struct {
	kind    setting.Kind
	choices []string
	get     func(T) Value
}

const microsPerSecond = 1e6

func seconds(us float64) Value { return number(us / microsPerSecond) }

// runFigures returns the figures of a whole run. Its totals go by their names
// in the JSON report.
func runFigures() map[string]figure[*fabric.Report] {
	stops := []string{string(fabric.Finished), string(fabric.Duration), string(fabric.Deadlock), string(fabric.Failed)}
	figures := map[string]figure[*fabric.Report]{
		"end":         {kind: setting.KindTime, get: func(r *fabric.Report) Value { return seconds(r.EndUS) }},
		"stopped":     {kind: setting.KindText, choices: stops, get: func(r *fabric.Report) Value { return Value{Text: string(r.Stopped)} }},
		"fairness":    ofFairness(setting.KindNumber, func(f *fabric.Fairness) Value { return number(f.Jain) }),
		"convergence": ofFairness(setting.KindTime, convergence),
		"energy":      energyFigure(false),
		"mean_power":  energyFigure(true),
		"finished": {kind: setting.KindCount, get: func(r *fabric.Report) Value {
			var n float64
			for _, flow := range r.Flows {
				if flow.Status == fabric.FlowFinished {
					n++
				}
			}
			return number(n)
		}},
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[fabric.Totals]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		kind := setting.KindCount
		if strings.HasSuffix(name, "_bytes") {
			kind = setting.KindSize
		}
		figures[name] = figure[*fabric.Report]{kind: kind, get: func(r *fabric.Report) Value {
			return number(float64(reflect.ValueOf(r.Totals).FieldByIndex(field.Index).Int()))
		}}
	}
	return figures
}

// flowFigures returns the figures of one flow. Where one is missing, the reason
// is to follow the flow's name.
func flowFigures() map[string]figure[*fabric.FlowReport] {
	type flow = *fabric.FlowReport
	fctOver := func(f flow, unit float64) Value {
		if f.FCTUS == nil {
			return missing("did not finish")
		}
		return number(*f.FCTUS / unit)
	}
	return map[string]figure[flow]{
		"fct":       {kind: setting.KindTime, get: func(f flow) Value { return fctOver(f, microsPerSecond) }},
		"slowdown":  {kind: setting.KindNumber, get: func(f flow) Value { return fctOver(f, f.IdealUS) }},
		"ideal":     {kind: setting.KindTime, get: func(f flow) Value { return seconds(f.IdealUS) }},
		"start":     {kind: setting.KindTime, get: func(f flow) Value { return seconds(f.StartUS) }},
		"size":      {kind: setting.KindSize, get: func(f flow) Value { return number(float64(f.Bytes)) }},
		"delivered": {kind: setting.KindSize, get: func(f flow) Value { return number(float64(f.DeliveredBytes)) }},
		"finished":  {kind: setting.KindBool, get: func(f flow) Value { return truth(f.Status == fabric.FlowFinished) }},
	}
}

// ofFairness makes a figure of the report's measurement of fairness.
func ofFairness(kind setting.Kind, get func(*fabric.Fairness) Value) figure[*fabric.Report] {
	return figure[*fabric.Report]{kind: kind, get: func(r *fabric.Report) Value {
		if r.Statistics.Fairness == nil {
			return missing("no flows shared a bottleneck for long enough")
		}
		return get(r.Statistics.Fairness)
	}}
}

func convergence(f *fabric.Fairness) Value {
	if f.ConvergenceUS == nil {
		return missing("the flows at " + f.Port + " did not settle on fair shares")
	}
	return seconds(*f.ConvergenceUS)
}
