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
	forLeft, forRight := carried(n.Right, n.Left, on), carried(n.Left, n.Right, on)
	if dropsLeft && forLeft != nil {
		n.Left = pushFilters(n.Left, forLeft)
	}
	if dropsRight && forRight != nil {
		n.Right = pushFilters(n.Right, forRight)
	}
	if n.Kind == plan.Left {
		n.Right = pruneByCondition(n.Right, right, above)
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

// carried restates, for the columns of to, the partition filters of from that the equalities tie to them.
func carried(from, to plan.Node, on []plan.Expr) []plan.Expr {
	source, target := Origins(from), Origins(to)
	tied := map[*plan.Scan]plan.Bindings{}
	var scans []*plan.Scan
	for _, pair := range Equalities(on) {
		origin, known := source[pair[0].ID]
		if _, prunable := target[pair[1].ID]; !known || !prunable {
			continue
		}
		if tied[origin.Scan] == nil {
			tied[origin.Scan] = plan.Bindings{}
			scans = append(scans, origin.Scan)
		}
		tied[origin.Scan][origin.Column.Column.ID] = pair[1].Ref()
	}
	var conditions []plan.Expr
	columns := plan.SetOf(to.Output())
	for _, scan := range scans {
		for _, condition := range substituteAll(plan.Conjuncts(scan.Filter), tied[scan]) {
			if used := plan.Uses(condition); len(used) > 0 && used.Within(columns) && !applied(condition, target) {
				conditions = append(conditions, condition)
			}
		}
	}
	return conditions
}

// applied reports whether a scan already filters by a condition on columns that repeat its own.
// Pushing it again would walk the joins below twice, and so double the work at each of them.
func applied(condition plan.Expr, origins map[plan.ColumnID]Origin) bool {
	var scan *plan.Scan
	own := plan.Bindings{}
	for id := range plan.Uses(condition) {
		if scan = origins[id].Scan; scan == nil {
			return false
		}
		own[id] = origins[id].Column.Column.Ref()
	}
	condition = plan.Substitute(condition, own)
	return slices.ContainsFunc(plan.Conjuncts(scan.Filter), func(c plan.Expr) bool { return plan.Same(c, condition) })
}

// pruneByCondition handles LEFT JOIN d … WHERE d.ds = x. A comparison rejects the padded rows too,
// so the partitions that fail it need not be read.
func pruneByCondition(side plan.Node, columns plan.ColumnSet, above []plan.Expr) plan.Node {
	origins := Origins(side)
	rejecting, _ := split(above, func(c plan.Expr) bool {
		call, is := c.(*plan.Call)
		if !is || !slices.Contains([]string{plan.Equal, "<", "<=", ">", ">="}, call.Name) || HasSubquery(c) || !plan.Uses(c).Within(columns) {
			return false
		}
		return slices.ContainsFunc(call.Args, func(arg plan.Expr) bool {
			ref, is := arg.(*plan.Ref)
			return is && origins[ref.Column.ID].Scan != nil
		})
	})
	if rejecting == nil {
		return side
	}
	return pushFilters(side, rejecting)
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

// Origin is the partition column of a scan that some column repeats.
type Origin struct {
	Scan   *plan.Scan
	Column plan.ScanColumn
}

// Origins finds the columns of n that, where not NULL, repeat a partition column. Some may be
// dropped before n's output.
func Origins(n plan.Node) map[plan.ColumnID]Origin {
	origins := map[plan.ColumnID]Origin{}
	var visit func(plan.Node)
	follow := func(input plan.Node, items []plan.Assignment) {
		visit(input)
		for _, item := range items {
			if ref, is := item.Expr.(*plan.Ref); is && origins[ref.Column.ID].Scan != nil {
				origins[item.Column.ID] = origins[ref.Column.ID]
			}
		}
	}
	visit = func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Scan:
			for _, c := range n.Columns {
				if c.Partition {
					origins[c.Column.ID] = Origin{n, c}
				}
			}
		case *plan.Project:
			follow(n.Input, n.Items)
		case *plan.Aggregate:
			follow(n.Input, n.Keys)
		case *plan.Filter, *plan.Join, *plan.Window, *plan.Generate, *plan.Sort, *plan.Limit:
			for _, input := range plan.Inputs(n) {
				visit(input)
			}
		}
	}
	visit(n)
	return origins
}
