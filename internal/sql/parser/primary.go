package parser

import (
	"encoding/hex"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// primary reads an expression that has no operator outside brackets.
func (p *parser) primary() ast.Expr {
	start := p.tok.Start
	switch p.tok.kind {
	case tokenNumber:
		return p.number()
	case tokenString:
		text := p.text()
		return &ast.Literal{Span: p.from(start), Kind: ast.String, Value: text}
	case tokenVariable:
		name := p.variable()
		if p.at("(") {
			return p.call(ast.Name{Span: name.Span, Name: name.Name})
		}
		return &ast.Variable{Span: name.Span, Name: name.Name}
	}
	if e := p.keywordExpr(); e != nil {
		return e
	}
	if p.accept("(") {
		items := p.restOfParentheses()
		if len(items) == 1 {
			return items[0]
		}
		return &ast.Tuple{Span: p.from(start), Items: items}
	}
	if !p.isName(p.tok) {
		p.expected("an expression")
	}
	return p.columnOrCall()
}

// keywordExpr reads an expression that begins with a keyword. Most such words may also name a
// column, and for that it returns nil.
func (p *parser) keywordExpr() ast.Expr {
	start := p.tok.Start
	switch key := p.tok.key; key {
	case "NULL":
		return &ast.Literal{Span: p.next().Span, Kind: ast.Null}
	case "TRUE", "FALSE":
		return &ast.Literal{Span: p.next().Span, Kind: ast.Boolean, Value: strings.ToLower(key)}
	case "DATE", "DATETIME", "TIMESTAMP", "TIMESTAMP_NTZ", "JSON":
		if p.peek().kind == tokenString {
			p.next()
			text := p.text()
			return &ast.Literal{Span: p.from(start), Kind: ast.Typed, Type: types.Kind(key), Value: text}
		}
	case "X":
		if next := p.peek(); next.kind == tokenString && next.Start == p.tok.End {
			return p.binary()
		}
	case "INTERVAL":
		return p.interval()
	case "CASE":
		return p.caseExpr()
	case "CAST", "SAFE_CAST", "TRY_CAST":
		if p.accept(key, "(") {
			operand := p.expr()
			p.expect("AS")
			to := p.dataType()
			p.expect(")")
			return &ast.Cast{Span: p.from(start), Operand: operand, Type: to, Safe: key != "CAST"}
		}
	case "EXISTS":
		if p.accept(key, "(") {
			query := p.query()
			p.expect(")")
			return &ast.Exists{Span: p.from(start), Query: query}
		}
	}
	return nil
}

func suffixKind(suffix string) types.Kind {
	switch strings.ToUpper(suffix) {
	case "Y":
		return types.KindTinyint
	case "S":
		return types.KindSmallint
	case "L":
		return types.KindBigint
	case "F":
		return types.KindFloat
	case "D":
		return types.KindDouble
	case "BD":
		return types.KindDecimal
	}
	return ""
}

func (p *parser) number() *ast.Literal {
	t := p.next()
	digits := strings.TrimRight(t.text, "YSLFDByslfdb")
	number := &ast.Literal{Span: t.Span, Kind: ast.Typed, Value: digits, Type: suffixKind(t.text[len(digits):])}
	switch whole := !strings.ContainsAny(digits, ".eE"); {
	case number.Type == "" && whole:
		number.Kind = ast.Integer
	case number.Type == "":
		number.Type = types.KindDouble
	case !whole && types.Type{Kind: number.Type}.IsInteger():
		p.fail(t.Span, "%s is not a whole number, so it cannot be a %s", excerpt(digits), number.Type)
	}
	return number
}

func (p *parser) binary() ast.Expr {
	start := p.next().Start
	bytes, err := hex.DecodeString(p.text())
	if err != nil {
		p.fail(p.from(start), "a binary literal needs two hexadecimal digits for each byte")
	}
	return &ast.Literal{Span: p.from(start), Kind: ast.Typed, Type: types.KindBinary, Value: string(bytes)}
}

// intervalUnit returns the singular of a unit, or "" for any other word.
func intervalUnit(t token) string {
	switch unit := strings.TrimSuffix(t.key, "S"); unit {
	case "YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND":
		return unit
	}
	return ""
}

// interval returns nil if INTERVAL is the name of a column.
func (p *parser) interval() ast.Expr {
	value := p.peek()
	if value.key == "-" || value.key == "+" {
		value = p.after(value)
	}
	constant := value.kind == tokenString || value.kind == tokenNumber || value.kind == tokenVariable
	counted := (constant || p.isName(value)) && intervalUnit(p.after(value)) != ""
	if !counted && !p.at("INTERVAL", "(") && p.peek().kind != tokenString {
		return nil
	}
	unit := func() string {
		if intervalUnit(p.tok) == "" {
			p.expected("a unit, such as DAY")
		}
		return intervalUnit(p.next())
	}
	start := p.next().Start
	interval := &ast.Interval{Value: p.exprAbove(levelSign), Unit: unit()}
	if p.accept("TO") {
		interval.To = unit()
	}
	interval.Span = p.from(start)
	return interval
}

func (p *parser) caseExpr() ast.Expr {
	start := p.next().Start
	e := &ast.Case{}
	if !p.at("WHEN") {
		e.Operand = p.expr()
	}
	for len(e.Whens) == 0 || p.at("WHEN") {
		whenStart := p.tok.Start
		p.expect("WHEN")
		condition := p.expr()
		p.expect("THEN")
		result := p.expr()
		e.Whens = append(e.Whens, ast.When{Span: p.from(whenStart), Condition: condition, Result: result})
	}
	e.Else = p.exprAfter("ELSE")
	p.expect("END")
	e.Span = p.from(start)
	return e
}

// parenthesised reads (a, b, …), or (query) as one Subquery.
func (p *parser) parenthesised() []ast.Expr {
	p.expect("(")
	return p.restOfParentheses()
}

func (p *parser) restOfParentheses() []ast.Expr {
	start := p.last.Start
	items := list(p, p.exprOrQuery)
	p.expectAny(")", ",")
	if subquery, ok := items[0].(*ast.Subquery); ok && len(items) == 1 {
		subquery.Span = p.from(start)
	}
	return items
}

// exprOrQuery reads an expression, or a query that needs no parentheses of its own. When the text
// begins ((SELECT …), only what follows tells which it is.
func (p *parser) exprOrQuery() ast.Expr {
	start := p.tok.Start
	if p.startsQuery() {
		query := p.query()
		return &ast.Subquery{Span: p.from(start), Query: query}
	}
	e := p.expr()
	if subquery, ok := e.(*ast.Subquery); ok {
		query := p.restOfQuery(start, subquery.Query)
		return &ast.Subquery{Span: p.from(start), Query: query}
	}
	return e
}

func (p *parser) columnOrCall() ast.Expr {
	start := p.tok.Start
	if p.peek().key == ":" {
		return p.call(p.name())
	}
	parts := []ast.Ident{p.ident()}
	for p.accept(".") {
		if p.at("*") {
			return p.star(start, parts)
		}
		parts = append(parts, p.anyIdent())
	}
	if !p.at("(") || len(parts) > 2 {
		return &ast.Column{Span: p.from(start), Parts: parts}
	}
	name := ast.Name{Span: p.from(start), Name: parts[len(parts)-1].Name}
	if len(parts) == 2 {
		name.Project = parts[0].Name
	}
	return p.call(name)
}

func (p *parser) star(start int, qualifier []ast.Ident) ast.Expr {
	p.expect("*")
	star := &ast.Star{Qualifier: qualifier}
	if p.at("EXCEPT", "(") && p.isName(p.after(p.peek())) { // and not the set operation
		p.next()
		star.Except = bracketed(p, p.columnName)
	}
	if p.at("REPLACE", "(") {
		p.next()
		star.Replace = bracketed(p, p.selectItem)
	}
	star.Span = p.from(start)
	return star
}

// columnName reads c or t.c where only one table can be meant, and returns c.
func (p *parser) columnName() ast.Ident {
	name := p.anyIdent()
	if p.accept(".") {
		return p.anyIdent()
	}
	return name
}
