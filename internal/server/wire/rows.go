package wire

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/windrow-project/windrow/internal/sql/types"
	"github.com/windrow-project/windrow/internal/sql/value"
)

// Result is the JSON that WriteRows streams.
type Result struct {
	Columns []Column `json:"columns"`
	Lines   bool     `json:"lines,omitempty"` // the one column holds lines of text
	Rows    [][]any  `json:"rows"`
	More    bool     `json:"more,omitempty"` // whether the limit left rows out
}

// Column is the name and type of a result's column.
type Column struct {
	Name     string     `json:"name"`
	Type     types.Type `json:"type"`
	TypeName string     `json:"type_name"` // as DDL spells it
}

// A Spelling appends one value as JSON.
type Spelling func(out []byte, v any, t types.Type) []byte

// Text spells each value but NULL as the string that a table shows, which loses no digit in a browser.
func Text(out []byte, v any, t types.Type) []byte {
	if v == nil {
		return append(out, "null"...)
	}
	return value.AppendQuoted(out, string(value.AppendText(nil, v, t)))
}

// Exact spells a value so that ReadRows gets the same one back: a list for each complex value, with
// a map's keys and values in turn, and a string for anything else.
func Exact(out []byte, v any, t types.Type) []byte {
	var items []any
	switch v := v.(type) {
	case []byte:
		return value.AppendQuoted(out, base64.StdEncoding.EncodeToString(v))
	case time.Time:
		return value.AppendQuoted(out, fmt.Sprintf("%d %d %s", v.Unix(), v.Nanosecond(), v.Location()))
	case value.Interval:
		return fmt.Appendf(out, `"%d %d %d"`, v.Months, v.Days, v.Time)
	case []any:
		items = v
	case value.Struct:
		items = v
	case value.Map:
		for _, entry := range v {
			items = append(items, entry.Key, entry.Value)
		}
	default:
		return Text(out, v, t)
	}
	return appendList(out, items, t.Fields, Exact)
}

// appendList gives the items the fields' types in turn, over and over.
func appendList(out []byte, items []any, fields []types.Field, spell Spelling) []byte {
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = spell(out, item, fields[i%len(fields)].Type)
	}
	return append(out, ']')
}

