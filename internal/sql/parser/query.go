package parser

import (
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
)

func (p *parser) startsQuery() bool {
	return p.at("SELECT") || p.at("WITH") || p.at("FROM") || p.at("VALUES", "(")
}

func (p *parser) query() *ast.Query {
	defer p.leave(p.enter())
	start := p.tok.Start
	with := p.with()
	return p.queryAfter(start, with, p.term())
}

// queryAfter reads the rest of a query whose WITH and first term have been read.
func (p *parser) queryAfter(start int, with *ast.With, first ast.Body) *ast.Query {
	query := p.restOfQuery(first.Pos().Start, first)
	if with == nil {
		return query
	}
	if query.With != nil {
		query = &ast.Query{Body: query}
	}
	query.Span, query.With = p.from(start), with
	return query
}

func (p *parser) with() *ast.With {
	start := p.tok.Start
	if !p.accept("WITH") {
		return nil
	}
	with := &ast.With{Recursive: p.isName(p.peek()) && p.accept("RECURSIVE")}
	with.Tables = list(p, func() ast.CTE {
		cte := ast.CTE{Name: p.ident()}
		if p.at("(") {
			cte.Columns = bracketed(p, p.anyIdent)
		}
		p.expect("AS", "(")
		cte.Query = p.query()
		p.expect(")")
		cte.Span = p.from(cte.Name.Start)
		return cte
	})
	with.Span = p.from(start)
	return with
}

// term reads one input of a set operation.
func (p *parser) term() ast.Body {
	switch start := p.tok.Start; {
	case p.accept("("):
		query := p.query()
		p.expect(")")
		query.Span = p.from(start)
		return query
	case p.at("VALUES"):
		return p.values()
	case p.accept("FROM"):
		return p.selectFrom(start, p.tables())
	}
	return p.selectFrom(p.tok.Start, nil)
}

// restOfQuery reads any set operations after the first term, from left to right, and the closing
// clauses. ORDER BY or LIMIT after the last term covers them all; after another, only that term.
func (p *parser) restOfQuery(start int, term ast.Body) *ast.Query {
	var chain *ast.SetOp
	for {
		query := &ast.Query{Body: term}
		closed := p.closingClauses(query)
		query.Span = p.from(term.Pos().Start)
		op, all := p.setOperator()
		if op != "" && closed {
			term = query
		}
		if chain != nil {
			chain.Inputs, chain.End = append(chain.Inputs, term), term.Pos().End
			term = chain
		}
		if op == "" {
			if inner, ok := term.(*ast.Query); ok && !closed {
				return inner
			}
			query.Span, query.Body = p.from(start), term
			return query
		}
		if chain == nil || chain.Op != op || chain.All != all {
			p.wrap()
			chain = &ast.SetOp{Span: p.from(start), Op: op, All: all, Inputs: []ast.Body{term}}
		}
		term = p.term()
	}
}

func (p *parser) setOperator() (op string, all bool) {
	switch op = p.acceptAny("UNION", "INTERSECT", "EXCEPT", "MINUS"); op {
	case "":
		return "", false
	case "MINUS":
		op = "EXCEPT"
	}
	return op, p.acceptAny("ALL", "DISTINCT") == "ALL"
}

// closingClauses reads ORDER BY, LIMIT and their kin, and reports whether there were any.
func (p *parser) closingClauses(query *ast.Query) bool {
	start := p.tok.Start
	if p.accept("ORDER") {
		p.expect("BY")
		query.OrderBy = list(p, p.orderItem)
	}
	if p.accept("DISTRIBUTE", "BY") {
		query.DistributeBy = p.exprs()
	}
	if p.accept("CLUSTER", "BY") || p.accept("SORT", "BY") {
		query.SortBy = list(p, p.orderItem)
	}
	if p.accept("ZORDER", "BY") {
		query.DistributeBy = append(query.DistributeBy, p.exprs()...)
	}
	if limitStart := p.tok.Start; p.accept("LIMIT") {
		limit := &ast.Limit{Count: p.integer()}
		if p.accept(",") {
			limit.Offset, limit.Count = limit.Count, p.integer()
		} else if p.accept("OFFSET") {
			limit.Offset = p.integer()
		}
		limit.Span, query.Limit = p.from(limitStart), limit
	}
	return p.tok.Start != start
}

func (p *parser) orderItem() ast.OrderItem {
	start := p.tok.Start
	item := ast.OrderItem{Expr: p.expr(), Descending: p.acceptAny("ASC", "DESC") == "DESC"}
	if p.accept("NULLS") {
		item.Nulls = p.expectAny("FIRST", "LAST")
	}
	item.Span = p.from(start)
	return item
}

func (p *parser) values() *ast.Values {
	start := p.next().Start
	rows := [][]ast.Expr{bracketed(p, p.expr)}
	for p.accept(",") {
		rows = append(rows, bracketed(p, p.expr))
	}
	return &ast.Values{Span: p.from(start), Rows: rows}
}

