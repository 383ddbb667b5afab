package bind

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// maxResultColumns stops SELECT *, * from doubling a query's width at each level.
const maxResultColumns = 20_000

func (b *Binder) selectList(s *selection) {
	sc := s.clause("the select list", noAliases)
	for _, item := range s.written {
		for _, f := range b.selectItem(s, item, sc) {
			if f.name == "" {
				f.name = defaultName(len(s.items))
			}
			b.addItem(s, item.Span, f)
		}
		if len(s.items) > maxResultColumns {
			fail(item.Span, "a query may have at most %d columns", maxResultColumns)
		}
	}
}

func defaultName(position int) string { return "_c" + strconv.Itoa(position) }

func (b *Binder) addItem(s *selection, span diag.Span, f field) {
	item := b.assign(f.name, f.expr)
	s.byName[f.name] = append(s.byName[f.name], len(s.items))
	s.items, s.spans[item.Column.ID] = append(s.items, item), span
}

// selectItem returns the columns that one item stands for. One with no name of its own has none.
func (b *Binder) selectItem(s *selection, item ast.SelectItem, sc *scope) []field {
	name := item.Alias.Name
	switch e := item.Expr.(type) {
	case *ast.Star:
		return b.star(e, sc)
	case *ast.Call:
		if b.isTableFunction(e.Name) {
			return b.selectRows(s, item, sc)
		}
	case *ast.Column:
		if fields := b.matchingColumns(e, sc); fields != nil && name == "" {
			return fields
		}
		if name == "" {
			name = e.Parts[len(e.Parts)-1].Name
		}
	case *ast.Field:
		if name == "" {
			name = e.Name.Name
		}
	}
	value := b.expr(item.Expr, sc)
	if item.Aliases != nil {
		if len(item.Aliases) > 1 {
			fail(item.Aliases[0].Span, "only a table function takes a list of aliases")
		}
		name = item.Aliases[0].Name
	}
	return []field{{name: name, expr: value}}
}

// selectRows binds SELECT EXPLODE(m) AS (k, v).
func (b *Binder) selectRows(s *selection, item ast.SelectItem, sc *scope) []field {
	call := item.Expr.(*ast.Call)
	if len(s.written) > 1 {
		failHint(item.Span, "use a LATERAL VIEW", "the table function %s must be alone in its select list", title(call))
	}
	names := item.Aliases
	if item.Alias.Name != "" {
		names = []ast.Ident{item.Alias}
	}
	s.generate = b.generate(call, names, sc)
	return namesOf("", s.generate.Columns).fields
}

// star lists the columns of *, t.* or struct.*, after EXCEPT and REPLACE.
func (b *Binder) star(e *ast.Star, sc *scope) []field {
	fields := b.starFields(e, sc.in(""))
	b.spend(e.Span, len(fields))
	for i := range fields {
		fields[i].expr = b.placed(fields[i].expr, e.Span)
	}
	if e.Except == nil && e.Replace == nil {
		return fields
	}
	positions := map[string][]int{}
	for i, f := range fields {
		positions[f.name] = append(positions[f.name], i)
	}
	change := func(name ast.Ident, to plan.Expr) {
		if positions[name.Name] == nil {
			unresolved(name.Span, "column", name.Name, fieldNames(fields))
		}
		for _, i := range positions[name.Name] {
			fields[i].expr = to
		}
	}
	checkDistinct("column", append(slices.Clone(e.Except), each(e.Replace, func(item ast.SelectItem) ast.Ident { return item.Alias })...))
	for _, item := range e.Replace {
		change(item.Alias, b.expr(item.Expr, sc))
	}
	for _, name := range e.Except {
		change(name, nil)
	}
	fields = slices.DeleteFunc(fields, func(f field) bool { return f.expr == nil })
	if len(fields) == 0 {
		fail(e.Span, "EXCEPT leaves no columns")
	}
	return fields
}

