// Package cron reads Unix and Quartz cron expressions, and finds their firings.
package cron

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	firstYear = 1970
	lastYear  = 2199
)

// set holds the values that a field allows, by value.
type set []bool

// Expression is a parsed cron line.
type Expression struct {
	seconds, minutes, hours, months, years set
	onDay                                  func(date time.Time) bool
	// repeating says that it fires at intervals through the day, rather than at set times.
	repeating bool
}

type field struct {
	name     string
	min, max int
	names    string // of the values from min on
	quartz   bool
}

const weekdayNames = "SUN MON TUE WED THU FRI SAT"

// Parse reads five fields as Unix does, and six or seven as Quartz does.
func Parse(text string) (*Expression, error) {
	fields := strings.Fields(strings.ToUpper(text))
	if len(fields) == 1 && strings.HasPrefix(fields[0], "@") {
		return parseNickname(fields[0])
	}
	quartz := len(fields) > 5
	switch len(fields) {
	case 5:
		fields = slices.Concat([]string{"0"}, fields, []string{"*"})
	case 6:
		fields = append(fields, "*")
	case 7:
	default:
		return nil, fmt.Errorf("it has %d fields: Unix cron has 5 (minute hour day month weekday), and Quartz has 6 or 7 (second first, year last)", len(fields))
	}
	e := &Expression{}
	var errs [6]error
	e.seconds, errs[0] = field{"second", 0, 59, "", quartz}.parse(fields[0])
	e.minutes, errs[1] = field{"minute", 0, 59, "", quartz}.parse(fields[1])
	e.hours, errs[2] = field{"hour", 0, 23, "", quartz}.parse(fields[2])
	if quartz {
		e.onDay, errs[3] = quartzDays(fields[3], fields[5])
	} else {
		e.onDay, errs[3] = unixDays(fields[3], fields[5])
	}
	e.months, errs[4] = field{"month", 1, 12, "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC", quartz}.parse(fields[4])
	e.years, errs[5] = field{"year", firstYear, lastYear, "", quartz}.parse(fields[6])
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	repeats := func(text string) bool { return strings.HasPrefix(text, "*") || strings.HasPrefix(text, "0/") }
	e.repeating = repeats(fields[1]) || repeats(fields[2]) || !slices.Contains(e.hours, false)
	return e, nil
}

func parseNickname(name string) (*Expression, error) {
	switch name {
	case "@HOURLY":
		return Parse("0 * * * *")
	case "@DAILY", "@MIDNIGHT":
		return Parse("0 0 * * *")
	case "@WEEKLY":
		return Parse("0 0 * * 0")
	case "@MONTHLY":
		return Parse("0 0 1 * *")
	case "@YEARLY", "@ANNUALLY":
		return Parse("0 0 1 1 *")
	case "@REBOOT":
		return nil, errors.New("@reboot is not supported")
	}
	return nil, errors.New("the names are @hourly, @daily, @midnight, @weekly, @monthly, @yearly and @annually")
}

// parse reads a list of values and ranges, each of which may have a step.
func (f field) parse(text string) (set, error) {
	values := make(set, f.max+1)
	size := f.max - f.min + 1
	for item := range strings.SplitSeq(text, ",") {
		span, stepText, stepped := strings.Cut(item, "/")
		first, last, err := f.span(span, stepped)
		if err != nil {
			return nil, err
		}
		step := 1
		if stepped {
			limit := size // Unix users write */60 for "on the hour"
			if f.quartz {
				limit = f.max
			}
			if step, err = (field{name: f.name + "'s step", min: 1, max: limit}).value(stepText); err != nil {
				return nil, err
			}
			if f.quartz && span != "" && span[0] >= 'A' { // Quartz ignores a step after a name
				step = 1
				first, last, _ = f.span(span, false)
			}
		}
		if last < first {
			if f.name == "year" {
				return nil, fmt.Errorf("the years %s run backwards", span)
			}
			if f.name == "weekday" {
				size = 7 // Unix has two numbers for Sunday
			}
			last += size
		}
		for v := first; v <= last; v += step {
			values[f.min+(v-f.min)%size] = true
		}
	}
	return values, nil
}

func (f field) span(text string, stepped bool) (first, last int, err error) {
	if text == "*" || text == "" && stepped && f.quartz {
		return f.min, f.max, nil
	}
	from, to, ranged := strings.Cut(text, "-")
	switch first, err = f.value(from); {
	case err == nil && ranged:
		last, err = f.value(to)
	case stepped:
		last = f.max
	default:
		last = first
	}
	return first, last, err
}

func (f field) value(text string) (int, error) {
	names := strings.Fields(f.names)
	if i := slices.Index(names, text); i >= 0 {
		return f.min + i, nil
	}
	if n, err := strconv.ParseUint(text, 10, 16); err == nil && f.min <= int(n) && int(n) <= f.max {
		return int(n), nil
	}
	accepted := fmt.Sprintf("%d to %d", f.min, f.max)
	if len(names) > 0 {
		accepted += fmt.Sprintf(" or %s to %s", names[0], names[len(names)-1])
	}
	return 0, fmt.Errorf("the %s cannot be %.20q: it accepts %s", f.name, text, accepted)
}