// WriteRows streams a Result of up to limit rows or, given zero, all. It leaves the JSON unfinished if it fails.
func WriteRows(w io.Writer, fields []types.Field, lines bool, rows value.Cursor, limit int, spell Spelling) error {
	columns := make([]Column, len(fields))
	for i, f := range fields {
		columns[i] = Column{f.Name, f.Type, f.Type.String()}
	}
	heading, err := json.Marshal(columns)
	if err != nil {
		return err
	}
	out, more := fmt.Appendf(nil, `{"columns":%s,"lines":%t,"rows":[`, heading, lines), false
	for n := 0; rows.Next(); n++ {
		if more = n == limit && limit > 0; more {
			break
		}
		if n > 0 {
			out = append(out, ',')
		}
		if out = appendList(append(out, '\n'), rows.Values(), fields, spell); len(out) >= 64<<10 {
			if _, err := w.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	_, err = w.Write(fmt.Appendf(out, "\n],\"more\":%t}\n", more))
	return err
}

// ReadRows reads a Result that WriteRows spelt with Exact. The cursor closes body.
func ReadRows(body io.ReadCloser) (fields []types.Field, lines bool, _ value.Cursor, err error) {
	c := &cursor{body: body, decoder: json.NewDecoder(body), zones: map[string]*time.Location{}}
	var columns []Column
	err = errors.Join(c.expect(json.Delim('{'), "columns"), c.decoder.Decode(&columns),
		c.expect("lines"), c.decoder.Decode(&lines), c.expect("rows", json.Delim('[')))
	if err != nil {
		return nil, false, nil, errors.Join(errors.New("the server's answer is not a result"), body.Close())
	}
	for _, column := range columns {
		c.fields = append(c.fields, types.Field{Name: column.Name, Type: column.Type})
	}
	return c.fields, lines, c, nil
}

type cursor struct {
	body    io.Closer
	decoder *json.Decoder
	fields  []types.Field
	zones   map[string]*time.Location
	row     []any
	err     error
	closed  bool
}

func (c *cursor) expect(tokens ...json.Token) error {
	for _, want := range tokens {
		if got, err := c.decoder.Token(); err != nil {
			return err
		} else if got != want {
			return fmt.Errorf("%v stands where %v should", got, want)
		}
	}
	return nil
}

func (c *cursor) Next() bool {
	if c.closed {
		return false
	}
	var err error
	if !c.decoder.More() {
		err = c.expect(json.Delim(']'), "more", false)
	} else if err = c.decoder.Decode(&c.row); err == nil {
		if err = c.parseList(c.row, c.fields, len(c.row) == len(c.fields)); err == nil {
			return true
		}
	}
	if err != nil {
		c.err = errors.New("the result from the server was cut short: " + err.Error()) // not wrapped, lest an io.EOF pass for the end
	}
	c.Close()
	return false
}

func (c *cursor) Values() []any { return c.row }
func (c *cursor) Err() error    { return c.err }
func (c *cursor) Close()        { c.closed, _ = true, c.body.Close() }

var errShape = errors.New("a value does not fit its type")

// parseList is the reverse of appendList, in place.
func (c *cursor) parseList(items []any, fields []types.Field, fits bool) (err error) {
	if !fits || len(fields) == 0 && len(items) > 0 {
		return errShape
	}
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = c.parse(items[i], fields[i%len(fields)].Type)
	}
	return err
}

func (c *cursor) parse(v any, t types.Type) (any, error) {
	switch v := v.(type) {
	case nil:
		return nil, nil
	case string:
		return c.parseScalar(v, t)
	case []any:
		switch t.Kind {
		case types.KindStruct:
			return value.Struct(v), c.parseList(v, t.Fields, len(v) == len(t.Fields))
		case types.KindMap:
			err := c.parseList(v, t.Fields, len(v)%2 == 0)
			entries := make(value.Map, len(v)/2)
			for i := range entries {
				entries[i] = value.Entry{Key: v[2*i], Value: v[2*i+1]}
			}
			return entries, err
		}
		return v, c.parseList(v, t.Fields, t.Is(types.KindArray))
	}
	return nil, errShape
}

func (c *cursor) parseScalar(text string, t types.Type) (any, error) {
	switch {
	case t.IsInteger():
		return strconv.ParseInt(text, 10, 64)
	case t.Is(types.KindDouble):
		return strconv.ParseFloat(text, 64)
	case t.Is(types.KindFloat):
		f, err := strconv.ParseFloat(text, 32)
		return float32(f), err
	case t.Is(types.KindBoolean):
		return strconv.ParseBool(text)
	case t.Is(types.KindDecimal):
		return value.Decimal(text), nil
	case t.Is(types.KindBinary):
		return base64.StdEncoding.DecodeString(text)
	case t.Is(types.KindInterval):
		var v value.Interval
		_, err := fmt.Sscan(text, &v.Months, &v.Days, &v.Time)
		return v, err
	case t.IsTemporal():
		return c.parseTime(text)
	case t.IsComplex():
		return nil, errShape
	}
	return text, nil
}

func (c *cursor) parseTime(text string) (_ time.Time, err error) {
	var seconds, nanoseconds int64
	var zone string
	if _, err := fmt.Sscan(text, &seconds, &nanoseconds, &zone); err != nil {
		return time.Time{}, err
	}
	if c.zones[zone] == nil {
		if c.zones[zone], err = time.LoadLocation(zone); err != nil {
			return time.Time{}, err
		}
	}
	return time.Unix(seconds, nanoseconds).In(c.zones[zone]), nil
}
