package parser

import (
	"cmp"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/types"
	"github.com/windrow-project/windrow/internal/suggest"
)

const typeNames = "TINYINT SMALLINT INT BIGINT FLOAT DOUBLE DECIMAL STRING VARCHAR CHAR BINARY BOOLEAN " +
	"DATE DATETIME TIMESTAMP TIMESTAMP_NTZ JSON ARRAY MAP STRUCT"

func (p *parser) dataType() ast.Type {
	defer p.leave(p.enter())
	start := p.tok.Start
	t := types.Type{Kind: types.Kind(p.tok.key)}
	switch t.Kind {
	case types.KindTinyint, types.KindSmallint, types.KindInt, types.KindBigint, types.KindFloat, types.KindDouble,
		types.KindString, types.KindBinary, types.KindBoolean, types.KindJSON,
		types.KindDate, types.KindDatetime, types.KindTimestamp, types.KindTimestampNTZ:
		p.next()
	case "INTEGER":
		p.next()
		t = types.Int
	case types.KindDecimal:
		t = p.decimalType()
	case types.KindVarchar:
		t.Length = p.typeLength(65535)
	case types.KindChar:
		t.Length = p.typeLength(255)
	case types.KindArray:
		p.expect("ARRAY", "<")
		t = types.Array(p.dataType().Type)
		p.expect(">")
	case types.KindMap:
		p.expect("MAP", "<")
		key := p.dataType()
		if key.Type.IsComplex() {
			p.fail(key.Span, "the key of a map cannot be %s", key.Type)
		}
		p.expect(",")
		t = types.Map(key.Type, p.dataType().Type)
		p.expect(">")
	case types.KindStruct:
		p.expect("STRUCT", "<")
		t = types.Struct(p.structFields()...)
		p.expect(">")
	default:
		p.unexpected(cmp.Or(suggest.Hint(excerpt(p.tok.key), strings.Fields(typeNames)), "expected a type, such as STRING or BIGINT"))
	}
	return ast.Type{Span: p.from(start), Type: t}
}

func (p *parser) decimalType() types.Type {
	p.expect("DECIMAL")
	if !p.accept("(") {
		return types.Decimal(38, 18)
	}
	t := types.Decimal(p.integerIn("the precision", 1, 38), 0)
	if p.accept(",") {
		t.Scale = p.integerIn("the scale", 0, min(t.Precision, 18))
	}
	p.expect(")")
	return t
}

func (p *parser) typeLength(most int) int {
	name := p.next().key
	if !p.accept("(") {
		p.expected("a length, as in " + name + "(20); STRING needs none")
	}
	length := p.integerIn("the length", 1, most)
	p.expect(")")
	return length
}

func (p *parser) structFields() []types.Field {
	seen := map[string]bool{}
	return list(p, func() types.Field {
		name := p.anyIdent()
		if seen[name.Name] {
			p.fail(name.Span, "the struct has two fields named %s", name.Name)
		}
		seen[name.Name] = true
		p.accept(":")
		field := types.Field{Name: name.Name, Type: p.dataType().Type}
		p.comment()
		return field
	})
}
