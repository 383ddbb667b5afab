package parser

import (
	"fmt"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/suggest"
)

// syntaxError carries an error from where it is found to try.
type syntaxError struct{ err *diag.Error }

func (p *parser) try(parse func()) (err *diag.Error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case syntaxError:
			err = recovered.err.Locate(p.src)
		default:
			panic(recovered)
		}
	}()
	parse()
	return nil
}

func (p *parser) fail(span diag.Span, format string, args ...any) {
	panic(syntaxError{diag.Errorf(diag.Parse, format, args...).At(span)})
}

// unsupported refuses by name something that MaxCompute has.
func (p *parser) unsupported(what string) {
	panic(syntaxError{diag.Errorf(diag.Semantic, "%s is not supported", what).At(p.tok.Span)})
}

// unexpected rejects the next token. It gives the hint unless it sees a likelier slip.
func (p *parser) unexpected(hint string) {
	t := p.tok
	err := diag.Errorf(diag.Parse, "invalid token '%s'", excerpt(p.src[t.Start:t.End])).At(t.Span)
	switch {
	case t.kind == tokenInvalid:
		p.fail(t.Span, "%s", t.text)
	case t.kind == tokenParameter && !p.unfilled:
		p.fail(t.Span, "%s holds a parameter that was not filled", excerpt(t.text))
	case t.kind == tokenEnd:
		err = diag.Errorf(diag.Parse, "the text ends too soon").At(p.last.Span)
	}
	if err.Hint = p.slip(); err.Hint == "" {
		err.Hint = hint
	}
	panic(syntaxError{err})
}

func (p *parser) expected(what string) { p.unexpected("expected " + what) }

func (p *parser) expectedOneOf(keys []string) {
	spelt := make([]string, len(keys))
	for i, key := range keys {
		if spelt[i] = key; wordSize(key) == 0 {
			spelt[i] = "'" + key + "'"
		}
	}
	if last := len(spelt) - 1; last > 0 {
		p.expected(strings.Join(spelt[:last], ", ") + " or " + spelt[last])
	}
	p.expected(spelt[0])
}

// slip recognises common mistakes, and habits from other dialects, at the next token.
func (p *parser) slip() string {
	switch key := p.tok.key; {
	case p.last.key == "," && (key == "FROM" || key == ")" || key == ";"):
		return "remove the comma before it"
	case key == "::":
		return "write CAST(value AS type)"
	case key == "ILIKE" || p.last.key == "ILIKE":
		return "there is no ILIKE: write TOLOWER(text) LIKE pattern"
	case key == "->" || p.last.key == "->" && key == ">":
		return "read JSON with GET_JSON_OBJECT(text, path)"
	case (key == "<" || key == ">") && key == p.last.key:
		return "shift bits with SHIFTLEFT or SHIFTRIGHT"
	case key == "#" || key == "/" && (p.last.key == "/" || p.peek().key == "/"):
		return "a comment begins with --"
	case strings.ContainsAny(key, "‘’“”"):
		return "put text in straight quotes"
	}
	return ""
}

// notEnded rejects what follows a complete statement.
func (p *parser) notEnded() {
	if startsStatement(p.tok.key) && !p.at("DESC") {
		p.unexpected("is a semicolon missing before it?")
	}
	// A misspelt keyword may have been read as an alias.
	clauses := strings.Fields("FROM WHERE GROUP HAVING ORDER LIMIT UNION JOIN PARTITIONED LIFECYCLE COMMENT")
	for _, t := range []token{p.tok, p.last} {
		if t.kind != tokenWord || reserved(t.key) || len(t.key) > maxName {
			continue
		}
		if meant := suggest.Nearest(t.key, clauses); meant != "" && meant != t.key {
			p.unexpected(fmt.Sprintf("did you mean %s for %s?", meant, t.text))
		}
	}
	p.expected("the end of the statement")
}

// excerpt shortens text to fit in a message.
func excerpt(text string) string {
	short := fmt.Sprintf("%.40s", text[:lineSize(text)])
	if len(short) < len(text) {
		short += "…"
	}
	return short
}
