package plan

import "slices"

// parts points at everything in a node that a generic rewrite may replace.
type parts struct {
	inputs  []*Node
	exprs   []*Expr
	defined []*Column
}

func (p *parts) expr(e *Expr) {
	if *e != nil {
		p.exprs = append(p.exprs, e)
	}
}

// own gives a copied node its own copy of a list, and visits the elements.
func own[T any](list *[]T, visit func(*T)) {
	*list = slices.Clone(*list)
	for i := range *list {
		visit(&(*list)[i])
	}
}

func (p *parts) column(c *Column)   { p.defined = append(p.defined, c) }
func (p *parts) sortKey(k *SortKey) { p.expr(&k.Expr) }

func (p *parts) assignment(a *Assignment) {
	p.column(&a.Column)
	p.expr(&a.Expr)
}

func (p *parts) call(c *AggCall) {
	own(&c.Args, p.expr)
	p.expr(&c.Filter)
	own(&c.OrderBy, p.sortKey)
}

func over(inputs ...*Node) parts { return parts{inputs: inputs} }

func (n Scan) parts() (Node, parts) {
	p := over()
	own(&n.Columns, func(c *ScanColumn) { p.column(&c.Column) })
	p.expr(&n.Filter)
	return &n, p
}

func (n Files) parts() (Node, parts) {
	p := over()
	own(&n.Columns, p.column)
	return &n, p
}

func (n Values) parts() (Node, parts) {
	p := over()
	own(&n.Columns, p.column)
	own(&n.Rows, func(row *[]Expr) { own(row, p.expr) })
	return &n, p
}

func (n Filter) parts() (Node, parts) {
	p := over(&n.Input)
	p.expr(&n.Condition)
	return &n, p
}

func (n Project) parts() (Node, parts) {
	p := over(&n.Input)
	own(&n.Items, p.assignment)
	return &n, p
}

func (n Join) parts() (Node, parts) {
	p := over(&n.Left, &n.Right)
	p.expr(&n.On)
	return &n, p
}

func (n Aggregate) parts() (Node, parts) {
	p := over(&n.Input)
	own(&n.Keys, p.assignment)
	own(&n.Items, func(item *AggItem) {
		p.column(&item.Column)
		p.call(&item.Call)
	})
	return &n, p
}

func (n Window) parts() (Node, parts) {
	p := over(&n.Input)
	own(&n.Items, func(item *WindowItem) {
		p.column(&item.Column)
		p.call(&item.Call)
		own(&item.PartitionBy, p.expr)
		own(&item.OrderBy, p.sortKey)
	})
	return &n, p
}

func (n Generate) parts() (Node, parts) {
	p := over(&n.Input)
	p.expr(&n.Rows)
	own(&n.Columns, p.column)
	return &n, p
}

func (n SetOp) parts() (Node, parts) {
	p := over()
	own(&n.Inputs, func(input *Node) { p.inputs = append(p.inputs, input) })
	own(&n.Columns, p.column)
	return &n, p
}

func (n Sort) parts() (Node, parts) {
	p := over(&n.Input)
	own(&n.Keys, p.sortKey)
	return &n, p
}

func (n Limit) parts() (Node, parts) { return &n, over(&n.Input) }

func (n With) parts() (Node, parts) { return &n, over(&n.Definition, &n.Body) }

func (n CTERef) parts() (Node, parts) {
	p := over()
	own(&n.Columns, p.column)
	return &n, p
}
