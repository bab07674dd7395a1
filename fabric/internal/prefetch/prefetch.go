// Package prefetch asks the processor to bring memory into its cache, without
// waiting for it. It changes nothing that a program can see but its speed.
package prefetch

import "unsafe"

// Line fetches the cache line at which a value begins.
func Line[T any](p *T) { line(unsafe.Pointer(p)) }
