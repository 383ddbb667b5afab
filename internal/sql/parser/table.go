package parser

import (
	"strconv"

	"github.com/windrow-project/windrow/internal/sql/ast"
)

// tables reads what follows FROM.
func (p *parser) tables() ast.Table {
	defer p.leave(p.enter())
	start := p.tok.Start
	left := p.table()
	for {
		join := &ast.Join{Left: left, Kind: ast.CrossJoin}
		if !p.accept(",") && !p.joinOperator(join) {
			return left
		}
		p.wrap()
		join.Right = p.table()
		switch {
		case join.Natural:
		case p.accept("ON"):
			join.On = p.expr()
		case p.accept("USING"):
			join.Using = bracketed(p, p.ident)
		}
		if join.Kind == ast.CrossJoin && (join.On != nil || join.Using != nil) {
			join.Kind = ast.InnerJoin
		}
		join.Span = p.from(start)
		left = p.lateralViews(hoistViews(join))
	}
}

// hoistViews makes the LATERAL VIEW of "a, b LATERAL VIEW …" apply to the pair, so that it sees both.
func hoistViews(join *ast.Join) ast.Table {
	view, ok := join.Right.(*ast.LateralView)
	if !ok || join.On != nil || join.Using != nil || join.Natural || join.Kind != ast.CrossJoin && join.Kind != ast.InnerJoin {
		return join
	}
	join.Right = view.Input
	view.Span, view.Input = join.Span, hoistViews(join)
	return view
}

func (p *parser) joinOperator(join *ast.Join) bool {
	start := p.tok.Start
	join.Natural = p.accept("NATURAL")
	switch {
	case p.accept("LEFT", "SEMI"), p.accept("SEMI"):
		join.Kind = ast.SemiJoin
	case p.accept("LEFT", "ANTI"), p.accept("ANTI"):
		join.Kind = ast.AntiJoin
	case p.accept("LEFT", "OUTER"), p.accept("LEFT"):
		join.Kind = ast.LeftJoin
	case p.accept("RIGHT", "OUTER"), p.accept("RIGHT"):
		join.Kind = ast.RightJoin
	case p.accept("FULL", "OUTER"), p.accept("FULL"):
		join.Kind = ast.FullJoin
	case p.accept("CROSS"):
		join.Kind = ast.CrossJoin
	default:
		p.accept("INNER")
		join.Kind = ast.InnerJoin
	}
	if p.tok.Start == start {
		return p.accept("JOIN")
	}
	p.expect("JOIN")
	return true
}

// table reads one side of a join.
func (p *parser) table() ast.Table {
	defer p.leave(p.enter())
	start := p.tok.Start
	table := p.tablePrimary()
	for {
		table = p.sampled(start, p.aliased(start, p.sampled(start, table)))
		switch {
		case p.accept("PIVOT"):
			table = p.pivot(start, table)
		case p.accept("UNPIVOT"):
			table = p.unpivot(start, table)
		default:
			return p.lateralViews(table)
		}
		p.wrap()
	}
}

func (p *parser) tablePrimary() ast.Table {
	start := p.tok.Start
	switch {
	case p.at("VALUES", "("):
		return p.values()
	case p.tok.kind == tokenVariable:
		name := p.variable()
		return &ast.TableName{Span: name.Span, Name: ast.Name{Span: name.Span, Name: name.Name}}
	case p.accept("("):
		table := p.tablesOrQuery()
		p.expect(")")
		return table
	case !p.isName(p.tok):
		p.expected("a table")
	}
	name := p.name()
	if p.at("TIMESTAMP", "AS", "OF") || p.at("VERSION", "AS", "OF") {
		p.unsupported("reading a table AS OF an earlier time")
	}
	if !p.at("(") {
		return &ast.TableName{Span: name.Span, Name: name}
	}
	args := bracketedOrNone(p, p.exprOrQuery)
	return &ast.TableCall{Span: p.from(start), Name: name, Args: args}
}

// tablesOrQuery reads what stands in parentheses after FROM.
func (p *parser) tablesOrQuery() ast.Table {
	start := p.tok.Start
	if p.startsQuery() && !p.at("VALUES") { // VALUES may have its alias inside the parentheses
		return p.query()
	}
	table := p.tables()
	if first, ok := table.(ast.Body); ok && !p.at(")") {
		return p.restOfQuery(start, first)
	}
	return table
}

func (p *parser) aliased(start int, table ast.Table) ast.Table {
	alias := p.alias()
	if alias.Name == "" {
		return table
	}
	var columns []ast.Ident
	if p.at("(") {
		columns = bracketed(p, p.anyIdent)
	}
	return &ast.Aliased{Span: p.from(start), Table: table, Alias: alias, Columns: columns}
}

func (p *parser) lateralViews(table ast.Table) ast.Table {
	for p.accept("LATERAL") {
		p.wrap()
		p.expect("VIEW")
		view := &ast.LateralView{Input: table, Outer: p.accept("OUTER"), Call: p.call(p.name())}
		if !p.at("AS") {
			view.Alias = p.alias()
		}
		if p.at("AS", "(") {
			p.next()
			view.Columns = bracketed(p, p.anyIdent)
		} else if p.accept("AS") {
			view.Columns = list(p, p.ident)
		}
		view.Span, table = p.from(table.Pos().Start), view
	}
	return table
}

func (p *parser) pivot(start int, input ast.Table) ast.Table {
	p.expect("(")
	pivot := &ast.Pivot{Input: input, Aggregates: list(p, p.selectItem)}
	p.expect("FOR")
	pivot.For = oneOrBracketed(p, p.columnName)
	p.expect("IN")
	pivot.In = bracketed(p, p.selectItem)
	p.expect(")")
	pivot.Span = p.from(start)
	return pivot
}

func (p *parser) unpivot(start int, input ast.Table) ast.Table {
	unpivot := &ast.Unpivot{Input: input, IncludeNulls: p.accept("INCLUDE", "NULLS")}
	if !unpivot.IncludeNulls {
		p.accept("EXCLUDE", "NULLS")
	}
	p.expect("(")
	unpivot.Values = oneOrBracketed(p, p.ident)
	p.expect("FOR")
	unpivot.For = oneOrBracketed(p, p.ident)
	p.expect("IN")
	unpivot.In = bracketed(p, func() ast.UnpivotItem {
		itemStart := p.tok.Start
		item := ast.UnpivotItem{Columns: oneOrBracketed(p, p.columnName)}
		if p.accept("AS") {
			item.Labels = untuple(p.expr())
		}
		item.Span = p.from(itemStart)
		return item
	})
	p.expect(")")
	unpivot.Span = p.from(start)
	return unpivot
}

func (p *parser) sampled(start int, input ast.Table) ast.Table {
	if !p.accept("TABLESAMPLE") {
		return input
	}
	p.expect("(")
	sample := &ast.Sample{Input: input, Unit: p.acceptAny("BUCKET")}
	if amount, err := strconv.ParseFloat(p.tok.text, 64); err == nil && p.tok.kind == tokenNumber && p.peek().key == "PERCENT" {
		sample.Amount = amount
		p.next()
	} else {
		sample.Amount = float64(p.integer())
	}
	if sample.Unit == "" {
		sample.Unit = p.expectAny("PERCENT", "ROWS")
	} else {
		p.expect("OUT", "OF")
		if sample.OutOf = p.integer(); p.accept("ON") {
			sample.On = p.exprs()
		}
	}
	p.expect(")")
	sample.Span = p.from(start)
	return sample
}
