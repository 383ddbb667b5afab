package bind

import (
	"slices"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/plan"
)

// guardJoins enforces odps.sql.allow.cartesian=false on a SELECT's FROM and WHERE clauses: with no
// MAPJOIN hint, every join needs an equality between its two sides.
func (b *Binder) guardJoins(body *ast.Select, node plan.Node) {
	if b.settings.AllowCartesian || body.MapJoin || body.From == nil {
		return
	}
	var conditions []plan.Expr
	if body.Where != nil {
		filter := node.(*plan.Filter)
		node, conditions = filter.Input, plan.Conjuncts(filter.Condition)
	}
	var visit func(ast.Table, plan.Node)
	visit = func(t ast.Table, n plan.Node) {
		if t == b.staged.table { // which was guarded before it was staged
			return
		}
		switch t := t.(type) {
		case *ast.Aliased:
			visit(t.Table, n)
		case *ast.LateralView:
			visit(t.Input, n.(*plan.Generate).Input)
		case *ast.Join:
			join := n.(*plan.Join)
			conditions = append(conditions, plan.Conjuncts(join.On)...)
			left, right := plan.SetOf(join.Left.Output()), plan.SetOf(join.Right.Output())
			if !slices.ContainsFunc(conditions, func(c plan.Expr) bool { return equates(c, left, right) }) {
				failHint(t.Right.Pos(), "add an equality or a MAPJOIN hint, or set odps.sql.allow.cartesian=true", "cartesian product is not allowed without mapjoin")
			}
			visit(t.Left, join.Left)
			visit(t.Right, join.Right)
		}
	}
	visit(body.From, node)
}

// equates reports whether a condition is an equality between the two sides of a join.
func equates(condition plan.Expr, left, right plan.ColumnSet) bool {
	call, ok := condition.(*plan.Call)
	if !ok || call.Name != plan.Equal && call.Name != "<=>" {
		return false
	}
	a, b := plan.Uses(call.Args[0]), plan.Uses(call.Args[1])
	return a.Meets(left) && b.Meets(right) || a.Meets(right) && b.Meets(left)
}
