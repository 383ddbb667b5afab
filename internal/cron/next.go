package cron

import "time"

// Next returns the first firing strictly after a time, by the clocks of that time's zone. It is zero if there is none.
//
// Daylight saving is handled as Debian's cron does. A set time that the clocks jump over fires at the
// jump, and one that they repeat fires the first time. A repeating expression just follows the clocks.
func (e *Expression) Next(after time.Time) time.Time {
	// Each round looks within one stretch of time that has one offset from UTC.
	for t := after.Truncate(time.Second).Add(time.Second); ; {
		start, end := t.ZoneBounds()
		if !end.IsZero() && !end.After(t) { // as on the last day of a far leap year
			end = t.Add(time.Hour)
		}
		wall := wallClock(t)
		from := wall
		if !e.repeating && !start.IsZero() {
			// To go on from what the clocks last showed leaves out what they repeat, and takes in what they jumped over.
			if shown := wallClock(start.Add(-time.Second)); !shown.Before(wall) || t.Equal(start) {
				from = shown.Add(time.Second)
			}
		}
		match := e.match(from)
		if match.IsZero() {
			return match
		}
		if firing := t.Add(max(match.Sub(wall), 0)); end.IsZero() || firing.Before(end) {
			return firing
		}
		t = end
	}
}

// wallClock is what the clocks show at t, as a time in UTC.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// match returns the first wall-clock time from t on that the fields allow.
func (e *Expression) match(t time.Time) time.Time {
	for t.Year() <= lastYear {
		year, month, day := t.Date()
		switch {
		case year < firstYear || !e.years[year]:
			t = time.Date(year+1, 1, 1, 0, 0, 0, 0, time.UTC)
		case !e.months[month]:
			t = time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)
		case !e.onDay(t):
			t = time.Date(year, month, day+1, 0, 0, 0, 0, time.UTC)
		case !e.hours[t.Hour()]:
			t = t.Truncate(time.Hour).Add(time.Hour)
		case !e.minutes[t.Minute()]:
			t = t.Truncate(time.Minute).Add(time.Minute)
		case !e.seconds[t.Second()]:
			t = t.Add(time.Second)
		default:
			return t
		}
	}
	return time.Time{}
}
