package progressive

import (
	"slices"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/schema"
)

// A grain is the length of time that one value of a partition column stands for.
type grain int

const (
	year grain = iota + 1
	month
	day
	hour
	minute
)

const oneDay = 24 * time.Hour

// A timeColumn is a partition column that tells the time, or refines the one before it.
type timeColumn struct {
	index  int
	layout string
	grain  grain
}

// A calendar reads partition values as wall-clock times. It is empty for a table that has no such columns.
// Every partition of the window fits it. It never decides which partitions are read.
type calendar []timeColumn

var dateLayouts = []timeColumn{
	{layout: "20060102", grain: day}, {layout: "2006-01-02", grain: day}, {layout: "2006/01/02", grain: day}, {layout: "2006_01_02", grain: day},
	{layout: "2006010215", grain: hour}, {layout: "2006-01-02-15", grain: hour}, {layout: "2006-01-02 15", grain: hour}, {layout: "20060102_15", grain: hour},
	{layout: "200601021504", grain: minute}, {layout: "2006-01-02 15:04", grain: minute}, {layout: "2006-01-02-15-04", grain: minute},
	{layout: "20060102150405", grain: minute}, {layout: "2006-01-02 15:04:05", grain: minute},
	{layout: "200601", grain: month}, {layout: "2006-01", grain: month}, {layout: "2006", grain: year},
}

// finerLayouts lists what may follow a column of a grain.
func finerLayouts(after grain) []timeColumn {
	switch after {
	case year:
		return []timeColumn{{layout: "01", grain: month}, {layout: "1", grain: month}}
	case month:
		return []timeColumn{{layout: "02", grain: day}, {layout: "2", grain: day}}
	case day:
		return []timeColumn{{layout: "15", grain: hour}, {layout: "1504", grain: minute}, {layout: "15:04", grain: minute}}
	case hour:
		return []timeColumn{{layout: "04", grain: minute}, {layout: "4", grain: minute}}
	}
	return nil
}

// calendarOf uses the columns that the settings name for the table, or else any whose values fit.
func calendarOf(scan *plan.Scan, named map[string][][]string) calendar {
	columns := scan.Table.PartitionColumns
	for _, names := range slices.Concat(named[scan.Table.FullName()], named[scan.Table.Name], named["default"]) {
		indexes := make([]int, len(names))
		for i, name := range names {
			indexes[i] = slices.IndexFunc(columns, func(c schema.Column) bool { return c.Name == name })
		}
		if !slices.Contains(indexes, -1) {
			return fitCalendar(scan.Partitions, indexes, slices.Concat(dateLayouts, finerLayouts(day)))
		}
	}
	return fitCalendar(scan.Partitions, upTo(len(columns)), dateLayouts)
}

func fitCalendar(partitions []schema.Partition, indexes []int, first []timeColumn) calendar {
	var c calendar
	for _, index := range indexes {
		candidates := first
		if len(c) > 0 {
			candidates = slices.Concat(finerLayouts(c.grain()), slices.DeleteFunc(slices.Clone(dateLayouts), func(l timeColumn) bool { return l.grain <= c.grain() }))
		}
		for _, column := range candidates {
			if column.index = index; len(partitions) > 0 && column.fits(partitions) {
				c = append(c, column)
				break
			}
		}
	}
	return c
}

func (c timeColumn) fits(partitions []schema.Partition) bool {
	fitted := ""
	for _, p := range partitions {
		if value := p.Values[c.index]; value != fitted || value == "" {
			if _, ok := parseTime(c.layout, value); !ok {
				return false
			}
			fitted = value
		}
	}
	return true
}

// parseTime refuses the years that would more likely be some other number.
func parseTime(layout, text string) (time.Time, bool) {
	t, err := time.Parse(layout, text)
	return t, err == nil && (!strings.HasPrefix(layout, "2006") || t.Year() >= 1970 && t.Year() < 2200)
}

// dateIn reads a constant as a day, hour or minute.
func dateIn(text string) (time.Time, bool) {
	if len(text) < len("200601") || text[0] != '1' && text[0] != '2' {
		return time.Time{}, false
	}
	for _, column := range dateLayouts {
		if t, ok := parseTime(column.layout, text); ok {
			return t, true
		}
	}
	return time.Time{}, false
}

func (c calendar) grain() grain { return c[len(c)-1].grain }

// within returns the leading columns for which keep holds.
func (c calendar) within(keep func(timeColumn) bool) calendar {
	if end := slices.IndexFunc(c, func(column timeColumn) bool { return !keep(column) }); end >= 0 {
		return c[:end]
	}
	return c
}

func (c calendar) time(values []string) time.Time {
	var layout, text strings.Builder
	for _, column := range c {
		layout.WriteString(column.layout + "|")
		text.WriteString(values[column.index] + "|")
	}
	t, _ := time.Parse(layout.String(), text.String()) // each value was seen to fit
	return t
}

// values returns a partition's values with its time changed.
func (c calendar) values(like []string, t time.Time) []string {
	values := slices.Clone(like)
	for _, column := range c {
		values[column.index] = t.Format(column.layout)
	}
	return values
}

// add moves a time by so many of the calendar's finest units.
func (c calendar) add(t time.Time, n int) time.Time {
	switch c.grain() {
	case year:
		return t.AddDate(n, 0, 0)
	case month:
		return t.AddDate(0, n, 0)
	case day:
		return t.AddDate(0, 0, n)
	case hour:
		return t.Add(time.Duration(n) * time.Hour)
	}
	return t.Add(time.Duration(n) * time.Minute)
}

func upTo(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}
