package parser

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// calendar works out the date expressions of DataWorks, MaxCompute's scheduler. Those in braces
// count from the business date, and those in square brackets from the scheduled time.
type calendar struct {
	business time.Time
	used     bool
}

const (
	dateField  = `(?:yyyy|yy|mm|dd|hh24|hh|mi|ss)`
	dateFormat = dateField + `(?:[-/:_. T]?` + dateField + `)*`
)

var (
	dateExpression = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\$(?:bizdate|cyctime|bizmonth|gmtdate)\b|` +
			`(?i)\$\{` + dateField + `[^}]*\}|\$\[(?:add_months|` + dateField + `)[^]]*\]`)
	})
	formatAndOffset = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:(` + dateFormat + `)((?:[-+]\d+(?:[*/]\d+)*)*)|` +
			`add_months\((` + dateFormat + `),([-+]?\d+(?:\*[-+]?\d+)*)\))$`)
	})
)

// expand replaces the date expressions in value. Other text, such as the JSON path $[0], stays.
func (c *calendar) expand(value string) (expanded string, err error) {
	if value == "$bizdate" { // the usual case, which need not pay for compiling the patterns
		c.used = true
		return c.business.Format("20060102"), nil
	}
	if !strings.Contains(value, "$") {
		return value, nil
	}
	expanded = dateExpression().ReplaceAllStringFunc(value, func(expression string) string {
		c.used = true
		text, problem := c.evaluate(expression)
		if problem != nil {
			err = fmt.Errorf("cannot work out %s: %w", excerpt(expression), problem)
		}
		return text
	})
	return expanded, err
}

func (c *calendar) evaluate(expression string) (string, error) {
	// Offsets move the wall clock, whatever daylight saving does.
	b := c.business
	business := time.Date(b.Year(), b.Month(), b.Day(), b.Hour(), b.Minute(), b.Second(), 0, time.UTC)
	scheduled := business.AddDate(0, 0, 1)
	switch expression {
	case "$bizdate":
		return formatDate(business, "yyyymmdd"), nil
	case "$cyctime":
		return formatDate(scheduled, "yyyymmddhh24miss"), nil
	case "$gmtdate":
		return formatDate(scheduled, "yyyymmdd"), nil
	case "$bizmonth":
		return formatDate(addMonths(scheduled, -1), "yyyymm"), nil
	}
	parts := formatAndOffset().FindStringSubmatch(expression[2 : len(expression)-1])
	if parts == nil {
		return "", errors.New("expected a format and an offset, as in ${yyyymmdd-7} or $[yyyy-mm-dd hh24-1/24]")
	}
	format, offset := parts[1]+parts[3], arithmetic(parts[2]+parts[4])
	has := func(field string) bool { return strings.Contains(strings.ToLower(format), field) }
	switch {
	case !(math.Abs(offset) <= 36500):
		return "", errors.New("the offset is out of range")
	case expression[1] == '[' && parts[3] != "":
		return formatDate(addMonths(scheduled, int(offset)), format), nil
	case expression[1] == '[':
		return formatDate(scheduled.Add(time.Duration(math.Round(offset*24*60*60))*time.Second), format), nil
	case has("hh") || has("mi") || has("ss") || parts[3] != "" || offset != math.Trunc(offset):
		return "", errors.New("times, fractions and add_months need square brackets, as in $[hh24-1/24]")
	case has("dd"):
		return formatDate(business.AddDate(0, 0, int(offset)), format), nil
	case has("mm"):
		return formatDate(addMonths(business, int(offset)), format), nil
	}
	return formatDate(addMonths(business, 12*int(offset)), format), nil
}

// arithmetic works out a sum of products, such as -1-15/24/60, that formatAndOffset has matched.
func arithmetic(s string) float64 {
	sum, term := 0.0, 0.0
	for s != "" {
		op := s[0]
		if op == '*' || op == '/' {
			s = s[1:]
		}
		size := len(s) - len(strings.TrimLeft(s[1:], "0123456789"))
		n, _ := strconv.ParseFloat(s[:size], 64) // too many digits give an infinity, which the caller refuses
		switch s = s[size:]; op {
		case '*':
			term *= n
		case '/':
			term /= n
		default:
			sum, term = sum+term, n
		}
	}
	return sum + term
}

// addMonths stops at the end of a shorter month.
func addMonths(t time.Time, months int) time.Time {
	moved := t.AddDate(0, months, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

func formatDate(t time.Time, format string) string {
	fields := []string{"yyyy", "2006", "yy", "06", "mm", "01", "dd", "02", "hh24", "15", "hh", "03", "mi", "04", "ss", "05", "t", "T"}
	for i := 1; i < len(fields); i += 2 {
		fields[i] = t.Format(fields[i])
	}
	return strings.NewReplacer(fields...).Replace(strings.ToLower(format))
}
