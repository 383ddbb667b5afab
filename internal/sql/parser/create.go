package parser

import (
	"math"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
)

func (p *parser) create() ast.Statement {
	start := p.next().Start
	replace := p.accept("OR", "REPLACE")
	if what := p.unsupportedObject(); what != "" {
		return p.skipUnsupported(start, "CREATE "+what)
	}
	temporary := p.accept("TEMPORARY")
	if p.accept("SQL", "FUNCTION") {
		return p.sqlFunction(start, &ast.CreateSQLFunction{OrReplace: replace, Temporary: temporary})
	}
	if volatile := p.accept("VOLATILE"); volatile || temporary || p.at("FUNCTION") {
		p.expect("FUNCTION")
		return p.function(start, &ast.CreateFunction{OrReplace: replace, Temporary: temporary, Volatile: volatile})
	}
	if p.accept("EXTERNAL", "TABLE") {
		return p.createTable(start, &ast.CreateTable{OrReplace: replace, External: true})
	}
	switch p.expectAny("TABLE", "VIEW", "PROJECT", "FUNCTION") {
	case "TABLE":
		return p.createTable(start, &ast.CreateTable{OrReplace: replace})
	case "VIEW":
		return p.createView(start, &ast.CreateView{OrReplace: replace})
	}
	s := &ast.CreateProject{IfNotExists: p.ifNotExists(), Name: p.ident(), Comment: p.comment()}
	s.Span = p.from(start)
	return s
}

// unsupportedObject names the kind of thing that comes next, if it is one that Windrow lacks.
func (p *parser) unsupportedObject() string {
	switch key := p.tok.key; key {
	case "SCHEMA", "DATABASE", "ROLE", "USER", "PACKAGE", "INDEX", "OFFLINEMODEL":
		return key
	case "MATERIALIZED", "TEMPORARY", "SNAPSHOT", "OBJECT":
		if next := p.peek().key; next == "VIEW" || next == "TABLE" {
			return key + " " + next
		}
	}
	return ""
}

func (p *parser) ifNotExists() bool {
	if !p.accept("IF") {
		return false
	}
	p.expect("NOT", "EXISTS")
	return true
}

func (p *parser) ifExists() bool {
	if !p.accept("IF") {
		return false
	}
	p.expect("EXISTS")
	return true
}

func (p *parser) comment() string {
	if !p.accept("COMMENT") {
		return ""
	}
	return p.text()
}

