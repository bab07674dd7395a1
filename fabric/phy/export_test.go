package phy

// Depth is decadesDown, for the tests outside the package.
func (e *Eye) Depth(phase, volts float64) float64 { return e.decadesDown(phase, volts) }
