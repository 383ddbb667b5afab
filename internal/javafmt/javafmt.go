// Package javafmt writes values as Java does, for outputs that replace those of Java programs.
package javafmt

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Double is Double.toString: the shortest digits that read back exactly, with at least one after the point.
func Double(value float64) string {
	size := math.Abs(value)
	switch {
	case math.IsNaN(value):
		return "NaN"
	case math.IsInf(value, 1):
		return "Infinity"
	case math.IsInf(value, -1):
		return "-Infinity"
	case size == 0 || 1e-3 <= size && size < 1e7:
		return withPoint(strconv.FormatFloat(value, 'f', -1, 64))
	}
	digits, power, _ := strings.Cut(strconv.FormatFloat(value, 'e', -1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	return withPoint(digits) + "E" + strconv.Itoa(exponent)
}

func withPoint(digits string) string {
	if strings.Contains(digits, ".") {
		return digits
	}
	return digits + ".0"
}

// DateTime is LocalDateTime.toString, to the millisecond. It drops a zero fraction, and then zero seconds.
func DateTime(t time.Time) string {
	text, whole := strings.CutSuffix(t.Format("2006-01-02T15:04:05.000"), ".000")
	if whole {
		return strings.TrimSuffix(text, ":00")
	}
	return text
}
