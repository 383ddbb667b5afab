package cron

import (
	"cmp"
	"errors"
	"strings"
	"time"
)

// unixDays lets either field match if both are restricted. As in Debian's cron, one that starts with * is not.
func unixDays(dayText, weekdayText string) (func(time.Time) bool, error) {
	if dayText == "?" || weekdayText == "?" {
		return nil, errors.New("? belongs to Quartz, whose first field is the second: add that field, or write *")
	}
	days, dayErr := field{name: "day", min: 1, max: 31}.parse(dayText)
	weekdays, err := field{name: "weekday", max: 7, names: weekdayNames}.parse(weekdayText)
	if err := cmp.Or(dayErr, err); err != nil {
		return nil, err
	}
	weekdays[0] = weekdays[0] || weekdays[7]
	if dayText[0] == '*' || weekdayText[0] == '*' {
		return func(t time.Time) bool { return days[t.Day()] && weekdays[t.Weekday()] }, nil
	}
	return func(t time.Time) bool { return days[t.Day()] || weekdays[t.Weekday()] }, nil
}

func quartzDays(dayText, weekdayText string) (func(time.Time) bool, error) {
	switch {
	case (dayText == "?") == (weekdayText == "?"):
		return nil, errors.New("with 6 or 7 fields it is Quartz, where exactly one of the day and the weekday must be a question mark")
	case strings.Contains(dayText, ",") && strings.ContainsAny(dayText, "LW"),
		strings.Contains(weekdayText, ",") && strings.ContainsAny(weekdayText, "L#"):
		return nil, errors.New("a list cannot hold L, W or #")
	case weekdayText == "?":
		return quartzDay(dayText)
	}
	return quartzWeekday(weekdayText)
}

func quartzDay(text string) (func(time.Time) bool, error) {
	f := field{name: "day", min: 1, max: 31, quartz: true}
	text, nearest := strings.CutSuffix(text, "W")
	var n int
	var err error
	offset, fromEnd := strings.CutPrefix(text, "L-")
	switch {
	case fromEnd:
		n, err = field{name: "offset from the last day", max: 30}.value(offset)
	case text == "L":
		fromEnd = true
	case nearest:
		n, err = f.value(text)
	default:
		days, err := f.parse(text)
		return func(t time.Time) bool { return days[t.Day()] }, err
	}
	return func(t time.Time) bool {
		day := n
		if fromEnd {
			day = daysInMonth(t) - n
		}
		if nearest && 1 <= day && day <= daysInMonth(t) {
			day = nearestWorkday(t, day)
		}
		return t.Day() == day
	}, err
}

// nearestWorkday stays within the month of t.
func nearestWorkday(t time.Time, day int) int {
	switch weekday := t.AddDate(0, 0, day-t.Day()).Weekday(); {
	case weekday == time.Saturday && day == 1:
		return 3
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == daysInMonth(t):
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}

func quartzWeekday(text string) (func(time.Time) bool, error) {
	f := field{name: "weekday", min: 1, max: 7, names: weekdayNames, quartz: true}
	if text == "L" {
		text = "SAT"
	}
	if text, last := strings.CutSuffix(text, "L"); last {
		weekday, err := f.value(text)
		return func(t time.Time) bool { return int(t.Weekday())+1 == weekday && t.Day()+7 > daysInMonth(t) }, err
	}
	if text, ordinal, counted := strings.Cut(text, "#"); counted {
		weekday, err := f.value(text)
		week, weekErr := field{name: "number after #", min: 1, max: 5}.value(ordinal)
		return func(t time.Time) bool { return int(t.Weekday())+1 == weekday && (t.Day()+6)/7 == week }, cmp.Or(err, weekErr)
	}
	weekdays, err := f.parse(text)
	return func(t time.Time) bool { return weekdays[t.Weekday()+1] }, err
}

func daysInMonth(t time.Time) int {
	return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}
