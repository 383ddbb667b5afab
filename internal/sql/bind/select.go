package bind

import (
	"slices"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/plan"
)

// A selection is one SELECT being bound. Its clauses are first bound over the input's rows, and
// each aggregate or window function met on the way is set aside and stands as a column. Then the
// nodes are stacked in SQL's order: Filter, Aggregate, Filter, Window, Filter, Project, Sort.
type selection struct {
	written      []ast.SelectItem
	scope        *scope
	inputColumns plan.ColumnSet

	items    []plan.Assignment
	byName   map[string][]int // into items
	generate *plan.Generate   // a table function that is the whole select list
	shadowed bool             // an input column has won over an alias

	grouped    bool
	keys       []plan.Assignment
	sets       [][]int
	keyIndex   *exprIndex
	aggregates []plan.AggItem
	only       plan.Expr // for PIVOT, the rows that the next aggregates see

	named   map[string]*ast.Window
	windows []plan.WindowItem

	calls    *exprIndex                  // of aggregates and windows, so that each is computed once
	computed plan.ColumnSet              // their columns
	windowed plan.ColumnSet              // those of the windows alone
	spans    map[plan.ColumnID]diag.Span // of calls and items
}

// newSelection starts a SELECT over input, whose names are in sc.
func newSelection(input plan.Node, sc *scope) *selection {
	s := &selection{
		scope: sc.in(""), inputColumns: plan.SetOf(input.Output()), byName: map[string][]int{},
		keyIndex: newIndex(), calls: newIndex(), computed: plan.ColumnSet{}, windowed: plan.ColumnSet{},
		spans: map[plan.ColumnID]diag.Span{},
	}
	s.scope.selection = s
	return s
}

// clause returns the scope of a clause that may call aggregates and window functions.
func (s *selection) clause(name string, aliases aliasRule) *scope {
	sc := s.scope.in(name)
	sc.aggregates, sc.windows, sc.aliases = true, true, aliases
	return sc
}

// selectFrom binds a query whose body is a SELECT, given the rows and the scope of its FROM clause.
func (b *Binder) selectFrom(q *ast.Query, node plan.Node, sc *scope) plan.Node {
	body := q.Body.(*ast.Select)
	if body.Transform != nil {
		return b.transform(q, node, sc)
	}
	s := newSelection(node, sc)
	s.written = body.Items
	s.nameWindows(body.Windows)
	if body.Where != nil {
		node = &plan.Filter{Input: node, Condition: b.condition(body.Where, s.scope.in("WHERE"))}
	}
	b.guardJoins(body, node)
	b.selectList(s)
	if body.GroupBy != nil {
		b.groupBy(s, body.GroupBy)
	}
	var having, qualify plan.Expr
	if body.Having != nil {
		s.grouped = true
		having = b.lateCondition(s, body.Having, "HAVING")
	}
	if body.Qualify != nil {
		qualify = b.lateCondition(s, body.Qualify, "QUALIFY")
		if len(s.windows) == 0 {
			failHint(body.Qualify.Pos(), "use WHERE or HAVING", "QUALIFY needs a window function in its query")
		}
	}
	order := b.ordering(q, s)

	if s.isAggregated() {
		node = s.aggregation(node)
		b.itemsOverGroups(s)
	}
	if having != nil {
		node = b.lateFilter(s, node, body.Having.Pos(), having)
		if plan.Uses(node.(*plan.Filter).Condition).Meets(s.windowed) {
			failHint(body.Having.Pos(), "use QUALIFY", "HAVING cannot read the result of a window function")
		}
	}
	if len(s.windows) > 0 {
		node = b.windowing(s, node)
	}
	if qualify != nil {
		node = b.lateFilter(s, node, body.Qualify.Pos(), qualify)
	}
	if s.generate != nil {
		s.generate.Rows = b.overGroups(s, body.Items[0].Span, s.generate.Rows)
		sortsByInput := slices.ContainsFunc(order, func(term orderTerm) bool { return !plan.Uses(term.Expr).Within(plan.SetOf(plan.Assigned(s.items))) })
		node = b.over(body.Items[0].Span, s.generate, node, sortsByInput)
	}
	return b.result(q, s, node, order, body.Distinct)
}

// lateCondition binds HAVING or QUALIFY. A name that is both an input column and an alias means
// the column if the condition then makes sense, and otherwise the alias.
func (b *Binder) lateCondition(s *selection, e ast.Expr, clause string) (condition plan.Expr) {
	bindBy := func(rule aliasRule) (err error) {
		defer catch(&err)
		sc := s.clause(clause, rule)
		sc.windows = clause == "QUALIFY"
		condition = b.condition(e, sc)
		b.overGroups(s, e.Pos(), condition)
		return nil
	}
	s.shadowed = false
	before := b.terms
	err := bindBy(columnsFirst)
	if err != nil && s.shadowed {
		b.grow(e.Pos(), b.terms-before)
		err = bindBy(keysFirst)
	}
	check(e.Pos(), err)
	return condition
}

