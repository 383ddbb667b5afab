package transfer

import (
	"fmt"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/notation"
	"github.com/windrow-project/windrow/internal/sql/ducksql"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// eachScalar returns SQL that applies convert to x or, if x is complex, to every scalar in it.
func eachScalar(x string, t types.Type, convert func(x string, t types.Type) string) string {
	return eachScalarAt(0, x, t, convert)
}

func eachScalarAt(depth int, x string, t types.Type, convert func(string, types.Type) string) string {
	item := fmt.Sprint("_item", depth)
	inner := func(x string, t types.Type) string { return eachScalarAt(depth+1, x, t, convert) }
	switch t.Kind {
	case types.KindArray:
		return fmt.Sprintf("list_transform(%s, lambda %s: %s)", x, item, inner(item, t.Elem()))
	case types.KindMap:
		return fmt.Sprintf("map_from_entries(list_transform(map_entries(%s), lambda %s: {k: %s, v: %s}))",
			x, item, inner("("+item+").key", t.Key()), inner("("+item+").value", t.Elem()))
	case types.KindStruct:
		members := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			members[i] = ducksql.Ident(f.Name) + ": " + inner("("+x+")."+ducksql.Ident(f.Name), f.Type)
		}
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN {%s} END", x, strings.Join(members, ", "))
	}
	return convert(x, t)
}

// withScalars returns t with each scalar type in it replaced.
func withScalars(t types.Type, replace func(types.Type) types.Type) types.Type {
	if !t.IsComplex() {
		return replace(t)
	}
	fields := t.Fields
	t.Fields = nil
	for _, f := range fields {
		t.Fields = append(t.Fields, types.Field{Name: f.Name, Type: withScalars(f.Type, replace)})
	}
	return t
}

// holds reports whether t is of one of the kinds, or has one anywhere in it.
func holds(t types.Type, kinds ...types.Kind) (found bool) {
	withScalars(t, func(scalar types.Type) types.Type {
		found = found || scalar.Is(kinds...)
		return scalar
	})
	return found
}

// fromText returns SQL that reads a cell.
func (r *reading) fromText(x string, t types.Type) string {
	if !t.IsComplex() {
		return scalarFromText(x, t, r.style, r.Zone)
	}
	shape := withScalars(t, func(types.Type) types.Type { return types.String })
	return eachScalar(fmt.Sprintf("CAST(CAST(nullif(trim(%s), '') AS JSON) AS %s)", x, ducksql.Type(shape)), t, func(x string, t types.Type) string {
		return scalarFromText(x, t, r.nestedStyle(), r.Zone)
	})
}

// nestedStyle is for values that JSON or Parquet has spelt.
func (r *reading) nestedStyle() notation.Style { return r.style &^ notation.DecimalComma }

// scalarFromText fails on whatever checkScalar refuses. It need not say why, since that does.
func scalarFromText(x string, t types.Type, style notation.Style, zone string) string {
	read := func(kernel string, more ...string) string {
		return fmt.Sprintf("windrow_read_%s(%s, %d%s)", kernel, x, style, strings.Join(more, ""))
	}
	refuse := "error(" + ducksql.Quote("a value does not fit a "+t.String()+" column") + ")"
	switch {
	case t.Is(types.KindString):
		return x
	case t.Is(types.KindVarchar):
		return fmt.Sprintf("CASE WHEN length(%s) > %d THEN %s ELSE %[1]s END", x, t.Length, refuse)
	case t.Is(types.KindChar):
		return fmt.Sprintf("CASE WHEN length(rtrim(%s, ' ')) > %d THEN %s ELSE rpad(%[1]s, %[2]d, ' ') END", x, t.Length, refuse)
	case t.Is(types.KindJSON):
		return fmt.Sprintf("CAST(json(nullif(trim(%s), '')) AS VARCHAR)", x)
	case t.Is(types.KindBinary):
		return "from_base64(" + x + ")"
	case t.IsInteger():
		return "CAST(" + read("integer") + " AS " + ducksql.Type(t) + ")"
	case t.Is(types.KindDecimal):
		return read(fmt.Sprintf("decimal_%d_%d", t.Precision, t.Scale))
	case t.Is(types.KindTimestampNTZ):
		return read("timestamp", ", ", ducksql.Quote(time.UTC.String()))
	case t.Is(types.KindDatetime, types.KindTimestamp):
		return read(strings.ToLower(string(t.Kind)), ", ", ducksql.Quote(zone))
	}
	return read(strings.ToLower(string(t.Kind)))
}
