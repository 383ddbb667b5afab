//go:build !linux

package process

// Widen does nothing, as only Linux can resize a pipe.
func Widen(int) {}
