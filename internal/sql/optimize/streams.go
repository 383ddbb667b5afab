package optimize

import (
	"slices"

	"github.com/windrow-project/windrow/internal/sql/functions"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// expandStreams spells out each lateral view of a stateful program. It comes after conditions have
// moved down, since those on the view's input choose the rows that the program is fed.
func expandStreams(n plan.Node, ids *plan.IDs) plan.Node {
	n = plan.MapChildren(n, func(child plan.Node) plan.Node { return expandStreams(child, ids) })
	if project, is := n.(*plan.Project); is && slices.ContainsFunc(plan.Exprs(n), keepsState) {
		project.Input = inOrder(project.Input, ids)
	}
	g, is := n.(*plan.Generate)
	if !is || !functions.IsStream(g.Rows) {
		return n
	}
	// Each row that comes out is joined to the row that gave it. Those of close() go with the last.
	feeding := feed(g, ids)
	fed := feeding.Items[0].Column
	feeding.Items = append(feeding.Items, plan.Keep(g.Input.Output())...)
	id := ids.New("", types.Null).ID
	again := &plan.CTERef{ID: id}
	for _, c := range feeding.Output() {
		again.Columns = append(again.Columns, ids.New(c.Name, c.Type))
	}
	output := drain(g, again, ids)
	join := &plan.Join{
		Left: &plan.CTERef{ID: id, Columns: feeding.Output()}, Right: output,
		On: &plan.Call{Name: plan.Equal, Args: []plan.Expr{fed.Ref(), output.Columns[0].Ref()}, Result: types.Boolean},
	}
	if g.Outer {
		join.Kind = plan.Left
	}
	return &plan.With{ID: id, Definition: plan.Clone(feeding, ids), Body: &plan.Project{Input: join, Items: plan.Keep(g.Output())}}
}

// Stream returns the rows that a stateful program gives for all of g's input, without the input's columns.
func Stream(g *plan.Generate, ids *plan.IDs) plan.Node {
	return &plan.Project{Input: drain(g, feed(g, ids), ids), Items: plan.Keep(g.Columns)}
}

// feed has a row for each that the program is fed, with its number.
func feed(g *plan.Generate, ids *plan.IDs) *plan.Project {
	input, number := numbered(g.Input, ids)
	return &plan.Project{
		Input: input,
		Items: []plan.Assignment{{Column: ids.New("fed", types.Bigint), Expr: functions.Feed(g.Rows, number)}},
	}
}

// numbered counts rows with no ordering of its own. To do that the engine takes them one batch after
// another, in the order of any sort below, and so does whatever it computes above.
func numbered(n plan.Node, ids *plan.IDs) (plan.Node, plan.Expr) {
	number := plan.WindowItem{Column: ids.New("row", types.Bigint), Call: plan.AggCall{Name: "row_number", Result: types.Bigint}}
	return &plan.Window{Input: n, Items: []plan.WindowItem{number}}, number.Column.Ref()
}

// inOrder numbers rows for the order alone. A condition that always holds keeps the numbers in use.
func inOrder(n plan.Node, ids *plan.IDs) plan.Node {
	n, number := numbered(n, ids)
	return &plan.Filter{Input: n, Condition: functions.InBuckets(functions.Bucket([]plan.Expr{number}), 0, functions.Buckets-1)}
}

func keepsState(e plan.Expr) bool {
	for term := range plan.Terms(e) {
		if functions.KeepsState(term) {
			return true
		}
	}
	return false
}

// drain closes the stream once all of feeding is done, and reads its pages. Their first column
// is the number of the row that gave each.
func drain(g *plan.Generate, feeding plan.Node, ids *plan.IDs) *plan.Generate {
	last := plan.AggItem{Column: ids.New("last", types.Bigint), Call: plan.AggCall{Name: "max", Args: plan.Refs(feeding.Output()[:1]), Result: types.Bigint}}
	page := ids.New("page", types.Bigint)
	pages := &plan.Generate{
		Input: &plan.Aggregate{Input: feeding, Items: []plan.AggItem{last}},
		Rows:  functions.Close(g.Rows, last.Column.Ref()), Columns: []plan.Column{page},
	}
	return &plan.Generate{Input: pages, Rows: functions.Page(g.Rows, page.Ref()), Columns: slices.Concat([]plan.Column{ids.New("source", types.Bigint)}, g.Columns)}
}
