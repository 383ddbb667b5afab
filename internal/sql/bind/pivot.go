package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/plan"
)

// pivot groups by every column that the clause does not mention, and computes each aggregate once
// for each listed value, over the rows that have that value.
func (b *Binder) pivot(t *ast.Pivot, outer *scope) relation {
	input := b.relation(t.Input, outer)
	s := newSelection(input.node, outer.enter(input.names))
	sc := s.scope.in("PIVOT")
	sc.aggregates = true
	pivots := each(t.For, func(name ast.Ident) plan.Expr { return input.names.one(name).expr })
	var cells []field
	for _, value := range t.In {
		s.only = b.compareRows(value.Span, "<=>", pivots, b.row(value.Expr, nil))
		for i, aggregate := range t.Aggregates {
			before := b.terms
			name := cmp.Or(value.Alias.Name, valueName(value.Expr), defaultName(len(cells)))
			if aggregate.Alias.Name != "" || len(t.Aggregates) > 1 {
				name += "_" + cmp.Or(aggregate.Alias.Name, defaultName(i)[1:])
			}
			cell := b.expr(aggregate.Expr, sc)
			if used := plan.Uses(cell); !used.Meets(s.computed) || used.Meets(s.inputColumns) {
				fail(aggregate.Span, "PIVOT needs an aggregate here")
			}
			cells = append(cells, field{name: name, expr: cell})
			b.grow(aggregate.Span, b.terms-before)
		}
	}
	mentioned := plan.Uses(each(s.aggregates, func(item plan.AggItem) plan.Expr { return asExpr(item.Call) })...)
	var items []plan.Assignment
	for _, f := range input.names.under(nil) {
		if !plan.Uses(f.expr).Meets(mentioned) {
			items = append(items, b.assign(f.name, b.addKey(s, f.expr).Ref()))
		}
	}
	for _, cell := range cells {
		items = append(items, b.assign(cell.name, cell.expr))
	}
	return named("", &plan.Project{Input: s.aggregation(input.node), Items: items})
}

// valueName names a pivoted column after its constants. It is empty for any other expression.
func valueName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Literal:
		if e.Kind == ast.Null {
			return "null"
		}
		return strings.ToLower(e.Value)
	case *ast.Tuple:
		return strings.Join(each(e.Items, valueName), "_")
	}
	return ""
}

// unpivot repeats each row once for each listed set of columns, adding its labels and its values.
func (b *Binder) unpivot(t *ast.Unpivot, outer *scope) relation {
	input := b.relation(t.Input, outer)
	listed := map[string]bool{}
	rows := each(t.In, func(item ast.UnpivotItem) []plan.Expr {
		if len(item.Columns) != len(t.Values) {
			fail(item.Span, "UNPIVOT needs %s here, not %d", counted(len(t.Values), "column"), len(item.Columns))
		}
		row := b.exprs(item.Labels, nil)
		if row == nil {
			row = slices.Repeat([]plan.Expr{plan.String(strings.ReplaceAll(dotted(item.Columns), ".", "_"))}, len(t.For))
		} else if len(row) != len(t.For) {
			fail(item.Span, "UNPIVOT needs %s here, not %d", counted(len(t.For), "label"), len(row))
		}
		for _, name := range item.Columns {
			row, listed[name.Name] = append(row, input.names.one(name).expr), true
		}
		return row
	})
	structs := each(b.valuesTable(t.Span, rows).Rows, func(row []plan.Expr) plan.Expr { return b.apply(t.Span, "struct", row...) })
	generate := &plan.Generate{Input: input.node, Rows: b.apply(t.Span, "array", structs...)}
	generate.Columns = renamed(b.columnsOf(generate.Rows), slices.Concat(t.For, t.Values), "UNPIVOT")
	kept := slices.DeleteFunc(input.names.under(nil), func(f field) bool { return listed[f.name] })
	result := relation{generate, new(namespace).add(kept...).add(namesOf("", generate.Columns).fields...)}
	if !t.IncludeNulls {
		result.node = &plan.Filter{Input: generate, Condition: plan.AnyOf(each(generate.Columns[len(t.For):], func(c plan.Column) plan.Expr {
			return b.apply(t.Span, plan.Not, b.apply(t.Span, plan.IsNull, c.Ref()))
		}))}
	}
	return result
}
