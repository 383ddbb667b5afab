package parser

import (
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
)

func (p *parser) variableStatement() ast.Statement {
	if p.peek().key == ":=" || p.peek().kind != tokenWord {
		return p.assignment()
	}
	variable := p.parameter()
	return &ast.Declare{Span: variable.Span, Variable: variable}
}

func (p *parser) assignment() *ast.Assign {
	name := p.variable()
	p.expect(":=")
	p.accept("CACHE", "ON")
	value := p.exprOrQuery()
	return &ast.Assign{Span: p.from(name.Start), Name: name, Value: value}
}

func (p *parser) ifStatement() ast.Statement {
	defer p.leave(p.enter())
	start := p.tok.Start
	p.expect("IF", "(")
	s := &ast.If{Condition: p.exprOrQuery()}
	p.expect(")")
	if s.Then = p.branch(); p.accept("ELSE") {
		s.Else = p.branch()
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) branch() []ast.Statement {
	if !p.accept("BEGIN") {
		return []ast.Statement{p.terminated()}
	}
	statements := p.statements("END")
	p.expect("END")
	p.accept(";")
	return statements
}

func (p *parser) parameter() ast.Parameter {
	parameter := ast.Parameter{Name: p.variable()}
	switch {
	case p.accept("ANY"):
	case p.accept("TABLE"):
		parameter.Table = true
		parameter.Columns = bracketed(p, func() ast.ColumnDef {
			if p.at("*") {
				p.unsupported("a table parameter with any number of columns")
			}
			if p.peek().key != "ANY" {
				return p.columnDef()
			}
			name := p.anyIdent()
			p.next()
			return ast.ColumnDef{Span: p.from(name.Start), Name: name}
		})
	case p.accept("FUNCTION"):
		parameter.Function, parameter.Arguments = true, bracketedOrNone(p, p.dataType)
		p.expect("RETURNS")
		parameter.Type = p.dataType()
	default:
		parameter.Type = p.dataType()
	}
	p.comment()
	parameter.Span = p.from(parameter.Name.Start)
	return parameter
}

// signature reads the parameters of a view or a function, and any RETURNS.
func (p *parser) signature() (parameters []ast.Parameter, returns *ast.Parameter) {
	if parameters = bracketedOrNone(p, p.parameter); p.accept("RETURNS") {
		returns = new(p.parameter())
	}
	return parameters, returns
}

// routine reads the body that follows AS.
func (p *parser) routine(r *ast.Routine) {
	start := p.tok.Start
	if p.accept("BEGIN") {
		for r.Steps == nil || !p.accept("END") {
			r.Steps = append(r.Steps, p.assignment())
			p.expect(";")
		}
		result := r.Steps[len(r.Steps)-1].Name
		if r.Returns != nil {
			result = r.Returns.Name
		}
		r.Result = &ast.Variable{Span: result.Span, Name: result.Name}
	} else {
		r.Result = p.exprOrQuery()
	}
	r.Span, r.Text = p.from(start), p.textFrom(start)
}

func (p *parser) sqlFunction(start int, s *ast.CreateSQLFunction) ast.Statement {
	s.Name = p.name()
	s.Parameters, s.Body.Returns = p.signature()
	p.expect("AS")
	p.routine(&s.Body)
	s.Span, s.Text = p.from(start), p.textFrom(start)
	return s
}

func (p *parser) function(start int, s *ast.CreateFunction) ast.Statement {
	s.IfNotExists, s.Name = p.ifNotExists(), p.name()
	p.expect("AS")
	if p.tok.kind == tokenString {
		s.Class = p.text()
	} else {
		s.Class = p.bareWord("the name of a class", "")
	}
	p.expect("USING")
	if p.tok.kind == tokenCode {
		s.Code = p.code()
	} else {
		s.Resources = p.resourceNames()
	}
	if p.accept("-", "F") {
		s.OrReplace = true
	}
	s.Span, s.Text = p.from(start), p.textFrom(start)
	return s
}

func (p *parser) code() *ast.Code {
	block := p.tok
	p.skipTo(block.Start + len(codeStart))
	code := &ast.Code{Span: block.Span, Properties: p.properties()}
	end := block.End - len(codeEnd)
	if p.last.End > end {
		p.fail(block.Span, "this #CODE block ends inside its properties")
	}
	code.Source = strings.TrimPrefix(strings.TrimLeft(unixLines(p.src[p.last.End:end]), " \t"), "\n")
	p.skipTo(block.End)
	return code
}

// resourceNames reads 'a.py,b.txt' or 'a.py', 'b.txt'.
func (p *parser) resourceNames() (names []string) {
	for _, text := range list(p, p.path) {
		for name := range strings.SplitSeq(text, ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// path reads the name of a file or a resource, which needs no quotes.
func (p *parser) path() string {
	if p.tok.kind == tokenString || p.tok.kind == tokenQuoted {
		return p.next().text
	}
	return p.bareWord("the name of a file", "")
}

func (p *parser) resourceName() ast.Name {
	start := p.tok.Start
	name := p.path()
	return ast.Name{Span: p.from(start), Name: name}
}

func (p *parser) addResource() ast.Statement {
	start := p.next().Start
	if p.at("USER") || p.at("STATISTIC") || p.at("FUNCTION") || p.at("RESOURCE") {
		return p.skipUnsupported(start, "ADD "+p.tok.key)
	}
	s := &ast.AddResource{Kind: p.expectAny("PY", "FILE", "ARCHIVE", "JAR", "TABLE")}
	if s.Kind == "TABLE" {
		s.Source, s.Partition = p.name().String(), p.optionalPartition()
	} else {
		s.Source = p.path()
	}
	if p.accept("AS") {
		s.Alias = p.path()
	}
	s.Comment, s.Force = p.comment(), p.accept("-", "F")
	s.Span = p.from(start)
	return s
}
