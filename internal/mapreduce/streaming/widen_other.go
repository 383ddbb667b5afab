//go:build !linux

package streaming

func widen(int) {}
