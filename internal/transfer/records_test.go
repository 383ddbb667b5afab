package transfer

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/windrow-project/windrow/internal/notation"
)

// checkPrefixes fails if a scanner that is given only part of a record takes it for a whole one.
func checkPrefixes(t *testing.T, scan func() scanner, text string, length int) {
	for cut := range min(length, 200) {
		if _, n, err := scan()(nil, text[:cut], false); !errors.Is(err, errShort) {
			t.Fatalf("%q, cut at %d, gave %d bytes and %v", text, cut, n, err)
		}
	}
}

func FuzzDelimited(f *testing.F) {
	f.Add("a,\"b\"\"\n\",\r\nc")
	f.Fuzz(func(t *testing.T, text string) {
		cells, length, err := delimited(',', true)(nil, text, true)
		if err == nil {
			checkPrefixes(t, func() scanner { return delimited(',', true) }, text, length)
		}
		// Package csv skips empty lines, and has other rules for CR.
		want, refusal := csv.NewReader(strings.NewReader(text)).Read()
		if refusal != nil || strings.Contains(text, "\r") || text[0] == '\n' {
			return
		}
		if err != nil || !slices.EqualFunc(cells, want, func(c cell, text string) bool { return c.text == text }) {
			t.Fatalf("%q gave %v and %v, want %q", text, cells, err, want)
		}
	})
}

func FuzzObjects(f *testing.F) {
	f.Add(`{"a": -1.5e3, "b\n": "\u00e9\"", "c": [{"}": null}], "d": true}`)
	f.Fuzz(func(t *testing.T, text string) {
		keys := &objects{slots: map[string]int{}}
		cells, length, err := keys.scan(nil, text, true)
		var want map[string]any
		if json.Unmarshal([]byte(text), &want) != nil || text[0] != '{' || strings.ToValidUTF8(text, "") != text || err != nil && strings.Contains(err.Error(), "twice") {
			return
		}
		if err != nil || len(keys.header) != len(want) {
			t.Fatalf("%q gave %v and %v", text, cells, err)
		}
		checkPrefixes(t, func() scanner { return (&objects{slots: map[string]int{}}).scan }, text, length)
		for i, key := range keys.header {
			if value, isText := want[key].(string); isText && cells[i] != (cell{value, literal}) {
				t.Fatalf("%q gave %v for %q", text, cells[i], key)
			}
		}
	})
}

func TestInferredTypes(t *testing.T) {
	for cells, want := range map[string]string{
		"1|-20": "BIGINT", "1|2.50": "DOUBLE", "1e-05|3": "DOUBLE", "1,234": "BIGINT", "9007199254740993|1": "BIGINT", "TRUE|false": "BOOLEAN",
		"1|007": "STRING", "0E8": "STRING", "+4912345": "STRING", "1|NA": "STRING", "9007199254740993|1.5": "STRING",
		"12345678901234567890": "STRING", "1.2.10": "STRING", "10:30:00": "STRING",
		"2025-01-31|03/04/2025": "DATE", "2025-01-31|2025-01-31 10:00": "DATETIME", "2025-01-31T10:00:00.1234Z": "TIMESTAMP",
	} {
		open := ^fits(0)
		for text := range strings.SplitSeq(cells, "|") {
			open &= fitsOf(cell{text, bare}, notation.Style(0), open)
		}
		if got := open.narrowest().String(); got != want {
			t.Errorf("%s: got %s, want %s", cells, got, want)
		}
	}
}
