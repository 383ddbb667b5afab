package parser

import "github.com/windrow-project/windrow/internal/sql/ast"

func (p *parser) drop() ast.Statement {
	start := p.next().Start
	if what := p.unsupportedObject(); what != "" {
		return p.skipUnsupported(start, "DROP "+what)
	}
	p.acceptAny("TEMPORARY", "SQL")
	s := &ast.Drop{What: p.expectAny("TABLE", "VIEW", "FUNCTION", "RESOURCE", "PROJECT"), IfExists: p.ifExists()}
	if s.What == "RESOURCE" {
		s.Name = p.resourceName()
	} else {
		s.Name = p.name()
	}
	p.accept("PURGE")
	s.Span = p.from(start)
	return s
}

func (p *parser) truncate() ast.Statement {
	start := p.next().Start
	p.accept("TABLE")
	s := &ast.Truncate{Table: p.name()}
	if p.at("PARTITION") {
		s.Partitions = p.partitionConditions()
	}
	s.Span = p.from(start)
	return s
}

// partitionConditions reads PARTITION (a = 1, b < 2), PARTITION (…) ….
func (p *parser) partitionConditions() (conditions []ast.Expr) {
	for conditions == nil || p.accept(",") || p.at("PARTITION") {
		start := p.tok.Start
		p.expect("PARTITION")
		terms := bracketed(p, p.expr)
		if len(terms) > 1 {
			terms = []ast.Expr{&ast.Logical{Span: p.from(start), Op: "AND", Operands: terms}}
		}
		conditions = append(conditions, terms...)
	}
	return conditions
}

func (p *parser) alter() ast.Statement {
	start := p.next().Start
	if what := p.unsupportedObject(); what != "" {
		return p.skipUnsupported(start, "ALTER "+what)
	}
	s := &ast.Alter{View: p.expectAny("TABLE", "VIEW") == "VIEW", Table: p.name(), Partition: p.optionalPartition()}
	if s.View && p.at("AS") {
		return p.skipUnsupported(start, "ALTER VIEW … AS (write CREATE OR REPLACE VIEW)")
	}
	if p.at("CHANGEOWNER") || p.at("ARCHIVE") || p.at("MERGE", "PARTITION") || p.at("MERGE", "IF") || p.at("REPLACE") {
		return p.skipUnsupported(start, "ALTER TABLE … "+p.tok.key)
	}
	s.Action = p.alterAction()
	if touch, ok := s.Action.(*ast.Touch); ok && s.Partition == nil {
		s.Partition = p.optionalPartition()
		touch.End = p.last.End
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) alterAction() ast.AlterAction {
	start := p.tok.Start
	if p.relayout() {
		return &ast.Relayout{Span: p.from(start)}
	}
	switch verb := p.expectAny("ADD", "DROP", "RENAME", "CHANGE", "SET", "TOUCH", "ENABLE", "DISABLE", "ALTER"); verb {
	case "ADD":
		return p.add(start)
	case "DROP":
		if p.acceptAny("COLUMNS", "COLUMN") != "" {
			columns := maybeBracketed(p, p.anyIdent)
			return &ast.DropColumns{Span: p.from(start), Columns: columns}
		}
		action := &ast.DropPartitions{IfExists: p.ifExists(), Partitions: p.partitionConditions()}
		p.accept("PURGE")
		action.Span = p.from(start)
		return action
	case "RENAME":
		if p.accept("COLUMN") {
			column := p.anyIdent()
			p.expect("TO")
			to := p.anyIdent()
			return &ast.ChangeColumn{Span: p.from(start), Column: column, NewName: to}
		}
		p.expect("TO")
		if to := p.optionalPartition(); to != nil {
			return &ast.RenamePartition{Span: p.from(start), To: to}
		}
		to := p.name()
		return &ast.Rename{Span: p.from(start), To: to}
	case "CHANGE", "ALTER":
		return p.changeColumn(start)
	case "SET":
		return p.setAttribute(start)
	case "TOUCH":
		return &ast.Touch{Span: p.from(start)}
	default:
		p.expect("LIFECYCLE")
		return &ast.EnableLifecycle{Span: p.from(start), Enable: verb == "ENABLE"}
	}
}

func (p *parser) relayout() bool {
	switch {
	case p.accept("MERGE", "SMALLFILES"), p.accept("NOT", "CLUSTERED"), p.accept("RECOVER", "PARTITIONS"):
	case p.accept("COMPACT"):
		p.expectAny("MAJOR", "MINOR")
	case p.at("CLUSTERED"), p.at("RANGE", "CLUSTERED"):
		p.clustering()
	default:
		return false
	}
	return true
}

// maybeBracketed reads a list whose parentheses are optional.
func maybeBracketed[T any](p *parser, item func() T) []T {
	if p.at("(") {
		return bracketed(p, item)
	}
	return list(p, item)
}

func (p *parser) add(start int) ast.AlterAction {
	if p.acceptAny("COLUMNS", "COLUMN") != "" {
		action := &ast.AddColumns{IfNotExists: p.ifNotExists(), Columns: maybeBracketed(p, p.columnDef)}
		action.Span = p.from(start)
		return action
	}
	action := &ast.AddPartitions{IfNotExists: p.ifNotExists()}
	if !p.at("PARTITION") {
		p.expected("PARTITION or COLUMNS")
	}
	for p.at("PARTITION") || p.accept(",") {
		action.Partitions = append(action.Partitions, p.partition())
		if p.at("LOCATION") {
			p.unsupported("a partition with a LOCATION of its own")
		}
	}
	action.Span = p.from(start)
	return action
}

func (p *parser) changeColumn(start int) ast.AlterAction {
	p.accept("COLUMN")
	action := &ast.ChangeColumn{Column: p.anyIdent()}
	switch {
	case p.accept("RENAME", "TO"):
		action.NewName = p.anyIdent()
	case p.accept("NULL"):
		action.Nullable = true
	case p.at("COMMENT") && p.peek().kind == tokenString:
	default:
		action.NewName, action.Type = p.anyIdent(), new(p.dataType())
	}
	if p.accept("COMMENT") {
		action.Comment = new(p.text())
	}
	if p.at("AFTER") || p.at("FIRST") {
		p.unsupported("changing the order of columns")
	}
	action.Span = p.from(start)
	return action
}

func (p *parser) setAttribute(start int) ast.AlterAction {
	switch p.expectAny("LIFECYCLE", "COMMENT", "TBLPROPERTIES") {
	case "LIFECYCLE":
		days := p.lifecycle()
		return &ast.SetLifecycle{Span: p.from(start), Days: days}
	case "COMMENT":
		comment := p.text()
		return &ast.SetComment{Span: p.from(start), Comment: comment}
	}
	properties := p.properties()
	return &ast.SetProperties{Span: p.from(start), Properties: properties}
}
