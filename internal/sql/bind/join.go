package bind

import (
	"slices"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/plan"
)

func (b *Binder) join(t *ast.Join, outer *scope) relation {
	kinds := [...]plan.JoinKind{
		ast.InnerJoin: plan.Inner, ast.CrossJoin: plan.Inner, ast.LeftJoin: plan.Left, ast.RightJoin: plan.Right,
		ast.FullJoin: plan.Full, ast.SemiJoin: plan.Semi, ast.AntiJoin: plan.Anti,
	}
	left, right := b.relation(t.Left, outer), b.relation(t.Right, outer)
	join := &plan.Join{Kind: kinds[t.Kind], Left: left.node, Right: right.node}
	shared := t.Using
	if t.Natural {
		shared = commonNames(t, left.names, right.names)
	}
	var merged []field
	if t.On != nil {
		join.On = b.condition(t.On, outer.enter(left.names, right.names).in("a join's condition"))
	} else {
		join.On, merged = b.using(join.Kind, shared, left.names, right.names)
	}
	switch {
	case join.Kind == plan.Semi || join.Kind == plan.Anti:
		return relation{join, left.names}
	case merged == nil:
		return relation{join, left.names.add(right.names.fields...)}
	}
	names := new(namespace).add(merged...)
	hidden := fieldNames(merged)
	for _, f := range slices.Concat(left.names.fields, right.names.fields) {
		f.hidden = f.hidden || slices.Contains(hidden, f.name)
		names.add(f)
	}
	return relation{join, names}
}

func commonNames(t *ast.Join, left, right *namespace) (names []ast.Ident) {
	for _, f := range left.under(nil) {
		if name := (ast.Ident{Span: t.Right.Pos(), Name: f.name}); right.find([]ast.Ident{name}) != nil {
			names = append(names, name)
		}
	}
	return names
}

// using returns the condition of a join on some names, and the one column that each name then means.
func (b *Binder) using(kind plan.JoinKind, names []ast.Ident, left, right *namespace) (on plan.Expr, merged []field) {
	var conditions []plan.Expr
	for _, name := range names {
		l, r := left.one(name).expr, right.one(name).expr
		conditions = append(conditions, b.apply(name.Span, plan.Equal, l, r))
		value := l
		switch kind {
		case plan.Right:
			value = r
		case plan.Full:
			value = b.apply(name.Span, "coalesce", l, r)
		}
		merged = append(merged, field{name: name.Name, expr: value})
	}
	checkDistinct("column", names)
	return plan.AllOf(conditions), merged
}
