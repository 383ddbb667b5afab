package optimize

import (
	"slices"

	"github.com/windrow-project/windrow/internal/sql/plan"
)

// pushFilters returns n filtered by the conditions, each placed as low as it can go.
func pushFilters(n plan.Node, conditions []plan.Expr) plan.Node {
	n = plan.MapExprs(n, pushInSubqueries)
	switch n := n.(type) {
	case *plan.Filter:
		stable, volatile := split(plan.Conjuncts(n.Condition), Stable)
		return plan.Where(pushFilters(n.Input, append(stable, conditions...)), volatile)
	case *plan.Scan:
		return pushIntoScan(n, conditions)
	case *plan.Project:
		return pushThrough(n, conditions, n.Items)
	case *plan.Aggregate:
		return pushThrough(n, conditions, commonKeys(n))
	case *plan.Window:
		return pushThrough(n, conditions, plan.Keep(commonPartitioning(n)))
	case *plan.Generate:
		return pushThrough(n, conditions, plan.Keep(n.Input.Output()))
	case *plan.Sort:
		return pushThrough(n, conditions, plan.Keep(n.Input.Output()))
	case *plan.Join:
		return pushIntoJoin(n, conditions)
	case *plan.SetOp:
		shared, rest := split(conditions, func(c plan.Expr) bool { return !HasSubquery(c) })
		return plan.Where(plan.MapInputs(n, func(input plan.Node) plan.Node {
			return pushFilters(input, substituteAll(shared, plan.Renaming(n.Columns, input.Output())))
		}), rest)
	case *plan.With:
		n.Definition, n.Body = pushFilters(n.Definition, nil), pushFilters(n.Body, conditions)
		return n
	}
	return plan.Where(plan.MapInputs(n, func(input plan.Node) plan.Node { return pushFilters(input, nil) }), conditions)
}

func pushInSubqueries(e plan.Expr) plan.Expr {
	e = plan.MapArgs(e, pushInSubqueries)
	if s, is := e.(*plan.Subquery); is {
		s.Query = pushFilters(s.Query, nil)
	}
	return e
}

// pushThrough moves below n the conditions that read only columns which n derives row by row.
func pushThrough(n plan.Node, conditions []plan.Expr, derived []plan.Assignment) plan.Node {
	var below, above []plan.Expr
	if len(conditions) > 0 {
		derived = slices.DeleteFunc(slices.Clone(derived), func(a plan.Assignment) bool { return !cheapToRepeat(a.Expr) })
		available := plan.SetOf(plan.Assigned(derived))
		renamed := plan.ColumnSet{}
		for _, a := range derived {
			if _, is := a.Expr.(*plan.Ref); is {
				renamed[a.Column.ID] = a.Column
			}
		}
		below, above = split(conditions, func(c plan.Expr) bool {
			used := plan.Uses(c)
			return len(used) > 0 && (used.Within(renamed) || used.Within(available) && Size(c) <= maxMovedTerms && depth(c) <= maxMovedDepth)
		})
		below = substituteAll(below, plan.Definitions(derived))
	}
	return plan.Where(plan.MapInputs(n, func(input plan.Node) plan.Node { return pushFilters(input, below) }), above)
}

// Substitution can square an expression's size at each level. These bound it, and leave room for long IN lists.
const (
	maxRepeatedTerms = 12
	maxMovedTerms    = 200_000
	maxMovedDepth    = 20
)

func depth(e plan.Expr) (deepest int) {
	for _, arg := range plan.Args(e) {
		deepest = max(deepest, depth(arg))
	}
	return deepest + 1
}

func cheapToRepeat(e plan.Expr) bool {
	return Size(e) <= maxRepeatedTerms && Stable(e) && !HasSubquery(e)
}

// Size is the number of terms in an expression.
func Size(e plan.Expr) int {
	terms := 0
	for range plan.Terms(e) {
		terms++
	}
	return terms
}

// commonKeys lists the keys that are in every grouping set.
func commonKeys(n *plan.Aggregate) []plan.Assignment {
	var keys []plan.Assignment
	for i, key := range n.Keys {
		if !slices.ContainsFunc(n.Sets, func(set []int) bool { return !slices.Contains(set, i) }) {
			keys = append(keys, key)
		}
	}
	return keys
}

// commonPartitioning lists the columns that every window is partitioned by.
func commonPartitioning(n *plan.Window) []plan.Column {
	return slices.DeleteFunc(slices.Clone(n.Input.Output()), func(c plan.Column) bool {
		return slices.ContainsFunc(n.Items, func(item plan.WindowItem) bool {
			return !slices.ContainsFunc(item.PartitionBy, func(e plan.Expr) bool { return plan.Same(e, c.Ref()) })
		})
	})
}

func pushIntoScan(n *plan.Scan, conditions []plan.Expr) plan.Node {
	partitioning := PartitionColumns(n)
	if len(partitioning) == 0 {
		return plan.Where(n, conditions)
	}
	pruning, rest := split(conditions, func(c plan.Expr) bool { return plan.Uses(c).Within(partitioning) && !HasSubquery(c) })
	for _, condition := range rest {
		if implied := impliedOn(partitioning, condition); implied != nil {
			pruning = append(pruning, implied)
		}
	}
	n.Filter = plan.AllOf(append(plan.Conjuncts(n.Filter), pruning...))
	return plan.Where(n, rest)
}

// PartitionColumns returns the partition columns among those that a scan reads.
func PartitionColumns(n *plan.Scan) plan.ColumnSet {
	set := plan.ColumnSet{}
	for _, c := range n.Columns {
		if c.Partition {
			set[c.Column.ID] = c.Column
		}
	}
	return set
}

// impliedOn weakens a condition to one on the given columns alone, or returns nil:
// (ds = 1 AND a) OR (ds = 2 AND b) implies ds = 1 OR ds = 2.
func impliedOn(columns plan.ColumnSet, condition plan.Expr) plan.Expr {
	if used := plan.Uses(condition); len(used) > 0 && used.Within(columns) && !HasSubquery(condition) {
		return condition
	}
	call, is := condition.(*plan.Call)
	if !is || call.Name != plan.And && call.Name != plan.Or {
		return nil
	}
	var parts []plan.Expr
	for _, arg := range call.Args {
		if part := impliedOn(columns, arg); part != nil {
			parts = append(parts, part)
		} else if call.Name == plan.Or {
			return nil
		}
	}
	if call.Name == plan.Or {
		return plan.AnyOf(parts)
	}
	return plan.AllOf(parts)
}

func split(list []plan.Expr, test func(plan.Expr) bool) (pass, fail []plan.Expr) {
	for _, e := range list {
		if test(e) {
			pass = append(pass, e)
		} else {
			fail = append(fail, e)
		}
	}
	return pass, fail
}

func substituteAll(list []plan.Expr, bindings plan.Bindings) []plan.Expr {
	out := make([]plan.Expr, len(list))
	for i, e := range list {
		out[i] = plan.Substitute(e, bindings)
	}
	return out
}
