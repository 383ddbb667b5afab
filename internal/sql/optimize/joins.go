package optimize

import (
	"slices"

	"github.com/windrow-project/windrow/internal/sql/plan"
)

// pushIntoJoin places the conditions above a join, and those of its ON clause, in its inputs.
func pushIntoJoin(n *plan.Join, above []plan.Expr) plan.Node {
	left, right := plan.SetOf(n.Left.Output()), plan.SetOf(n.Right.Output())
	on := plan.Conjuncts(n.On)
	var toLeft, toRight []plan.Expr
	take := func(from *[]plan.Expr, side plan.ColumnSet, to *[]plan.Expr) {
		var taken []plan.Expr
		taken, *from = split(*from, func(c plan.Expr) bool {
			used := plan.Uses(c)
			return len(used) > 0 && used.Within(side) && Stable(c)
		})
		*to = append(*to, taken...)
	}
	// A subquery is a join of its own, best run on the rows that this one leaves. Only what its
	// condition implies without it goes down.
	costly, above := split(above, HasSubquery)
	for _, condition := range costly {
		for _, side := range []plan.ColumnSet{left, right} {
			if implied := impliedOn(side, condition); implied != nil && Stable(implied) {
				above = append(above, implied)
			}
		}
	}
	// A condition above may enter a side whose rows are never padded with NULLs; one in ON may
	// enter a side whose unmatched rows are dropped.
	if n.Kind != plan.Right && n.Kind != plan.Full {
		take(&above, left, &toLeft)
	}
	if n.Kind == plan.Inner || n.Kind == plan.Right {
		take(&above, right, &toRight)
	}
	dropsLeft := n.Kind == plan.Inner || n.Kind == plan.Right || n.Kind == plan.Semi
	dropsRight := n.Kind != plan.Right && n.Kind != plan.Full
	if dropsLeft {
		take(&on, left, &toLeft)
	}
	if dropsRight {
		take(&on, right, &toRight)
	}
	if n.Kind == plan.Left {
		toRight = append(toRight, sameConstants(toLeft, on, right)...)
	}
	if n.Kind == plan.Inner {
		both := plan.SetOf(n.Output())
		var joining []plan.Expr
		joining, above = split(above, func(c plan.Expr) bool { return plan.Uses(c).Within(both) })
		on = append(on, joining...)
	}
	n.On = plan.AllOf(on)
	n.Left, n.Right = pushFilters(n.Left, toLeft), pushFilters(n.Right, toRight)

	// Tables joined day to day usually state the window for only one of them.
	forLeft, forRight := carried(n.Right, on), carried(n.Left, on)
	if dropsLeft {
		n.Left = skipPartitions(n.Left, confinedTo(n.Left.Output(), forLeft))
	}
	if dropsRight {
		n.Right = skipPartitions(n.Right, confinedTo(n.Right.Output(), forRight))
	}
	if n.Kind == plan.Left { // LEFT JOIN d … WHERE d.ds = x
		rejecting, _ := split(above, rejectsNulls)
		n.Right = skipPartitions(n.Right, confinedTo(n.Right.Output(), rejecting))
	}
	return plan.Where(n, append(above, costly...))
}

// sameConstants restates each "column = constant" for the columns of a side that ON makes equal to it.
// The engine does so for a left join only while the condition stands above it.
func sameConstants(conditions, on []plan.Expr, side plan.ColumnSet) (restated []plan.Expr) {
	tied := plan.Bindings{}
	for _, pair := range Equalities(on) {
		if side.Has(pair[1]) {
			tied[pair[0].ID] = pair[1].Ref()
		}
	}
	for _, condition := range conditions {
		call, is := condition.(*plan.Call)
		if !is || call.Name != plan.Equal {
			continue
		}
		column, isRef := call.Args[0].(*plan.Ref)
		if _, isConstant := call.Args[1].(*plan.Literal); isRef && isConstant && tied[column.Column.ID] != nil {
			restated = append(restated, plan.Substitute(condition, tied))
		}
	}
	return restated
}

// carried restates the partition filters of one input of a join for the columns tied to them.
func carried(from plan.Node, on []plan.Expr) []plan.Expr {
	tied := map[*plan.Scan]plan.Bindings{}
	var scans []*plan.Scan
	for _, pair := range Equalities(on) {
		origin := originOf(from, pair[0])
		if origin.scan == nil {
			continue
		}
		if tied[origin.scan] == nil {
			tied[origin.scan] = plan.Bindings{}
			scans = append(scans, origin.scan)
		}
		tied[origin.scan][origin.column] = pair[1].Ref()
	}
	var conditions []plan.Expr
	for _, scan := range scans {
		conditions = append(conditions, substituteAll(plan.Conjuncts(scan.Filter), tied[scan])...)
	}
	return conditions
}

// rejectsNulls holds for a comparison that a row padded with NULLs fails.
func rejectsNulls(condition plan.Expr) bool {
	call, is := condition.(*plan.Call)
	if !is || !slices.Contains([]string{plan.Equal, "<", "<=", ">", ">="}, call.Name) || HasSubquery(call) {
		return false
	}
	return len(plan.Uses(call)) == 1 && slices.ContainsFunc(call.Args, isColumn)
}

