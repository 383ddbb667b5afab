package javafmt

import (
	"math"
	"testing"
	"time"
)

func TestDouble(t *testing.T) {
	for want, value := range map[string]float64{
		"0.0": 0, "-0.0": math.Copysign(0, -1), "0.001": 0.001, "0.01": 0.01, "0.1": 0.1, "1.0": 1, "45.0": 45, "45.23": 45.23,
		"9999999.999": 9999999.999, "1.0E7": 1e7, "1.2345678901E7": 12345678.901, "1.0E-4": 1e-4, "-2.5E100": -2.5e100,
		"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1),
	} {
		if got := Double(value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDateTime(t *testing.T) {
	minute := time.Date(2026, 3, 1, 14, 23, 0, 0, time.UTC)
	for want, past := range map[string]time.Duration{
		"2026-03-01T14:23":        999 * time.Microsecond,
		"2026-03-01T14:23:00.005": 5 * time.Millisecond,
		"2026-03-01T14:23:45":     45 * time.Second,
		"2026-03-01T14:23:45.120": 45120 * time.Millisecond,
		"2026-03-01T14:23:45.123": 45123999 * time.Microsecond,
	} {
		if got := DateTime(minute.Add(past)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