func (p *parser) createTable(start int, s *ast.CreateTable) ast.Statement {
	s.IfNotExists, s.Name = p.ifNotExists(), p.name()
	if p.accept("(") {
		for p.tableElement(s); p.expectAny(",", ")") == ","; {
			p.tableElement(s)
		}
	}
	for seen := map[string]bool{}; ; {
		keyword := p.tok
		if !p.tableClause(s) {
			break
		}
		if seen[keyword.key] && keyword.key != "WITH" {
			p.fail(keyword.Span, "%s is given twice", keyword.key)
		}
		seen[keyword.key] = true
	}
	if p.accept("AS") {
		s.As = p.query()
	}
	if s.Columns == nil && s.Like == nil && s.As == nil {
		p.expected("columns in parentheses, LIKE or AS")
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) tableElement(s *ast.CreateTable) {
	start := p.tok.Start
	var key []ast.Ident
	if p.accept("PRIMARY", "KEY") {
		key = bracketed(p, p.anyIdent)
	} else {
		column := p.columnDef()
		if p.accept("PRIMARY", "KEY") {
			key = []ast.Ident{column.Name}
			p.columnOptions(&column)
		}
		s.Columns = append(s.Columns, column)
	}
	if key != nil && s.PrimaryKey != nil {
		p.fail(p.from(start), "a table has only one primary key; write PRIMARY KEY (a, b) for one of two columns")
	}
	s.PrimaryKey = append(s.PrimaryKey, key...)
}

func (p *parser) columnDef() ast.ColumnDef {
	column := ast.ColumnDef{Name: p.anyIdent(), Type: p.dataType()}
	p.columnOptions(&column)
	return column
}

func (p *parser) columnOptions(column *ast.ColumnDef) {
	for {
		switch {
		case p.accept("NOT", "NULL"):
			column.NotNull = true
		case p.accept("NULL"):
		case p.accept("DEFAULT"):
			start := p.tok.Start
			column.Default = p.expr()
			column.DefaultText = p.textFrom(start)
		case p.accept("COMMENT"):
			column.Comment = p.text()
		default:
			column.Span = p.from(column.Name.Start)
			return
		}
	}
}

// tableClause reads one of the clauses after the columns, which may come in any order.
func (p *parser) tableClause(s *ast.CreateTable) bool {
	switch {
	case p.accept("LIKE"):
		s.Like = new(p.name())
	case p.accept("COMMENT"):
		s.Comment = p.text()
	case p.accept("PARTITIONED"):
		p.expect("BY")
		s.PartitionedBy = bracketed(p, p.columnDef)
	case p.at("AUTO", "PARTITIONED"):
		p.unsupported("AUTO PARTITIONED BY")
	case p.at("CLUSTERED"), p.at("RANGE", "CLUSTERED"):
		s.ClusteredBy = p.clustering()
	case p.at("ROW", "FORMAT"):
		s.RowFormat = append(s.RowFormat, p.rowFormat()...)
	case p.accept("WITH", "SERDEPROPERTIES"):
		s.RowFormat = append(s.RowFormat, p.properties()...)
	case p.accept("STORED"):
		s.StoredAs = p.storage()
	case p.accept("LOCATION"):
		s.Location = p.text()
	case p.at("USING"):
		p.unsupported("a table read by the user's own code")
	case p.accept("TBLPROPERTIES"):
		s.Properties = p.properties()
	case p.accept("LIFECYCLE"):
		s.Lifecycle = p.lifecycle()
	default:
		return false
	}
	return true
}

func (p *parser) lifecycle() int { return p.integerIn("the lifecycle, in days,", 1, math.MaxInt32) }

func (p *parser) clustering() []ast.Ident {
	p.accept("RANGE")
	p.expect("CLUSTERED", "BY")
	columns := bracketed(p, p.anyIdent)
	if p.accept("SORTED", "BY") {
		columns = append(columns, bracketed(p, func() ast.Ident {
			name := p.anyIdent()
			p.acceptAny("ASC", "DESC")
			return name
		})...)
	}
	if p.accept("INTO") {
		p.integer()
		p.expect("BUCKETS")
	}
	return columns
}

func (p *parser) storage() string {
	if p.expectAny("AS", "BY") == "BY" {
		return p.text()
	}
	if !p.accept("INPUTFORMAT") {
		return p.ident().Name
	}
	class := p.text()
	p.expect("OUTPUTFORMAT")
	p.text()
	return class
}

func (p *parser) properties() []ast.Property {
	return bracketed(p, func() ast.Property {
		start := p.tok.Start
		key := p.text()
		p.expect("=")
		value := p.text()
		return ast.Property{Span: p.from(start), Key: key, Value: value}
	})
}

// rowFormat reads ROW FORMAT, if it is there, as the properties that Hive would store for it.
func (p *parser) rowFormat() (format []ast.Property) {
	if !p.accept("ROW", "FORMAT") {
		return nil
	}
	part := func(words, key string) {
		if start := p.tok.Start; p.accept(strings.Fields(words)...) {
			value := p.text()
			format = append(format, ast.Property{Span: p.from(start), Key: key, Value: value})
		}
	}
	if part("SERDE", "serialization.lib"); format != nil {
		return format
	}
	p.expect("DELIMITED")
	part("FIELDS TERMINATED BY", "field.delim")
	part("ESCAPED BY", "escape.delim")
	part("COLLECTION ITEMS TERMINATED BY", "collection.delim")
	part("MAP KEYS TERMINATED BY", "mapkey.delim")
	part("LINES TERMINATED BY", "line.delim")
	part("NULL DEFINED AS", "serialization.null.format")
	return format
}

func (p *parser) createView(start int, s *ast.CreateView) ast.Statement {
	s.IfNotExists, s.Name = p.ifNotExists(), p.name()
	if signature := p.tok.Start; p.at("(") && p.peek().kind == tokenVariable {
		s.Parameters, s.Body.Returns = p.signature()
		s.Signature = p.textFrom(signature)
	} else if p.at("(") {
		s.Columns = bracketed(p, func() ast.ColumnDef {
			column := ast.ColumnDef{Name: p.anyIdent(), Comment: p.comment()}
			column.Span = p.from(column.Name.Start)
			return column
		})
	}
	s.Comment = p.comment()
	p.expect("AS")
	if bodyStart := p.tok.Start; s.Parameters != nil {
		p.routine(&s.Body)
	} else {
		query := p.query()
		s.Body = ast.Routine{Span: query.Span, Result: &ast.Subquery{Span: query.Span, Query: query}, Text: p.textFrom(bodyStart)}
	}
	s.Span = p.from(start)
	return s
}