func isColumn(e plan.Expr) bool {
	_, is := e.(*plan.Ref)
	return is
}

// skipPartitions spares n's scans the partitions that fail some conditions. Its reader must ignore
// the rows that fail one, and those that are NULL in a column that one reads. It visits each node
// once, however many of the joins below pass conditions on.
func skipPartitions(n plan.Node, conditions []plan.Expr) plan.Node {
	if conditions == nil {
		return n
	}
	through := func(items []plan.Assignment) []plan.Expr {
		items = slices.DeleteFunc(slices.Clone(items), func(a plan.Assignment) bool { return !isColumn(a.Expr) })
		return substituteAll(confinedTo(plan.Assigned(items), conditions), plan.Definitions(items))
	}
	switch n := n.(type) {
	case *plan.Scan:
		scan, partitioning := *n, PartitionColumns(n)
		pruning, _ := split(conditions, func(c plan.Expr) bool { return plan.Uses(c).Within(partitioning) })
		scan.Filter = plan.AllOf(withoutRepeats(append(plan.Conjuncts(n.Filter), pruning...)))
		return &scan
	case *plan.SetOp:
		return plan.MapInputs(n, func(input plan.Node) plan.Node {
			return skipPartitions(input, substituteAll(conditions, plan.Renaming(n.Columns, input.Output())))
		})
	case *plan.Project:
		conditions = through(n.Items)
	case *plan.Aggregate:
		conditions = through(commonKeys(n))
	case *plan.Window:
		conditions = confinedTo(commonPartitioning(n), conditions)
	case *plan.Join:
		return skipInJoin(n, conditions)
	case *plan.Filter, *plan.Generate, *plan.Sort:
	default:
		return n
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return skipPartitions(input, conditions) })
}

// skipInJoin also restates each side's conditions for the other. It looks only at the right side's
// columns, since the left side may be a long chain of joins.
func skipInJoin(n *plan.Join, conditions []plan.Expr) plan.Node {
	right, across := plan.SetOf(n.Right.Output()), plan.Bindings{}
	for _, pair := range Equalities(plan.Conjuncts(n.On)) {
		if right.Has(pair[0]) != right.Has(pair[1]) {
			across[pair[0].ID] = pair[1].Ref()
		}
	}
	bySide := func(list []plan.Expr) (forLeft, forRight []plan.Expr) {
		forLeft, list = split(list, func(c plan.Expr) bool { return !plan.Uses(c).Meets(right) })
		return forLeft, confinedTo(n.Right.Output(), list)
	}
	forLeft, forRight := bySide(conditions)
	forLeft, forRight = bySide(withoutRepeats(slices.Concat(conditions, substituteAll(slices.Concat(forLeft, forRight), across))))
	return &plan.Join{Kind: n.Kind, Left: skipPartitions(n.Left, forLeft), Right: skipPartitions(n.Right, forRight), On: n.On}
}

// confinedTo picks the conditions that read some of the columns and no others.
func confinedTo(columns []plan.Column, conditions []plan.Expr) []plan.Expr {
	set := plan.SetOf(columns)
	confined, _ := split(conditions, func(c plan.Expr) bool {
		used := plan.Uses(c)
		return len(used) > 0 && used.Within(set)
	})
	return confined
}

func withoutRepeats(conditions []plan.Expr) (list []plan.Expr) {
	for _, c := range conditions {
		if !slices.ContainsFunc(list, func(old plan.Expr) bool { return plan.Same(old, c) }) {
			list = append(list, c)
		}
	}
	return list
}

// Equalities lists the pairs of columns that the conditions say are equal, each both ways round.
func Equalities(conditions []plan.Expr) [][2]plan.Column {
	var pairs [][2]plan.Column
	for _, condition := range conditions {
		call, is := condition.(*plan.Call)
		if !is || call.Name != plan.Equal {
			continue
		}
		a, isRef := call.Args[0].(*plan.Ref)
		b, isRefToo := call.Args[1].(*plan.Ref)
		if isRef && isRefToo {
			pairs = append(pairs, [2]plan.Column{a.Column, b.Column}, [2]plan.Column{b.Column, a.Column})
		}
	}
	return pairs
}

// An origin is the partition column of a scan that some column repeats.
type origin struct {
	scan   *plan.Scan
	column plan.ColumnID
}

// originOf finds the partition column that a column of n repeats where it is not NULL, if there is one.
func originOf(n plan.Node, c plan.Column) origin {
	follow := func(input plan.Node, items []plan.Assignment) origin {
		for _, item := range items {
			if ref, is := item.Expr.(*plan.Ref); is && item.Column.ID == c.ID {
				return originOf(input, ref.Column)
			}
		}
		return origin{}
	}
	switch n := n.(type) {
	case *plan.Scan:
		if PartitionColumns(n).Has(c) {
			return origin{n, c.ID}
		}
	case *plan.Project:
		return follow(n.Input, n.Items)
	case *plan.Aggregate:
		return follow(n.Input, n.Keys)
	case *plan.Filter, *plan.Join, *plan.Window, *plan.Generate, *plan.Sort, *plan.Limit:
		for _, input := range plan.Inputs(n) {
			if found := originOf(input, c); found.scan != nil {
				return found
			}
		}
	}
	return origin{}
}
