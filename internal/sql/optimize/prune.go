package optimize

import (
	"maps"
	"slices"

	"github.com/windrow-project/windrow/internal/sql/plan"
)

// Prune drops the columns that nothing reads. The plan's own output is unchanged.
func Prune(n plan.Node) plan.Node { return exactly(n, n.Output()) }

// exactly prunes n to the given columns, in that order.
func exactly(n plan.Node, columns []plan.Column) plan.Node {
	n = prune(n, plan.SetOf(columns))
	if slices.EqualFunc(n.Output(), columns, func(a, b plan.Column) bool { return a.ID == b.ID }) {
		return n
	}
	return &plan.Project{Input: n, Items: plan.Keep(columns)}
}

// prune returns a plan that produces at least the needed columns of n.
func prune(n plan.Node, needed plan.ColumnSet) plan.Node {
	n = plan.MapExprs(n, pruneSubqueries)
	switch n := n.(type) {
	case *plan.Scan:
		filtered := plan.Uses(plan.Exprs(n)...)
		n.Columns = slices.DeleteFunc(n.Columns, func(c plan.ScanColumn) bool { return !needed.Has(c.Column) && !filtered.Has(c.Column) })
	case *plan.Project:
		n.Items = slices.DeleteFunc(n.Items, func(a plan.Assignment) bool { return !needed.Has(a.Column) })
	case *plan.Aggregate:
		n.Items = slices.DeleteFunc(n.Items, func(i plan.AggItem) bool { return !needed.Has(i.Column) })
	case *plan.Window:
		if n.Items = slices.DeleteFunc(n.Items, func(i plan.WindowItem) bool { return !needed.Has(i.Column) }); len(n.Items) == 0 {
			return prune(n.Input, needed)
		}
	case *plan.SetOp:
		return pruneSetOp(n, needed)
	case *plan.With:
		if n.MaxRounds > 0 {
			n.Definition = plan.MapInputs(n.Definition, Prune)
		} else {
			n.Definition = Prune(n.Definition)
		}
		n.Body = prune(n.Body, needed)
		return n
	}
	below := plan.Uses(plan.Exprs(n)...)
	switch n.(type) {
	case *plan.Project, *plan.Aggregate:
	default:
		maps.Copy(below, needed)
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return prune(input, below) })
}

func pruneSetOp(n *plan.SetOp, needed plan.ColumnSet) plan.Node {
	all := n.Columns
	used := func(columns []plan.Column) []plan.Column {
		var kept []plan.Column
		for i, c := range columns {
			if needed.Has(all[i]) || n.Kind != plan.Union || !n.All {
				kept = append(kept, c)
			}
		}
		return kept
	}
	n.Columns = used(all)
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return exactly(input, used(input.Output())) })
}

func pruneSubqueries(e plan.Expr) plan.Expr {
	e = plan.MapArgs(e, pruneSubqueries)
	if s, is := e.(*plan.Subquery); is {
		if s.Kind == plan.Exists {
			s.Query = exactly(s.Query, nil)
		} else {
			s.Query = Prune(s.Query)
		}
	}
	return e
}