// lateFilter applies HAVING or QUALIFY. An alias in it is replaced by its expression, unless that
// is volatile: then it is computed first, so that the filter and the result see one value.
func (b *Binder) lateFilter(s *selection, node plan.Node, span diag.Span, condition plan.Expr) plan.Node {
	condition = b.overGroups(s, span, condition)
	used := plan.Uses(condition)
	var early []plan.Assignment
	for i, item := range s.items {
		if used.Has(item.Column) && isVolatile(item.Expr) && plan.Uses(item.Expr).Within(plan.SetOf(node.Output())) {
			early = append(early, b.assign(item.Column.Name, item.Expr))
			s.items[i].Expr = early[len(early)-1].Column.Ref()
		}
	}
	if early != nil {
		node = &plan.Project{Input: node, Items: append(plan.Keep(node.Output()), early...)}
	}
	condition = plan.Substitute(condition, plan.Definitions(s.items))
	if s.generate != nil && plan.Uses(condition).Meets(plan.SetOf(s.generate.Columns)) {
		failHint(span, "use a LATERAL VIEW", "this clause cannot read the columns of the table function")
	}
	return &plan.Filter{Input: node, Condition: condition}
}

func (b *Binder) itemsOverGroups(s *selection) {
	for i, item := range s.items {
		// A constant that is a key is NULL in the grouping sets that leave it out.
		if key, isKey := s.keyIndex.find(item.Expr); isKey && s.sets != nil {
			s.items[i].Expr = key.Ref()
		} else {
			s.items[i].Expr = b.overGroups(s, s.spans[item.Column.ID], item.Expr)
		}
	}
}

// An orderTerm is a sort key with its place.
type orderTerm struct {
	plan.SortKey
	span diag.Span
}

// ordering binds ORDER BY or SORT BY. DISTRIBUTE BY only lays rows out, so it is checked and dropped.
func (b *Binder) ordering(q *ast.Query, s *selection) []orderTerm {
	if len(q.OrderBy) > 0 && q.Limit == nil && b.settings.RequireOrderLimit {
		failHint(q.OrderBy[0].Span, "add one, or set odps.sql.validate.orderby.limit=false", "ORDER BY must be used with a LIMIT clause")
	}
	layout := s.scope.in("DISTRIBUTE BY")
	layout.aliases = aliasesFirst
	b.exprs(q.DistributeBy, layout)
	sc := s.clause("ORDER BY", aliasesFirst)
	if s.written == nil {
		sc = sc.in("the ORDER BY of a set operation")
	}
	return each(slices.Concat(q.OrderBy, q.SortBy), func(term ast.OrderItem) orderTerm {
		if item, ok := s.position(term.Expr, b.settings.OrderByPosition); ok {
			return orderTerm{sortKey(term, item.Column.Ref()), term.Span}
		}
		return orderTerm{sortKey(term, b.expr(term.Expr, sc)), term.Span}
	})
}

// result computes the select list over node, and sorts and limits it.
func (b *Binder) result(q *ast.Query, s *selection, node plan.Node, order []orderTerm, distinct bool) plan.Node {
	var keys []plan.SortKey
	var hidden []plan.Column // what the ordering reads, and the select list leaves out
	if len(order) > 0 {
		below, selected := node.Output(), newIndex()
		unselected := plan.SetOf(below)
		for _, item := range s.items {
			selected.add(item)
		}
		for _, term := range order {
			term.Expr = selected.replace(b.overGroups(s, term.span, term.Expr))
			if column, at, found := b.firstUse(term.Expr, term.span, unselected); found && distinct {
				fail(at, "with SELECT DISTINCT, ORDER BY can only use what is selected, and %s is not", column.Name)
			}
			keys = append(keys, term.SortKey)
		}
		used := plan.Uses(sortExpr(keys))
		hidden = slices.DeleteFunc(slices.Clone(below), func(c plan.Column) bool { return !used.Has(c) })
	}
	if distinct {
		node = &plan.Aggregate{Input: node, Keys: s.items}
	} else {
		node = &plan.Project{Input: node, Items: slices.Concat(s.items, plan.Keep(hidden))}
	}
	if keys != nil {
		node = &plan.Sort{Input: node, Keys: keys}
	}
	if q.Limit != nil {
		node = &plan.Limit{Input: node, Count: q.Limit.Count, Offset: q.Limit.Offset}
	}
	if len(hidden) > 0 {
		node = &plan.Project{Input: node, Items: plan.Keep(plan.Assigned(s.items))}
	}
	return node
}
