// Package parser reads MaxCompute SQL into a syntax tree, and fills a script's ${parameters}.
//
// It is a recursive-descent parser that never backtracks, so its time is linear in the text. A
// syntax error unwinds by a panic of one private type, and leaves the package as a located *diag.Error.
package parser

import (
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
)

const (
	// MaxSize is the size of the largest script, in bytes. MaxCompute's own limit is 2 MB.
	MaxSize = 16 << 20
	// MaxDepth bounds the height of a tree. Lists, and chains of AND, OR or one set operator, are flat.
	MaxDepth = 1000
	// MaxErrors is where Survey gives up on a file, which by then is hardly SQL.
	MaxErrors = 50
)

// Parse reads a script whose parameters have been filled.
func Parse(text string) ([]ast.Statement, error) {
	return parseAll(text, func(p *parser) []ast.Statement { return p.statements("") })
}

// Query reads one query, such as a view's.
func Query(text string) (*ast.Query, error) { return parseAll(text, (*parser).query) }

// Expr reads one expression, such as a column's default.
func Expr(text string) (ast.Expr, error) { return parseAll(text, (*parser).expr) }

// Survey reads as much as it can of a script whose parameters are unfilled: a ${name} may stand for
// a name, a part of one or a value, and after an error reading goes on at the next statement.
func Survey(text string) (statements []ast.Statement, errs []*diag.Error) {
	if err := checkSize(text); err != nil {
		return nil, []*diag.Error{err}
	}
	p := &parser{src: text, tok: scan(text, 0), unfilled: true}
	for p.tok.kind != tokenEnd && len(errs) < MaxErrors {
		if p.accept(";") {
			continue
		}
		err := p.try(func() { statements = append(statements, p.terminated()) })
		if err == nil {
			continue
		}
		errs = append(errs, err)
		p.depth, p.deepest = 0, 0
		for p.tok.kind != tokenEnd && !p.at(";") {
			p.next()
		}
	}
	return statements, errs
}

func parseAll[T any](text string, parse func(*parser) T) (T, error) {
	var result, none T
	if err := checkSize(text); err != nil {
		return none, err
	}
	p := &parser{src: text, tok: scan(text, 0)}
	err := p.try(func() {
		if result = parse(p); p.tok.kind != tokenEnd {
			p.unexpected("")
		}
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

func checkSize(text string) *diag.Error {
	if len(text) > MaxSize {
		return diag.Errorf(diag.Parse, "the script is larger than the limit of %d MB", MaxSize>>20)
	}
	return nil
}

type parser struct {
	src       string
	tok, last token // the next token, and the one before it
	unfilled  bool  // parameters are allowed

	depth   int // of the node being read
	deepest int // of any node under it
}

func (p *parser) next() token {
	p.last, p.tok = p.tok, p.peek()
	return p.last
}

func (p *parser) peek() token { return p.after(p.tok) }

func (p *parser) after(t token) token { return scan(p.src, t.End) }

// skipTo goes on at pos, after text that was read without tokens.
func (p *parser) skipTo(pos int) {
	p.last, p.tok = token{Span: diag.Span{Start: pos, End: pos}}, scan(p.src, pos)
}

// at reports whether the next tokens are these keywords or symbols.
func (p *parser) at(keys ...string) bool {
	t := p.tok
	for i, key := range keys {
		if i > 0 {
			t = p.after(t)
		}
		if t.key != key {
			return false
		}
	}
	return true
}

// accept reads the keywords or symbols if they all come next.
func (p *parser) accept(keys ...string) bool {
	if !p.at(keys...) {
		return false
	}
	for range keys {
		p.next()
	}
	return true
}

// acceptAny reads and returns whichever of the keys comes next, or returns "".
func (p *parser) acceptAny(keys ...string) string {
	for _, key := range keys {
		if p.accept(key) {
			return key
		}
	}
	return ""
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		p.expectAny(key)
	}
}

func (p *parser) expectAny(keys ...string) string {
	key := p.acceptAny(keys...)
	if key == "" {
		p.expectedOneOf(keys)
	}
	return key
}

// from returns the span from start to the end of the last token read.
func (p *parser) from(start int) diag.Span { return diag.Span{Start: start, End: p.last.End} }

func (p *parser) textFrom(start int) string { return p.src[start:p.last.End] }

func (p *parser) onNewLine() bool { return strings.ContainsAny(p.src[p.last.End:p.tok.Start], "\r\n") }

// enter goes one level down the tree: defer p.leave(p.enter()).
func (p *parser) enter() (outer int) {
	outer, p.deepest = p.deepest, p.depth
	p.depth++
	p.wrap()
	return outer
}

func (p *parser) leave(outer int) {
	p.depth--
	p.deepest = max(p.deepest, outer)
}

// wrap notes that what this level has read so far goes under a new node, as a+b does in a+b+c.
func (p *parser) wrap() {
	if p.deepest++; p.deepest > MaxDepth {
		p.fail(p.tok.Span, "the statement is nested more than %d levels deep", MaxDepth)
	}
}

// list reads items with commas between.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// bracketed reads a list in parentheses.
func bracketed[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expectAny(")", ",") // a comma is no longer possible, but it belongs in the message
	return items
}

// bracketedOrNone also reads empty parentheses.
func bracketedOrNone[T any](p *parser, item func() T) []T {
	if p.accept("(", ")") {
		return nil
	}
	return bracketed(p, item)
}

// oneOrBracketed reads one item, or a list in parentheses.
func oneOrBracketed[T any](p *parser, item func() T) []T {
	if p.at("(") {
		return bracketed(p, item)
	}
	return []T{item()}
}
