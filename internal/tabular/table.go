package tabular

import (
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/windrow-project/windrow/internal/sql/types"
	"github.com/windrow-project/windrow/internal/sql/value"
)

// A table's columns are measured a page at a time. A page ends at either limit.
const (
	pageRows  = 10000
	pageBytes = 8 << 20
	// A wider cell sticks out, rather than having every other row padded to it.
	widestColumn = 200
)

type cell struct {
	text  string
	width int // on a terminal, where a Chinese character takes two places
}

type table struct {
	columns []types.Field
	widths  []int
	text    []byte
}

// Table draws a box around the rows. If a later page needs wider columns, it starts a new box.
func Table(out io.Writer, columns []types.Field, rows value.Cursor) error {
	t := &table{columns: columns, widths: make([]int, len(columns))}
	header := make([]cell, len(columns))
	for i, c := range columns {
		header[i] = newCell(c.Name)
	}
	for first, more := true, true; more; first = false {
		var page [][]cell
		page, more = readPage(columns, rows)
		closing := t.rule()
		if widened := t.fit(append(page, header)); first || widened {
			if !first {
				t.text = append(t.text, closing...)
			}
			t.text = append(t.text, t.rule()...)
			t.line(header, false)
			t.text = append(t.text, t.rule()...)
		}
		for _, row := range page {
			t.line(row, true)
		}
		if !more && (!first || len(page) > 0) {
			t.text = append(t.text, t.rule()...)
		}
		if _, err := out.Write(t.text); err != nil {
			return err
		}
		t.text = t.text[:0]
	}
	return rows.Err()
}

// Lines prints the one column of each row as it is.
func Lines(out io.Writer, columns []types.Field, rows value.Cursor) error {
	return stream(out, nil, rows, func(text []byte, row []any) []byte {
		line := string(value.AppendText(nil, row[0], columns[0].Type))
		return append(text, escapeControls(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))...)
	})
}

func readPage(columns []types.Field, rows value.Cursor) (page [][]cell, more bool) {
	var text []byte
	for size := 0; len(page) < pageRows && size < pageBytes; {
		if !rows.Next() {
			return page, false
		}
		row := make([]cell, len(columns))
		for i, v := range rows.Values() {
			if text = value.AppendText(text[:0], v, columns[i].Type); v == nil {
				text = append(text, "NULL"...)
			}
			row[i] = newCell(string(text))
			size += len(text) + 1
		}
		page = append(page, row)
	}
	return page, true
}

func newCell(text string) cell {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return cell{text, len(text)}
	}
	text = escapeControls(text)
	return cell{text, uniseg.StringWidth(text)}
}

// escapeControls keeps a value from breaking its line or steering the terminal.
func escapeControls(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (t *table) fit(rows [][]cell) (widened bool) {
	for _, row := range rows {
		for i, c := range row {
			if width := min(c.width, widestColumn); width > t.widths[i] {
				t.widths[i], widened = width, true
			}
		}
	}
	return widened
}

func (t *table) rule() string {
	rule := "+"
	for _, width := range t.widths {
		rule += strings.Repeat("-", width+2) + "+"
	}
	return rule + "\n"
}

// line draws a row. In a row of values, numbers go to the right.
func (t *table) line(row []cell, values bool) {
	for i, c := range row {
		before, after := "", strings.Repeat(" ", max(t.widths[i]-c.width, 0))
		if values && t.columns[i].Type.IsNumeric() {
			before, after = after, before
		}
		for _, part := range [...]string{"| ", before, c.text, after, " "} {
			t.text = append(t.text, part...)
		}
	}
	t.text = append(t.text, "|\n"...)
}