func (b *Binder) starFields(e *ast.Star, sc *scope) []field {
	if fields := sc.under(e.Qualifier); fields != nil {
		return fields
	}
	if e.Qualifier == nil {
		fail(e.Span, "* needs a FROM clause")
	}
	name := &ast.Column{Span: e.Span, Parts: e.Qualifier}
	if found, _ := sc.lookup(name); found == nil {
		failHint(e.Span, tableAdvice(dotted(e.Qualifier), sc.tables()), "%s.* cannot be resolved", dotted(e.Qualifier))
	}
	value := b.column(name, sc)
	if !value.Type().Is(types.KindStruct) {
		fail(e.Span, "%s is neither a table nor a STRUCT", dotted(e.Qualifier))
	}
	return each(value.Type().Fields, func(f types.Field) field {
		return field{name: strings.ToLower(f.Name), expr: b.member(value, ast.Ident{Span: e.Span, Name: f.Name})}
	})
}

// matchingColumns takes a name in backticks that no column has as a regular expression over the
// columns' names. It returns nil for any other name.
func (b *Binder) matchingColumns(e *ast.Column, sc *scope) []field {
	qualifier, pattern := e.Parts[:len(e.Parts)-1], e.Parts[len(e.Parts)-1].Quoted
	if !strings.ContainsAny(pattern, `.*+?|[(\^$`) {
		return nil
	}
	if found, _ := sc.lookup(e); found != nil {
		return nil
	}
	matches, err := nameMatcher(pattern)
	if err != nil {
		check(e.Span, diag.Errorf(diag.Regexp, "`%s` is neither a column nor a supported regular expression: %v", pattern, err))
	}
	fields := slices.DeleteFunc(b.star(&ast.Star{Span: e.Span, Qualifier: qualifier}, sc), func(f field) bool { return !matches(f.name) })
	if len(fields) == 0 {
		fail(e.Span, "no column matches `%s`", pattern)
	}
	return fields
}

// nameMatcher compiles a pattern over whole names. Go has no possessive quantifier, so the idiom
// that leaves columns out, (a|b)?+.+, is matched in two steps: its group keeps what it takes.
func nameMatcher(pattern string) (func(name string) bool, error) {
	taken, rest, possessive := strings.Cut(pattern, ")?+")
	if possessive && strings.HasPrefix(taken, "(") {
		taken += ")?"
	} else {
		taken, rest = "", pattern
	}
	head, err := regexp.Compile("(?i)^" + taken)
	if err != nil {
		return nil, err
	}
	tail, err := regexp.Compile("(?i)^(?:" + rest + ")$")
	return func(name string) bool { return tail.MatchString(name[len(head.FindString(name)):]) }, err
}

// position returns the select item that an integer in GROUP BY or ORDER BY counts to.
func (s *selection) position(e ast.Expr, enabled bool) (plan.Assignment, bool) {
	literal, ok := e.(*ast.Literal)
	if !ok || literal.Kind != ast.Integer || !enabled {
		return plan.Assignment{}, false
	}
	n, err := strconv.Atoi(literal.Value)
	if err != nil || n < 1 || n > len(s.items) {
		fail(literal.Span, "position %s is not in the select list, which has %s", literal.Value, counted(len(s.items), "column"))
	}
	return s.items[n-1], true
}

func (s *selection) hasAlias(name string) bool { return s.byName[name] != nil }

// alias returns the column of the select item that has a name or, if inline, its expression.
func (s *selection) alias(name ast.Ident, inline bool) plan.Expr {
	items := each(s.byName[name.Name], func(i int) field { return field{expr: s.items[i].Expr} })
	value := unambiguous(name.Span, []ast.Ident{name}, items).expr
	if !inline {
		return s.items[s.byName[name.Name][0]].Column.Ref()
	}
	if s.generate != nil {
		failHint(name.Span, "use a LATERAL VIEW", "this clause cannot read the columns of the table function")
	}
	return value
}

func (s *selection) aliasNames() []string {
	return each(s.items, func(item plan.Assignment) string { return item.Column.Name })
}

// declares reports whether the select list, bound yet or not, gives an item the alias.
func (s *selection) declares(alias string) bool {
	return slices.ContainsFunc(s.written, func(item ast.SelectItem) bool { return item.Alias.Name == alias })
}
