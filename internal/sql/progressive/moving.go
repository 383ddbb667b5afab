package progressive

import (
	"slices"
	"strconv"
	"time"

	"github.com/windrow-project/windrow/internal/sql/optimize"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/settings"
)

// This file guesses what will be different tomorrow. A business date reaches the planner as a
// constant like any other, so it has to be told by its value. A wrong guess costs time and never
// changes a result: whatever stays in a fragment is in its key.

// keepable reports whether a flow's intermediates can hold the value of e.
func (p *planner) keepable(f *flow, e plan.Expr) bool {
	return plan.Uses(e).Within(f.columns()) && (f.window == nil || !p.moves(f, e))
}

// moves reports whether e will probably mean something else tomorrow.
func (p *planner) moves(f *flow, e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.Literal:
		return e.Nightly || f.window.endsAt(e, p.settings.TimeZone)
	case *plan.Subquery:
		if p.changes(f, e.Query) {
			return true
		}
	case *plan.Call:
		if f.onTimeAlone(e) && f.window.mentionsDate(e) {
			return true
		}
	}
	return slices.ContainsFunc(plan.Args(e), func(arg plan.Expr) bool { return p.moves(f, arg) })
}

// changes reports whether a plan is unfit to be a dimension inside a fragment: it will probably give
// other rows tomorrow, or might give other rows to each slice, or is too much work to repeat for each.
func (p *planner) changes(f *flow, dimension plan.Node) bool {
	if p.remedies&JoinInMerge != 0 || !optimize.StablePlan(dimension) || len(plan.Correlated(dimension)) > 0 {
		return true
	}
	for n := range plan.Nodes(dimension) {
		switch n := n.(type) {
		case *plan.Limit, *plan.Window, *plan.With, *plan.CTERef:
			return true
		case *plan.Aggregate:
			if len(n.Items) > 0 {
				return true
			}
		case *plan.Scan:
			if len(calendarOf(n, p.settings.Progressive.TimeColumns)) > 0 {
				return true
			}
		}
		for _, e := range plan.Exprs(n) {
			for term := range plan.Terms(e) {
				if l, is := term.(*plan.Literal); is && p.moves(f, l) {
					return true
				}
			}
		}
	}
	return false
}

// isDayCondition reports whether e is a moving condition that has one value for a whole slice.
func (p *planner) isDayCondition(f *flow, e plan.Expr) bool {
	return f.window != nil && isCondition(e) && f.onTimeAlone(e) && p.moves(f, e)
}

func (f *flow) onTimeAlone(e plan.Expr) bool {
	used := plan.Uses(e)
	for id := range used {
		if _, is := f.times[id]; !is {
			return false
		}
	}
	return len(used) > 0 && !optimize.HasSubquery(e)
}

// mentionsDate reports whether e has a constant that looks like a date, or is a partition's value.
func (w *Window) mentionsDate(e plan.Expr) bool {
	for term := range plan.Terms(e) {
		l, is := term.(*plan.Literal)
		if !is {
			continue
		}
		if _, isDate := dateOf(l, time.UTC); isDate {
			return true
		}
		for _, partition := range w.Scans[0].Partitions {
			if len(w.calendar) == 0 && l.Value == partition.Values[0] {
				return true
			}
		}
	}
	return false
}

// endsAt reports whether a constant is a date at one of the window's moving ends.
func (w *Window) endsAt(l *plan.Literal, zone *time.Location) bool {
	t, isDate := dateOf(l, zone)
	partitions := w.Scans[0].Partitions
	if !isDate || len(w.calendar) == 0 {
		return false
	}
	within := func(end time.Time, days time.Duration) bool {
		return t.Truncate(oneDay).Sub(end.Truncate(oneDay)).Abs() <= days*oneDay
	}
	first, last := w.calendar.time(partitions[0].Values), w.calendar.time(partitions[len(partitions)-1].Values)
	return within(last, 1) || within(first, 0) && !w.Grows() && w.pattern != settings.Increasing
}

// dateOf reads a constant as a wall-clock time.
func dateOf(l *plan.Literal, zone *time.Location) (time.Time, bool) {
	switch value := l.Value.(type) {
	case string:
		return dateIn(value)
	case int64:
		return dateIn(strconv.FormatInt(value, 10))
	case float64:
		return dateIn(strconv.FormatFloat(value, 'f', -1, 64))
	case time.Time:
		if isInstant(l.Result) {
			_, offset := value.In(zone).Zone()
			value = value.Add(time.Duration(offset) * time.Second)
		}
		return value.UTC(), true
	}
	return time.Time{}, false
}
