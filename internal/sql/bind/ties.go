package bind

import (
	"slices"

	"github.com/windrow-project/windrow/internal/sql/optimize"
	"github.com/windrow-project/windrow/internal/sql/plan"
)

// breakTies makes a variable choose the same rows in each statement that computes it: where its
// order leaves ties, or it has none, the values of the rows decide.
func (v *variable) breakTies() {
	switch {
	case v.table != nil && !repeatable(v.table):
		v.table = withoutTies(optimize.Prune(v.table)) // so as to sort by no column that is not used
	case v.value != nil:
		holder := &plan.Filter{Input: oneRow(), Condition: v.value}
		v.value = withoutTies(holder).(*plan.Filter).Condition
	}
}

func withoutTies(n plan.Node) plan.Node {
	switch n := plan.MapChildren(n, withoutTies).(type) {
	case *plan.Limit:
		n.Input = inTotalOrder(n.Input)
		return n
	case *plan.Window:
		n.Items = each(n.Items, func(item plan.WindowItem) plan.WindowItem {
			if tellsTiesApart(item) {
				item.OrderBy = thenByRow(item.OrderBy, n.Input)
			}
			return item
		})
		return n
	default:
		return n
	}
}

// tellsTiesApart holds for ROW_NUMBER and the like, but not for RANK or a RANGE.
func tellsTiesApart(item plan.WindowItem) bool {
	if f := item.Frame; f != nil {
		return f.Unit == "ROWS" && f.Exclude != "GROUP" && f.Exclude != "TIES"
	}
	return slices.Contains([]string{"row_number", "ntile", "lag", "lead", "first_value", "last_value", "nth_value"}, item.Call.Name)
}

func inTotalOrder(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Sort:
		return &plan.Sort{Input: n.Input, Keys: thenByRow(n.Keys, n.Input)}
	case *plan.Project, *plan.Limit: // through which an order lasts
		return plan.MapInputs(n, inTotalOrder)
	}
	return &plan.Sort{Input: n, Keys: thenByRow(nil, n)}
}

func thenByRow(keys []plan.SortKey, input plan.Node) []plan.SortKey {
	return slices.Concat(keys, each(input.Output(), func(c plan.Column) plan.SortKey { return plan.SortKey{Expr: c.Ref(), NullsFirst: true} }))
}
