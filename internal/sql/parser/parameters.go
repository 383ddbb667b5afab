package parser

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/suggest"
)

// Parameters are what a script's ${names} stand for.
type Parameters struct {
	// Values may hold the scheduler's date expressions, such as $bizdate or $[yyyymmdd-7].
	Values map[string]string
	// Date is the business date. The run counts as scheduled one day later, at Date's time of day.
	Date time.Time
}

// Fill replaces each ${name} outside comments with its value, as plain text, and reports whether
// the business date went into any. A parameter with no value is an error.
func Fill(text string, parameters Parameters) (filled string, usedDate bool, err error) {
	if err := checkSize(text); err != nil {
		return "", false, err
	}
	if !strings.Contains(text, "${") {
		return text, false, nil
	}
	calendar := &calendar{business: parameters.Date}
	var out strings.Builder
	copied := 0
	for t := scan(text, 0); t.kind != tokenEnd; t = scan(text, t.End) {
		for at := t.Start; at < t.End; at++ {
			size := parameterSize(text[at:t.End])
			if size == 0 {
				continue
			}
			value, err := parameters.value(text[at+len("${"):at+size-len("}")], calendar)
			if err != nil {
				return "", false, err.At(diag.Span{Start: at, End: at + size}).Locate(text)
			}
			out.WriteString(text[copied:at])
			out.WriteString(value)
			if err := checkSize(out.String()); err != nil {
				return "", false, err
			}
			copied = at + size
		}
	}
	return out.String() + text[copied:], calendar.used, nil
}

// parameterSize measures the ${name} at the start of s. It is 0 if there is none.
func parameterSize(s string) int {
	if !strings.HasPrefix(s, "${") {
		return 0
	}
	for i, r := range s[len("${"):] {
		switch {
		case r == '}' && i > 0:
			return i + len("${}")
		case i == 0 && isDigit(s[len("${")]), !isWordRune(r) && (i == 0 || !strings.ContainsRune(".:-+*", r)):
			return 0
		}
	}
	return 0
}

func (p Parameters) value(name string, calendar *calendar) (string, *diag.Error) {
	value, given := p.Values[name]
	switch {
	case given:
	case name == "bizdate" || name == "bdp.system.bizdate":
		value = "$bizdate"
	case name == "bdp.system.cyctime":
		value = "$cyctime"
	case strings.HasPrefix(name, "yyyy"):
		value = "${" + name + "}"
	default:
		err := diag.Errorf(diag.Parse, "parameter ${%s} has no value", excerpt(name))
		known := append(slices.Sorted(maps.Keys(p.Values)), "bizdate")
		if err.Hint = suggest.Hint(excerpt(name), known); err.Hint == "" {
			err.Hint = fmt.Sprintf("give it one with --param %s=VALUE", excerpt(name))
		}
		return "", err
	}
	value, err := calendar.expand(value)
	if err != nil {
		return "", diag.Errorf(diag.Parse, "parameter ${%s}: %v", excerpt(name), err)
	}
	return value, nil
}
