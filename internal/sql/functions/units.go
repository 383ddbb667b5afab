package functions

import (
	"strings"

	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/plan"
)

// A unit is a unit of time.
type unit struct {
	part     string // DuckDB's name for it
	interval string // the template of a span of %s units
	calendar bool   // a day or longer
	lateBy   int    // for a week, how many days after Monday it starts
}

func findUnit(name string) (unit, bool) {
	switch name = strings.ToLower(strings.ReplaceAll(name, " ", "")); name {
	case "yyyy", "year", "years":
		return unit{part: "year", interval: "to_years(CAST(%s AS INTEGER))", calendar: true}, true
	case "q", "quarter":
		return unit{part: "quarter", interval: "to_months(CAST(%s * 3 AS INTEGER))", calendar: true}, true
	case "mm", "month", "mon", "months":
		return unit{part: "month", interval: "to_months(CAST(%s AS INTEGER))", calendar: true}, true
	case "week", "isoweek":
		return unit{part: "week", interval: "to_weeks(CAST(%s AS INTEGER))", calendar: true}, true
	case "dd", "day", "days":
		return unit{part: "day", interval: "to_days(CAST(%s AS INTEGER))", calendar: true}, true
	case "hh", "hour", "hours":
		return unit{part: "hour", interval: "to_hours(%s)"}, true
	case "mi", "minute", "minutes":
		return unit{part: "minute", interval: "to_minutes(%s)"}, true
	case "ss", "second", "seconds":
		return unit{part: "second", interval: "to_microseconds(%s * 1000000)"}, true
	case "ff3", "millisecond":
		return unit{part: "millisecond", interval: "to_microseconds(%s * 1000)"}, true
	case "ff6", "microsecond":
		return unit{part: "microsecond", interval: "to_microseconds(%s)"}, true
	}
	for i, day := range []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"} {
		if name == "week("+day+")" {
			week, _ := findUnit("week")
			week.lateBy = i
			return week, true
		}
	}
	return unit{}, false
}

// unitOf returns the unit that an argument names.
func unitOf(call *plan.Call, i int) unit {
	name := required[string](call, i)
	u, ok := findUnit(name)
	if !ok {
		err := diag.Errorf(diag.Semantic, "%s has no unit '%s'", strings.ToUpper(call.Name), name)
		err.Hint = "the units are yyyy, q, mm, week, dd, hh, mi, ss, ff3 and ff6"
		panic(err)
	}
	return u
}

// unitAt checks that an argument names a unit. If it is NULL, so is the result.
func unitAt(i int) refinement {
	return func(_ Env, call *plan.Call) plan.Expr {
		if isNull(call.Args[i]) {
			return plan.Null(call.Result)
		}
		unitOf(call, i)
		return call
	}
}

// isCalendarSpan reports whether an interval is written in days or longer units alone.
func isCalendarSpan(interval plan.Expr) bool {
	for term := range plan.Terms(interval) {
		if call, ok := term.(*plan.Call); ok && call.Name == "interval" && !unitOf(call, 1).calendar {
			return false
		}
	}
	return true
}
