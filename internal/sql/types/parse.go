package types

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/scanner"
)

// Parse reads a type that is given as a value: "map<string,array<int>>", or "a int, b string" for
// a struct. Field names keep their letter case.
func Parse(text string) (Type, error) {
	t, err := newTypeReader(text).whole(func(r *typeReader) Type { return r.read(0) })
	if err == nil || !strings.ContainsAny(strings.TrimSpace(text[:strings.IndexAny(text+"<", "<(")]), " \t\n:") {
		return t, err
	}
	return newTypeReader(text).whole(func(r *typeReader) Type { return r.fields(0) })
}

const maxNesting = 20

// A typeReader keeps its first error, and reads nothing after it.
type typeReader struct {
	scanner scanner.Scanner
	token   string // empty at the end
	err     error
}

func newTypeReader(text string) *typeReader {
	r := &typeReader{}
	r.scanner.Init(strings.NewReader(text))
	r.scanner.Mode = scanner.ScanIdents | scanner.ScanInts | scanner.ScanRawStrings
	r.scanner.Error = func(_ *scanner.Scanner, message string) { r.fail(errors.New(message)) }
	r.next()
	return r
}

func (r *typeReader) whole(read func(*typeReader) Type) (Type, error) {
	t := read(r)
	if r.token != "" {
		r.fail(fmt.Errorf("%q follows the type", r.token))
	}
	return t, r.err
}

func (r *typeReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.token = ""
}

func (r *typeReader) next() string {
	token := r.token
	if r.scanner.Scan(); r.err == nil {
		r.token = r.scanner.TokenText()
	}
	return token
}

func (r *typeReader) accept(token string) bool { return r.token == token && r.next() != "" }

func (r *typeReader) expect(token string) {
	if !r.accept(token) {
		r.fail(fmt.Errorf("expected %q, not %q", token, r.token))
	}
}

func (r *typeReader) number(least, most int) int {
	token := r.next()
	n, err := strconv.Atoi(token)
	if err != nil || n < least || n > most {
		r.fail(fmt.Errorf("expected a number from %d to %d, not %q", least, most, token))
	}
	return n
}

func (r *typeReader) read(depth int) Type {
	if depth > maxNesting {
		r.fail(fmt.Errorf("types nest %d deep at most", maxNesting))
	}
	name := r.next()
	t := Type{Kind: Kind(strings.ToUpper(name))}
	switch {
	case t.IsComplex():
		r.expect("<")
		defer r.expect(">")
		if t.Is(KindStruct) {
			return r.fields(depth)
		}
		if t.Is(KindMap) {
			t.Fields = []Field{{Type: r.read(depth + 1)}}
			r.expect(",")
		}
		t.Fields = append(t.Fields, Field{Type: r.read(depth + 1)})
	case t.Is(KindDecimal):
		if !r.accept("(") {
			return DefaultDecimal
		}
		if t.Precision = r.number(1, MaxPrecision); r.accept(",") {
			t.Scale = r.number(0, min(t.Precision, MaxScale))
		}
		r.expect(")")
	case t.Is(KindVarchar, KindChar):
		r.expect("(")
		t.Length = r.number(1, 65535)
		r.expect(")")
	case !t.IsNumeric() && !t.IsTemporal() && !t.Is(KindString, KindBoolean, KindBinary):
		r.fail(fmt.Errorf("%q is not a type", name))
	}
	return t
}

func (r *typeReader) fields(depth int) Type {
	var fields []Field
	for more := true; more; more = r.accept(",") {
		name := strings.Trim(r.next(), "`")
		if name == "" || slices.ContainsFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, name) }) {
			r.fail(fmt.Errorf("the field name %q is empty or repeated", name))
		}
		r.accept(":")
		fields = append(fields, Field{Name: name, Type: r.read(depth + 1)})
	}
	return Struct(fields...)
}
