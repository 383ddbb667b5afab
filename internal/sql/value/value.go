// Package value holds SQL values as Go sees them, and spells them as text and as JSON.
//
// A value is nil for NULL, and otherwise, by type: bool; int64 for every integer; float32;
// float64; Decimal; string for text and JSON; []byte; time.Time; Interval; []any for an array;
// Map; Struct.
package value

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/windrow-project/windrow/internal/sql/types"
)

// Decimal is an exact number in plain digits, without trailing zeros after the point.
type Decimal string

// Interval is a span of calendar months and of time.
type Interval struct {
	Months, Days int
	Time         time.Duration
}

// Map lists a map's entries. Keys may be of any type, so it is not a Go map.
type Map []Entry

// Entry is one key of a map, with its value.
type Entry struct{ Key, Value any }

// Struct lists a struct's members, in the order of its type's fields.
type Struct []any

// AppendText appends v as people read it. Complex values are spelt as JSON, and NULL as nothing.
func AppendText(out []byte, v any, t types.Type) []byte {
	switch v := v.(type) {
	case nil:
		return out
	case string:
		return append(out, v...)
	case []byte:
		return appendBinary(out, v)
	case bool:
		return strconv.AppendBool(out, v)
	case int64:
		return strconv.AppendInt(out, v, 10)
	case float32:
		return AppendFloat(out, float64(v), 32)
	case float64:
		return AppendFloat(out, v, 64)
	case Decimal:
		return append(out, v...)
	case time.Time:
		return v.AppendFormat(out, layout(t))
	case Interval:
		return appendInterval(out, v)
	}
	return AppendJSON(out, v, t)
}

// AppendJSON appends v as JSON: numbers and decimals as numbers, maps and structs as objects.
func AppendJSON(out []byte, v any, t types.Type) []byte {
	switch v := v.(type) {
	case nil:
		return append(out, "null"...)
	case bool, int64, Decimal:
		return AppendText(out, v, t)
	case float32:
		return appendJSONFloat(out, float64(v), 32)
	case float64:
		return appendJSONFloat(out, v, 64)
	case string:
		if t.Is(types.KindJSON) && json.Valid([]byte(v)) {
			return appendCompact(out, v)
		}
		return AppendQuoted(out, v)
	case []any:
		return appendList(out, '[', ']', len(v), func(out []byte, i int) []byte {
			return AppendJSON(out, v[i], t.Elem())
		})
	case Map:
		return appendList(out, '{', '}', len(v), func(out []byte, i int) []byte {
			out = AppendQuoted(out, string(AppendText(nil, v[i].Key, t.Key())))
			return AppendJSON(append(out, ':'), v[i].Value, t.Elem())
		})
	case Struct:
		return appendList(out, '{', '}', len(v), func(out []byte, i int) []byte {
			return AppendJSON(append(AppendQuoted(out, t.Fields[i].Name), ':'), v[i], t.Fields[i].Type)
		})
	case []byte, time.Time, Interval: // their text needs no escapes
		return append(AppendText(append(out, '"'), v, t), '"')
	}
	panic(fmt.Sprintf("value: %T is not a SQL value", v))
}

func layout(t types.Type) string {
	switch t.Kind {
	case types.KindDate:
		return time.DateOnly
	case types.KindDatetime:
		return time.DateTime
	}
	return time.DateTime + ".999999999"
}

func appendJSONFloat(out []byte, v float64, bits int) []byte {
	if math.IsNaN(v) || math.IsInf(v, 0) { // JSON has no such numbers
		return append(AppendFloat(append(out, '"'), v, bits), '"')
	}
	return AppendFloat(out, v, bits)
}

func appendList(out []byte, open, shut byte, n int, item func([]byte, int) []byte) []byte {
	out = append(out, open)
	for i := range n {
		if i > 0 {
			out = append(out, ',')
		}
		out = item(out, i)
	}
	return append(out, shut)
}
