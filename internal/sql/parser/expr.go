package parser

import "github.com/windrow-project/windrow/internal/sql/ast"

// level is how tightly an operator binds. The order is MaxCompute's, not the standard's:
// IS NULL binds more tightly than arithmetic, and ^ more tightly than *.
type level int

const (
	levelNone level = iota
	levelOr
	levelAnd
	levelNot
	levelCompare
	levelBitOr
	levelBitAnd
	levelConcat
	levelAdd
	levelMultiply
	levelXor
	levelIsNull
	levelSign
	levelMember
)

func (p *parser) expr() ast.Expr { return p.exprAbove(levelNone) }

func (p *parser) exprs() []ast.Expr { return list(p, p.expr) }

// exprAfter reads the expression that the keyword introduces, if the keyword is there.
func (p *parser) exprAfter(keyword string) ast.Expr {
	if !p.accept(keyword) {
		return nil
	}
	return p.expr()
}

// exprAbove reads an expression whose operators all bind more tightly than floor.
func (p *parser) exprAbove(floor level) ast.Expr {
	defer p.leave(p.enter())
	start := p.tok.Start
	left := p.prefixed()
	for {
		tightness := p.operatorLevel()
		if tightness <= floor {
			return left
		}
		p.wrap()
		left = p.suffixed(start, left, tightness)
	}
}

func (p *parser) operatorLevel() level {
	switch p.tok.key {
	case "OR":
		return levelOr
	case "AND":
		return levelAnd
	case "=", "==", "<>", "!=", "<", "<=", ">", ">=", "<=>", "LIKE", "RLIKE", "REGEXP", "IN", "BETWEEN":
		return levelCompare
	case "NOT":
		if p.peek().key != "NULL" { // DEFAULT 0 NOT NULL
			return levelCompare
		}
	case "IS":
		if p.at("IS", "NULL") || p.at("IS", "NOT", "NULL") {
			return levelIsNull
		}
		return levelCompare
	case "|":
		return levelBitOr
	case "&":
		return levelBitAnd
	case "||":
		return levelConcat
	case "+", "-":
		return levelAdd
	case "*", "/", "%", "DIV":
		return levelMultiply
	case "^":
		return levelXor
	case "[", ".":
		return levelMember
	}
	return levelNone
}

func (p *parser) prefixed() ast.Expr {
	start := p.tok.Start
	if p.at("-") && p.peek().kind == tokenNumber {
		p.next()
		number := p.number()
		number.Start, number.Value = start, "-"+number.Value
		return number
	}
	op, floor := p.acceptAny("+", "-", "~", "NOT", "!"), levelSign
	switch op {
	case "":
		return p.primary()
	case "NOT", "!":
		op, floor = "NOT", levelNot
	}
	operand := p.exprAbove(floor)
	return &ast.Unary{Span: p.from(start), Op: op, Operand: operand}
}

// suffixed reads the operator that follows left, with its other operands.
func (p *parser) suffixed(start int, left ast.Expr, tightness level) ast.Expr {
	op := p.tok.key
	switch op {
	case "OR", "AND":
		operands := []ast.Expr{left}
		for p.accept(op) {
			operands = append(operands, p.exprAbove(tightness))
		}
		return &ast.Logical{Span: p.from(start), Op: op, Operands: operands}
	case "IS":
		return p.is(start, left)
	case "NOT", "LIKE", "RLIKE", "REGEXP", "IN", "BETWEEN":
		return p.predicate(start, left)
	case "[":
		p.next()
		index := p.expr()
		p.expect("]")
		return &ast.Subscript{Span: p.from(start), Container: left, Index: index}
	case ".":
		p.next()
		name := p.anyIdent()
		return &ast.Field{Span: p.from(start), Struct: left, Name: name}
	case "==":
		op = "="
	case "!=":
		op = "<>"
	}
	p.next()
	if tightness == levelCompare && (p.at("ANY", "(") || p.at("SOME", "(") || p.at("ALL", "(")) {
		p.unsupported("a comparison with " + p.tok.key)
	}
	right := p.exprAbove(tightness)
	return &ast.Binary{Span: p.from(start), Op: op, Left: left, Right: right}
}

func (p *parser) is(start int, operand ast.Expr) ast.Expr {
	p.expect("IS")
	not := p.accept("NOT")
	what := p.expectAny("NULL", "TRUE", "FALSE", "DISTINCT")
	if what != "DISTINCT" {
		return &ast.Is{Span: p.from(start), Operand: operand, Not: not, What: what}
	}
	p.expect("FROM")
	right := p.exprAbove(levelCompare)
	same := &ast.Binary{Span: p.from(start), Op: "<=>", Left: operand, Right: right}
	if not {
		return same
	}
	return &ast.Unary{Span: same.Span, Op: "NOT", Operand: same}
}

func (p *parser) predicate(start int, operand ast.Expr) ast.Expr {
	not := p.accept("NOT")
	switch p.expectAny("IN", "BETWEEN", "LIKE", "RLIKE", "REGEXP") {
	case "IN":
		items := p.parenthesised()
		in := &ast.In{Span: p.from(start), Operand: operand, Not: not, List: items}
		if subquery, ok := items[0].(*ast.Subquery); ok && len(items) == 1 {
			in.List, in.Query = nil, subquery.Query
		}
		return in
	case "BETWEEN":
		low := p.exprAbove(levelCompare)
		p.expect("AND")
		high := p.exprAbove(levelCompare)
		return &ast.Between{Span: p.from(start), Operand: operand, Not: not, Low: low, High: high}
	case "LIKE":
		return p.like(start, &ast.Like{Op: "LIKE", Operand: operand, Not: not})
	}
	return p.like(start, &ast.Like{Op: "RLIKE", Operand: operand, Not: not})
}

func (p *parser) like(start int, like *ast.Like) ast.Expr {
	if p.at("ANY", "(") || p.at("ALL", "(") {
		like.Quantifier = p.next().key
		like.Patterns = bracketed(p, p.expr)
	} else {
		like.Patterns = []ast.Expr{p.exprAbove(levelCompare)}
	}
	if like.Op == "LIKE" && p.accept("ESCAPE") {
		like.Escape = p.exprAbove(levelCompare)
	}
	like.Span = p.from(start)
	return like
}
