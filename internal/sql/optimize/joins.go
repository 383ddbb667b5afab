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
		n.Left = skipPartitions(n.Left, forLeft)
	}
	if dropsRight {
		n.Right = skipPartitions(n.Right, forRight)
	}
	if n.Kind == plan.Left { // LEFT JOIN d … WHERE d.ds = x
		rejecting, _ := split(above, rejectsNulls)
		n.Right = skipPartitions(n.Right, rejecting)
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
	source := origins(from)
	tied := map[*plan.Scan]plan.Bindings{}
	var scans []*plan.Scan
	for _, pair := range Equalities(on) {
		origin, known := source[pair[0].ID]
		if !known {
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
	if conditions = confinedTo(n.Output(), conditions); conditions == nil {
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
		left, across := plan.SetOf(n.Left.Output()), plan.Bindings{}
		for _, pair := range Equalities(plan.Conjuncts(n.On)) {
			if left.Has(pair[0]) != left.Has(pair[1]) {
				across[pair[0].ID] = pair[1].Ref()
			}
		}
		for _, side := range plan.Inputs(n) {
			conditions = append(conditions, substituteAll(confinedTo(side.Output(), conditions), across)...)
		}
		conditions = withoutRepeats(conditions)
	case *plan.Filter, *plan.Generate, *plan.Sort:
	default:
		return n
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return skipPartitions(input, conditions) })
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

// origins finds the output columns of n that, where not NULL, repeat a partition column.
func origins(n plan.Node) map[plan.ColumnID]origin {
	found := map[plan.ColumnID]origin{}
	follow := func(input plan.Node, items []plan.Assignment) {
		below := origins(input)
		for _, item := range items {
			if ref, is := item.Expr.(*plan.Ref); is && below[ref.Column.ID].scan != nil {
				found[item.Column.ID] = below[ref.Column.ID]
			}
		}
	}
	switch n := n.(type) {
	case *plan.Scan:
		for id := range PartitionColumns(n) {
			found[id] = origin{n, id}
		}
	case *plan.Project:
		follow(n.Input, n.Items)
	case *plan.Aggregate:
		follow(n.Input, n.Keys)
	case *plan.Filter, *plan.Join, *plan.Window, *plan.Generate, *plan.Sort, *plan.Limit:
		for _, input := range plan.Inputs(n) {
			follow(input, plan.Keep(input.Output()))
		}
	}
	return found
}