// selectFrom reads a SELECT. If its FROM came first, that is source.
func (p *parser) selectFrom(start int, source ast.Table) *ast.Select {
	defer p.leave(p.enter())
	s := &ast.Select{}
	filtered := source != nil && p.filters(s) // FROM t WHERE … SELECT …
	p.expect("SELECT")
	s.MapJoin = strings.Contains(strings.ToUpper(p.src[p.last.End:p.tok.Start]), "MAPJOIN")
	s.Distinct, s.Items = p.quantifier(), list(p, p.selectItem)
	p.transform(s)
	if source != nil {
		s.From = p.lateralViews(source)
	} else if p.accept("FROM") {
		s.From = p.tables()
	}
	if !filtered {
		p.filters(s)
	}
	if p.accept("WINDOW") {
		s.Windows = list(p, func() ast.NamedWindow {
			name := p.ident()
			p.expect("AS")
			window := p.window()
			return ast.NamedWindow{Span: p.from(name.Start), Name: name, Window: window}
		})
	}
	s.Qualify = p.exprAfter("QUALIFY")
	s.Span = p.from(start)
	return s
}

// filters reads WHERE, GROUP BY and HAVING, and reports whether there were any.
func (p *parser) filters(s *ast.Select) bool {
	start := p.tok.Start
	if s.Where = p.exprAfter("WHERE"); p.at("GROUP") {
		s.GroupBy = p.groupBy()
	}
	s.Having = p.exprAfter("HAVING")
	return p.tok.Start != start
}

func (p *parser) selectItem() ast.SelectItem {
	start := p.tok.Start
	var item ast.SelectItem
	if p.at("*") {
		item.Expr = p.star(start, nil)
	} else {
		item.Expr = p.expr()
	}
	_, star := item.Expr.(*ast.Star)
	switch {
	case star, p.at("ROW", "FORMAT"):
	case p.at("AS", "("):
		p.next()
		item.Aliases = bracketed(p, p.anyIdent)
	default:
		item.Alias = p.alias()
	}
	item.Span = p.from(start)
	return item
}

// transform reads USING 'command' …, if that shows the select list's one call to have been
// SELECT TRANSFORM rather than the function of that name.
func (p *parser) transform(s *ast.Select) {
	call, ok := s.Items[0].Expr.(*ast.Call)
	if !ok || len(s.Items) > 1 || call.Name.Name != "transform" || !p.at("USING") && !p.at("ROW", "FORMAT") {
		return
	}
	s.Items = nil
	for _, arg := range call.Args {
		s.Items = append(s.Items, ast.SelectItem{Span: arg.Pos(), Expr: arg})
	}
	t := &ast.Transform{InputFormat: p.rowFormat()}
	p.expect("USING")
	t.Command = p.text()
	if p.accept("RESOURCES") {
		t.Resources = p.resourceNames()
	}
	column := func() ast.ColumnDef {
		c := ast.ColumnDef{Name: p.ident()}
		if p.isName(p.tok) && !p.continuesStatement() && !p.at("ROW", "FORMAT") {
			c.Type = p.dataType()
		}
		c.Span = p.from(c.Name.Start)
		return c
	}
	if p.at("AS", "(") {
		p.next()
		t.Columns = bracketed(p, column)
	} else if p.accept("AS") {
		t.Columns = list(p, column)
	}
	t.OutputFormat = p.rowFormat()
	t.Span, s.Transform = p.from(call.Start), t
}

func (p *parser) groupBy() *ast.GroupBy {
	start := p.tok.Start
	p.expect("GROUP", "BY")
	group := &ast.GroupBy{Items: list(p, p.groupItem)}
	keys := func() (lists [][]ast.Expr) {
		for _, item := range group.Items {
			if item.Kind != ast.GroupKey {
				p.fail(item.Span, "only plain keys can come before GROUPING SETS, WITH ROLLUP or WITH CUBE")
			}
			lists = append(lists, item.Lists...)
		}
		return lists
	}
	switch {
	case p.at("GROUPING", "SETS"):
		for _, key := range keys() {
			group.Declared = append(group.Declared, key...)
		}
		group.Items = []ast.GroupItem{p.groupItem()}
	case p.accept("WITH", "ROLLUP"):
		group.Items = []ast.GroupItem{{Span: p.from(start), Kind: ast.Rollup, Lists: keys()}}
	case p.accept("WITH", "CUBE"):
		group.Items = []ast.GroupItem{{Span: p.from(start), Kind: ast.Cube, Lists: keys()}}
	}
	group.Span = p.from(start)
	return group
}

func (p *parser) groupItem() ast.GroupItem {
	defer p.leave(p.enter())
	start := p.tok.Start
	keys := func() []ast.Expr {
		if p.accept("(", ")") {
			return nil
		}
		return untuple(p.expr())
	}
	var item ast.GroupItem
	switch {
	case p.accept("GROUPING", "SETS"):
		item = ast.GroupItem{Kind: ast.GroupingSets, Items: bracketed(p, p.groupItem)}
	case p.at("ROLLUP", "("):
		p.next()
		item = ast.GroupItem{Kind: ast.Rollup, Lists: bracketed(p, keys)}
	case p.at("CUBE", "("):
		p.next()
		item = ast.GroupItem{Kind: ast.Cube, Lists: bracketed(p, keys)}
	default:
		item = ast.GroupItem{Kind: ast.GroupKey, Lists: [][]ast.Expr{keys()}}
	}
	item.Span = p.from(start)
	return item
}
