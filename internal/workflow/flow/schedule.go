package flow

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/cron"
)

// DateLayout is how business dates are written.
const DateLayout = "20060102"

// Timetable is a Schedule that has been checked.
type Timetable struct {
	Schedule
	Zone *time.Location
	cron *cron.Expression
	once time.Time
}

// Timetable checks the schedule. zone is the project's.
func (s Schedule) Timetable(zone *time.Location) (_ *Timetable, err error) {
	t := &Timetable{Schedule: s, Zone: zone}
	if s.TimeZone != "" {
		if t.Zone = findZone(s.TimeZone); t.Zone == nil {
			return nil, errorAt("schedule.timezone", "%.60q is not a time zone, such as Asia/Shanghai or GMT+8", s.TimeZone)
		}
	}
	switch interval := cmp.Or(s.Every, s.Delay); {
	case count(s.Cron != "", s.Every != 0, s.Delay != 0, s.At != "") > 1:
		return nil, errorAt("schedule", "a schedule has only one of cron, every, delay and at")
	case interval != 0 && interval < Duration(time.Second):
		return nil, errorAt("schedule", "the interval is %v: it must be 1s or more", interval)
	case s.Cron != "":
		if t.cron, err = cron.Parse(s.Cron); err != nil {
			return nil, errorAt("schedule.cron", "bad cron line %.80q: %v", s.Cron, err)
		}
	case s.At != "":
		for _, layout := range []string{time.DateTime, "2006-01-02 15:04", "2006-01-02 15:04:05Z07:00"} {
			if t.once, err = time.ParseInLocation(layout, strings.Replace(s.At, "T", " ", 1), t.Zone); err == nil {
				return t, nil
			}
		}
		return nil, errorAt("schedule.at", "%.60q is not a time, such as 2025-01-07 02:30", s.At)
	}
	return t, nil
}

func findZone(name string) *time.Location {
	if offset := strings.TrimPrefix(strings.TrimPrefix(name, "GMT"), "UTC"); len(offset) > 1 && strings.ContainsRune("+-", rune(offset[0])) {
		clock := offset[1:]
		if !strings.Contains(clock, ":") {
			clock += ":00"
		}
		t, err := time.Parse("-07:00", fmt.Sprintf("%c%05s", offset[0], clock))
		if err != nil {
			return nil
		}
		_, seconds := t.Zone()
		return time.FixedZone(name, seconds)
	}
	zone, _ := time.LoadLocation(name)
	return zone
}

// Next returns the firing after a time, or zero if there is none. An interval counts from that time.
func (t *Timetable) Next(after time.Time) time.Time {
	switch interval := cmp.Or(t.Every, t.Delay); {
	case t.cron != nil:
		return t.cron.Next(after.In(t.Zone))
	case interval != 0:
		return after.Add(time.Duration(interval)).In(t.Zone)
	case t.once.After(after):
		return t.once
	}
	return time.Time{}
}

// Period is the day or the hour that a run is for.
type Period struct {
	wall   time.Time // its start on the business date, as if in UTC
	hourly bool
}

// ParsePeriod reads a business date, yyyymmdd, or an hour of one, yyyymmddhh.
func ParsePeriod(text string) (p Period, err error) {
	layout := DateLayout
	if p.hourly = len(text) == len(layout)+2; p.hourly {
		layout += "15"
	}
	if p.wall, err = time.Parse(layout, text); err != nil {
		return p, fmt.Errorf("the business date %.40q is not written yyyymmdd, such as 20250107, or yyyymmddhh", text)
	}
	return p, nil
}

func (p Period) next() Period {
	if p.hourly {
		return Period{p.wall.Add(time.Hour), true}
	}
	return Period{p.wall.AddDate(0, 0, 1), false}
}

// start is when the period's runs can first be scheduled: a day after it. If the clocks jump over that, it is the jump.
func (p Period) start(zone *time.Location) time.Time {
	t := time.Date(p.wall.Year(), p.wall.Month(), p.wall.Day()+1, p.wall.Hour(), 0, 0, 0, zone)
	if t.Hour() == (p.wall.Hour()+23)%24 {
		_, t = t.ZoneBounds()
	}
	return t
}

// Scheduled is the time at which a period's run counts as scheduled: the first firing that the cron line has for it, or else its start.
func (t *Timetable) Scheduled(p Period) time.Time {
	start := p.start(t.Zone)
	if t.cron != nil {
		if firing := t.cron.Next(start.Add(-time.Second)); !firing.IsZero() && firing.Before(p.next().start(t.Zone)) {
			return firing
		}
	}
	return start
}

// Range returns the scheduled times of the periods from one to another, both included.
func (t *Timetable) Range(from, to string, limit int) (times []time.Time, err error) {
	p, err := ParsePeriod(from)
	last, lastErr := ParsePeriod(to)
	switch {
	case err != nil || lastErr != nil:
		return nil, cmp.Or(err, lastErr)
	case p.hourly != last.hourly:
		return nil, fmt.Errorf("the range from %s to %s mixes a day with an hour", from, to)
	case last.wall.Before(p.wall):
		return nil, fmt.Errorf("the range from %s to %s runs backwards", from, to)
	}
	for ; !p.wall.After(last.wall); p = p.next() {
		if len(times) == limit {
			return nil, fmt.Errorf("a backfill can have up to %d runs", limit)
		}
		if p.start(t.Zone).Before(p.next().start(t.Zone)) { // else the clocks jump over it
			times = append(times, t.Scheduled(p))
		}
	}
	return times, nil
}

// Current is the time at which a run that is requested now counts as scheduled, so that it stands in for today's latest firing.
func (t *Timetable) Current(now time.Time) time.Time {
	now = now.In(t.Zone).Truncate(time.Second)
	if t.Every != 0 || t.Delay != 0 {
		return now
	}
	current := t.Scheduled(Period{wall: time.Date(now.Year(), now.Month(), now.Day()-1, 0, 0, 0, 0, time.UTC)})
	for t.cron != nil {
		next := t.cron.Next(current)
		if next.IsZero() || next.After(now) {
			break
		}
		current = next
	}
	return current
}

// BusinessTime is the day before a scheduled time, at the same time of day, as if in UTC.
func BusinessTime(scheduled time.Time) time.Time {
	year, month, day := scheduled.Date()
	return time.Date(year, month, day-1, scheduled.Hour(), scheduled.Minute(), scheduled.Second(), 0, time.UTC)
}
