package parser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
)

// maxName is MaxCompute's limit on a name, in bytes.
const maxName = 128

// reserved reports whether a word needs backticks to be a name.
func reserved(key string) bool {
	switch key {
	case "AND", "AS", "BETWEEN", "CASE", "DISTINCT", "ELSE", "FALSE", "FROM", "GROUP", "HAVING", "IN", "INSERT", "IS",
		"JOIN", "LIKE", "NOT", "NULL", "ON", "OR", "ORDER", "SELECT", "THEN", "TRUE", "UNION", "WHEN", "WHERE":
		return true
	}
	return false
}

// continuesStatement reports whether the next word, though it could be a name, begins a clause.
func (p *parser) continuesStatement() bool {
	switch p.tok.key {
	case "ALTER", "CREATE", "CROSS", "DROP", "EXCEPT", "FULL", "INNER", "INTERSECT", "LATERAL", "LEFT", "LIMIT", "MINUS",
		"NATURAL", "RIGHT", "SET", "TABLESAMPLE", "USING", "WITH":
		return true
	case "CLUSTER", "DISTRIBUTE", "SORT", "ZORDER":
		return p.peek().key == "BY"
	case "QUALIFY":
		next := p.peek()
		return next.kind != tokenEnd && !slices.Contains([]string{",", ")", ";", "FROM", "WHERE", "ON", "JOIN"}, next.key)
	case "SEMI", "ANTI":
		return p.peek().key == "JOIN"
	case "PIVOT", "UNPIVOT":
		next := p.peek().key
		return next == "(" || next == "INCLUDE" || next == "EXCLUDE"
	case "WINDOW":
		return p.after(p.peek()).key == "AS"
	case "FOR":
		return p.isName(p.peek()) || p.peek().key == "("
	}
	return false
}

func (p *parser) isName(t token) bool {
	return t.kind == tokenQuoted || t.kind == tokenWord && !reserved(t.key) || t.kind == tokenParameter && p.unfilled
}

func (p *parser) ident() ast.Ident {
	if reserved(p.tok.key) {
		p.expected("a name (a keyword used as one needs backticks)")
	}
	return p.anyIdent()
}

// anyIdent reads a name where no keyword could stand, so that even a reserved word will do.
func (p *parser) anyIdent() ast.Ident {
	t := p.tok
	suffixed := t.kind == tokenNumber && wordSize(t.text) == len(t.text) && !isDigit(t.text[len(t.text)-1]) // 7d
	if !p.isName(t) && t.kind != tokenWord && !suffixed {
		p.expected("a name")
	}
	if len(t.text) > maxName && t.kind == tokenWord {
		p.fail(t.Span, "a name cannot be longer than %d bytes", maxName)
	}
	return identOf(p.next())
}

func identOf(t token) ast.Ident {
	name := ast.Ident{Span: t.Span, Name: strings.ToLower(t.text)}
	if t.kind == tokenQuoted {
		name.Quoted = t.text
	}
	return name
}

func (p *parser) variable() ast.Ident {
	if p.tok.kind != tokenVariable {
		p.expected("a variable, such as @x")
	}
	return identOf(p.next())
}

// alias reads [AS] name, if it is there.
func (p *parser) alias() ast.Ident {
	if p.accept("AS") {
		if p.tok.kind == tokenString {
			p.expected("a name (quote it with backticks)")
		}
		return p.ident()
	}
	if p.isName(p.tok) && !p.continuesStatement() {
		return p.ident()
	}
	return ast.Ident{}
}

// name reads t, project.t or project.schema.t. Backticks may stand around the whole.
func (p *parser) name() ast.Name {
	start := p.tok.Start
	parts := []string{p.ident().Name}
	if p.last.kind == tokenQuoted {
		parts = strings.Split(parts[0], ".")
	}
	for p.acceptAny(".", ":") != "" {
		parts = append(parts, p.anyIdent().Name)
	}
	name := ast.Name{Span: p.from(start), Name: parts[len(parts)-1]}
	if len(parts) > 1 {
		name.Project = parts[0]
	}
	if len(parts) > 2 {
		name.Schema = parts[1]
	}
	if len(parts) > 3 || name.String() != strings.Join(parts, ".") || name.Name == "" {
		p.fail(name.Span, "expected a name of the form t, project.t or project.schema.t")
	}
	return name
}

// text reads a string, joining the literals that stand side by side.
func (p *parser) text() string {
	if p.tok.kind != tokenString {
		p.expected("a string in quotes")
	}
	var text strings.Builder
	for p.tok.kind == tokenString {
		text.WriteString(p.next().text)
	}
	return text.String()
}

// integer reads a whole number that is not negative.
func (p *parser) integer() int64 {
	if p.tok.kind == tokenParameter && p.unfilled {
		p.next()
		return 1
	}
	n, err := strconv.ParseInt(strings.TrimRight(p.tok.text, "Ll"), 10, 64)
	if p.tok.kind != tokenNumber || err != nil {
		p.expected("a whole number")
	}
	p.next()
	return n
}

// integerIn reads a whole number from least to most.
func (p *parser) integerIn(what string, least, most int) int {
	n := p.integer()
	if n < int64(least) || n > int64(most) {
		p.fail(p.last.Span, "%s must be from %d to %d", what, least, most)
	}
	return int(n)
}
