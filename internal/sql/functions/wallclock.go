package functions

import (
	"strings"

	"github.com/windrow-project/windrow/internal/sql/types"
)

// The engine holds instants in UTC, and DuckDB's date functions are used on wall clocks alone, so
// that its time zone library, which is slow to start and slow for each row, is never needed.

// isInstant reports whether values of a date type are points in time, shown in the session's zone.
func isInstant(t types.Type) bool { return t.Is(types.KindDatetime, types.KindTimestamp) }

func hasNanos(t types.Type) bool { return t.Is(types.KindTimestamp, types.KindTimestampNTZ) }

// zoneOf is the template of the zone in which values of a date type are shown.
func zoneOf(t types.Type) string {
	if isInstant(t) {
		return "$Z"
	}
	return "'UTC'"
}

// shifts reports whether the wall clock of a value of type t may differ from what the engine holds.
func (s *site) shifts(t types.Type) bool {
	zone := s.settings.TimeZone.String()
	return isInstant(t) && zone != "UTC" && zone != "Etc/UTC"
}

// wallClock spells the wall clock of x, to the microsecond, as a DuckDB TIMESTAMP or DATE.
// Text that is no date gives NULL.
func (s *site) wallClock(x string, t types.Type) string {
	switch {
	case t.IsText():
		return "windrow_parse_datetime(" + x + ", 'UTC')"
	case s.shifts(t) || hasNanos(t):
		return "windrow_wall_clock(" + x + ", " + zoneOf(t) + ")"
	}
	return x
}

// withWallClock puts the wall clock of the first argument in place of @.
func (s *site) withWallClock(template string) string {
	return strings.Replace(template, "@", s.wallClock("$1", s.Args[0].Type()), 1)
}

// fromWallClock spells the value of type t that shows a wall clock.
func (s *site) fromWallClock(wall string, t types.Type) string {
	if s.shifts(t) {
		wall = "windrow_instant(" + wall + ", $Z)"
	}
	switch {
	case hasNanos(t):
		return "CAST(" + wall + " AS TIMESTAMP_NS)"
	case t.Is(types.KindDate):
		return "CAST(" + wall + " AS DATE)"
	}
	return "CAST(" + wall + " AS TIMESTAMP)"
}

// withNanos spells moved, a TIMESTAMP_NS computed to the microsecond from _x, with the last three
// digits of x put back.
func withNanos(x, moved string) string {
	return let(x, "make_timestamp_ns(epoch_ns("+moved+") + (epoch_ns(_x) % 1000 + 1000) % 1000)")
}

// move spells x plus an interval. Days and months count on the calendar, and smaller units as
// elapsed time, which differ when the clocks change.
func (s *site) move(x string, t types.Type, interval string, onCalendar bool) string {
	if !onCalendar && t.Is(types.KindDatetime) {
		return "(" + x + " + " + interval + ")"
	}
	if !onCalendar && t.Is(types.KindTimestamp) {
		t = types.TimestampNTZ
	}
	if hasNanos(t) {
		return withNanos(x, s.fromWallClock("("+s.wallClock("_x", t)+" + "+interval+")", t))
	}
	return s.fromWallClock("("+s.wallClock(x, t)+" + "+interval+")", t)
}
