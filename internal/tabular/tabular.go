// Package tabular prints rows as a table, as CSV or as JSON Lines, in bounded memory.
package tabular

import (
	"fmt"
	"io"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/types"
	"github.com/windrow-project/windrow/internal/sql/value"
)

// A Format prints one result. It writes whole lines.
type Format func(out io.Writer, columns []types.Field, rows value.Cursor) error

// flushAt is how many bytes are gathered for each write.
const flushAt = 64 << 10

// stream writes text and then a line for each row.
func stream(out io.Writer, text []byte, rows value.Cursor, line func(text []byte, row []any) []byte) error {
	for rows.Next() {
		if text = append(line(text, rows.Values()), '\n'); len(text) >= flushAt {
			if _, err := out.Write(text); err != nil {
				return err
			}
			text = text[:0]
		}
	}
	if _, err := out.Write(text); err != nil {
		return err
	}
	return rows.Err()
}

// JSON prints an object for each row, with its keys in column order. A name that repeats gets a number.
func JSON(out io.Writer, columns []types.Field, rows value.Cursor) error {
	row := types.Struct(distinctNames(columns)...)
	return stream(out, nil, rows, func(text []byte, values []any) []byte {
		return value.AppendJSON(text, value.Struct(values), row)
	})
}

// distinctNames keeps a reader of JSON from losing the first of two columns with one name.
func distinctNames(columns []types.Field) []types.Field {
	given, used := map[string]bool{}, map[string]bool{}
	for _, c := range columns {
		given[c.Name] = true
	}
	distinct := make([]types.Field, len(columns))
	for i, c := range columns {
		name := c.Name
		for n := 2; used[name] || name != c.Name && given[name]; n++ {
			name = fmt.Sprint(c.Name, n)
		}
		used[name], distinct[i] = true, types.Field{Name: name, Type: c.Type}
	}
	return distinct
}

// CSV prints a header and then the rows. NULL is an empty field, and an empty string is "".
// Unless raw, text that a spreadsheet would run as a formula gets an apostrophe in front.
func CSV(raw bool) Format {
	return func(out io.Writer, columns []types.Field, rows value.Cursor) error {
		line := func(text []byte, row []any) []byte {
			for i, v := range row {
				if i > 0 {
					text = append(text, ',')
				}
				switch v := v.(type) {
				case string:
					text = appendField(text, v, raw)
				case []byte, []any, value.Map, value.Struct:
					text = appendField(text, string(value.AppendText(nil, v, columns[i].Type)), raw)
				default:
					text = value.AppendText(text, v, columns[i].Type)
				}
			}
			return text
		}
		names := make([]any, len(columns))
		for i, c := range columns {
			names[i] = c.Name
		}
		return stream(out, append(line(nil, names), '\n'), rows, line)
	}
}

func appendField(text []byte, field string, raw bool) []byte {
	if !raw && looksLikeFormula(field) {
		field = "'" + field
	}
	if field != "" && !strings.ContainsAny(field, ",\"\r\n") {
		return append(text, field...)
	}
	return append(append(append(text, '"'), strings.ReplaceAll(field, `"`, `""`)...), '"')
}

// looksLikeFormula passes a signed number, such as -1.5, which is harmless.
func looksLikeFormula(field string) bool {
	switch {
	case field == "":
		return false
	case field[0] == '+' || field[0] == '-':
		return strings.Trim(field[1:], "0123456789.") != ""
	}
	return strings.IndexByte("=@\t\r", field[0]) >= 0
}
