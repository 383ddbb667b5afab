package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/functions"
	"github.com/windrow-project/windrow/internal/sql/optimize"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/sql/stmt"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// mutation is a MERGE. UPDATE and DELETE are one with a single clause, and usually no source.
type mutation struct {
	table  *schema.Table
	target plan.Node // the table's columns, then its partition columns
	source plan.Node // or nil
	on     plan.Expr
	edits  []edit
	added  plan.Node // the new rows, shaped as target; or nil
	wrap   func(plan.Node) plan.Node
}

// edit is what happens to a row that meets the condition, and that of no edit before.
type edit struct {
	condition plan.Expr
	values    map[int]plan.Expr // by column; nil deletes the row
}

func (b *Binder) update(s *ast.Update) stmt.Statement {
	clause := ast.MergeClause{Action: "UPDATE", Set: s.Set}
	merge := &ast.Merge{With: s.With, Target: s.Target, Source: s.From, On: s.Where}
	if s.From == nil {
		clause.Condition, merge.On = s.Where, nil
	}
	merge.Clauses = []ast.MergeClause{clause}
	return b.merge(merge)
}

func (b *Binder) delete(s *ast.Delete) stmt.Statement {
	return b.merge(&ast.Merge{With: s.With, Target: s.Target, Clauses: []ast.MergeClause{{Action: "DELETE", Condition: s.Where}}})
}

func isTransactional(t *schema.Table) bool {
	return strings.EqualFold(t.Properties["transactional"], "true")
}

func (b *Binder) merge(s *ast.Merge) stmt.Statement {
	m := &mutation{table: b.writable(s.Target.Table)}
	if !isTransactional(m.table) {
		failHint(s.Target.Table.Span, "create it with TBLPROPERTIES ('transactional'='true'), or use INSERT OVERWRITE",
			"UPDATE, DELETE and MERGE need a transactional table, and %s is not one", m.table.FullName())
	}
	var outer, sc *scope
	outer, m.wrap = b.statementWith(s.With)
	var from ast.Table = qualified(m.table, s.Target.Table.Span)
	if s.Target.Alias.Name != "" {
		from = &ast.Aliased{Span: s.Target.Span, Table: from, Alias: s.Target.Alias}
	}
	if s.Source == nil {
		m.target, sc = b.from(from, outer)
	} else {
		var both plan.Node
		both, sc = b.from(&ast.Join{Span: s.Source.Pos(), Kind: ast.InnerJoin, Left: from, Right: s.Source, On: always(s.Source.Pos())}, outer)
		m.target, m.source = both.(*plan.Join).Left, both.(*plan.Join).Right
		m.on = b.condition(cmp.Or(s.On, always(s.Span)), sc)
	}
	for i, clause := range s.Clauses {
		if slices.ContainsFunc(s.Clauses[:i], func(earlier ast.MergeClause) bool { return earlier.Action == clause.Action }) {
			fail(clause.Span, "MERGE can have only one %s clause", clause.Action)
		}
		if clause.Action == "INSERT" {
			m.added = b.addedRows(m, s.Source, clause, outer)
			continue
		}
		e := edit{condition: b.condition(cmp.Or(clause.Condition, always(clause.Span)), sc)}
		if clause.Action == "UPDATE" {
			e.values = b.newValues(m.table, clause.Set, sc)
		}
		m.edits = append(m.edits, e)
	}
	return &stmt.Mutate{Table: m.table, Touched: b.touched(m), Rewrite: func(touched [][]string) *stmt.Insert {
		insert := &stmt.Insert{Table: m.table, Plan: b.rewritten(m, touched), Overwrite: true}
		if len(m.table.PartitionColumns) > 0 {
			insert.Emptied = touched
		}
		return insert
	}}
}

func always(span diag.Span) ast.Expr {
	return &ast.Literal{Span: span, Kind: ast.Boolean, Value: "true"}
}

func (b *Binder) newValues(t *schema.Table, set []ast.SetColumn, sc *scope) map[int]plan.Expr {
	values := map[int]plan.Expr{}
	for _, item := range set {
		name := item.Column
		if slices.Contains(columnNames(t.PartitionColumns), name.Name) || slices.Contains(t.PrimaryKey, name.Name) {
			fail(name.Span, "column %s cannot be updated, as it is a partition column or part of the primary key", name.Name)
		}
		i := columnIndex(t.Columns, "column", name)
		if values[i] != nil {
			fail(name.Span, "column %s is set twice", name.Name)
		}
		values[i] = b.storedValue(b.expr(item.Value, sc), t.Columns[i], item.Value.Pos())
	}
	return values
}

// addedRows binds WHEN NOT MATCHED, which sees the source alone.
func (b *Binder) addedRows(m *mutation, from ast.Table, clause ast.MergeClause, outer *scope) plan.Node {
	source, sc := b.from(from, outer)
	on := plan.Substitute(m.on, plan.Renaming(m.source.Output(), source.Output()))
	unmatched := &plan.Filter{
		Input:     &plan.Join{Kind: plan.Anti, Left: source, Right: m.target, On: on},
		Condition: b.condition(cmp.Or(clause.Condition, always(clause.Span)), sc),
	}
	shape := b.newRowShape(m.table, 0, clause.Columns)
	var row []plan.Expr
	if star, ok := clause.Values[0].(*ast.Star); ok && len(clause.Values) == 1 {
		shape.checkCount(star.Span, len(source.Output()))
		for i, column := range source.Output() {
			row = append(row, b.storedValue(column.Ref(), shape.given(i), star.Span))
		}
	} else {
		row = b.storedRow(shape, clause.Values, sc)
	}
	added := b.completeRows(shape, unmatched, row)
	placing := append([]plan.Expr{on, unmatched.Condition}, plan.Exprs(added)[len(m.table.Columns):]...)
	if !optimize.Stable(plan.AllOf(placing)) {
		failHint(clause.Span, "compute the random value in the source", "inserting rows that are chosen or placed at random is not supported")
	}
	return plan.Clone(added, b.ids)
}

func (m *mutation) partitioning(rows plan.Node) []plan.Column {
	return rows.Output()[len(m.table.Columns):][:len(m.table.PartitionColumns)]
}

// applies is whether any edit applies to a row, or to a pair of them.
func (m *mutation) applies() plan.Expr {
	conditions := make([]plan.Expr, len(m.edits))
	for i, e := range m.edits {
		conditions[i] = e.condition
	}
	return plan.AllOf(append(plan.Conjuncts(m.on), plan.AnyOf(conditions)))
}

// touched lists the partitions in which a row is edited or added.
func (b *Binder) touched(m *mutation) plan.Node {
	var changed []plan.Node
	if len(m.edits) > 0 {
		rows := m.target
		if m.source != nil {
			rows = &plan.Join{Left: m.target, Right: m.source}
		}
		// A random condition is drawn only once, in the rewrite.
		certain := slices.DeleteFunc(plan.Conjuncts(m.applies()), func(c plan.Expr) bool { return !optimize.Stable(c) })
		changed = append(changed, plan.Where(rows, certain))
	}
	if m.added != nil {
		changed = append(changed, m.added)
	}
	for i, rows := range changed {
		distinct := &plan.Aggregate{Input: rows}
		for _, column := range m.partitioning(rows) {
			distinct.Keys = append(distinct.Keys, plan.Assignment{Column: b.ids.New(column.Name, types.String), Expr: partitionText(column)})
		}
		distinct.Keys = append(distinct.Keys, plan.Assignment{Column: b.ids.New("touched", types.Boolean), Expr: plan.Bool(true)})
		changed[i] = distinct
	}
	if len(changed) == 1 {
		return m.wrap(changed[0])
	}
	return m.wrap(&plan.SetOp{Kind: plan.Union, Inputs: changed, Columns: b.fresh(changed[0].Output())})
}

// rewritten produces all the rows that the partitions will hold.
func (b *Binder) rewritten(m *mutation, partitions [][]string) plan.Node {
	within := func(rows plan.Node) plan.Node {
		return &plan.Filter{Input: rows, Condition: inPartitions(m.partitioning(rows), partitions...)}
	}
	rows := within(m.target)
	if len(m.edits) > 0 {
		rows = b.edited(m, rows)
	}
	switch {
	case m.added == nil:
		return m.wrap(rows)
	case len(m.table.PrimaryKey) > 0:
		return m.wrap(b.newestByKey(m.table, rows, within(m.added)))
	}
	return m.wrap(b.unionAll(rows, within(m.added)))
}

// edited applies the edits. It first numbers each row by the edit that applies to it, 0 for none,
// so that a condition is computed once however many columns it decides.
func (b *Binder) edited(m *mutation, rows plan.Node) plan.Node {
	var branches []plan.Expr
	if m.source != nil {
		rows, branches = b.matched(m, rows)
	}
	for i, e := range m.edits {
		branches = append(branches, e.condition, plan.Bigint(int64(i+1)))
	}
	rows, chosen := b.withColumn(rows, "edit", firstOf(append(branches, plan.Bigint(0))...))
	items := plan.Keep(m.target.Output())
	for i, e := range m.edits {
		applies := predicate(plan.Equal, chosen.Ref(), plan.Bigint(int64(i+1)))
		if e.values == nil {
			rows = &plan.Filter{Input: rows, Condition: predicate(plan.Not, applies)}
		}
		for j, item := range items {
			if value := e.values[j]; value != nil {
				items[j] = plan.Assignment{Column: b.ids.New(item.Column.Name, item.Column.Type), Expr: firstOf(applies, value, item.Expr)}
			}
		}
	}
	return &plan.Project{Input: rows, Items: items}
}

// matched joins each row with the source row that edits it. The branches of a CASE give 0 for a row
// that has none, and fail for one that has several.
func (b *Binder) matched(m *mutation, rows plan.Node) (_ plan.Node, branches []plan.Expr) {
	rows, id := b.withCounter(rows, "row_number", nil)
	source, found := b.withColumn(m.source, "found", plan.Bool(true))
	rows, matches := b.withCounter(&plan.Join{Kind: plan.Left, Left: rows, Right: source, On: m.applies()}, "count", []plan.Column{id})
	ambiguous := diag.Errorf(diag.InvalidArguments, "a row of %s matches more than one row of the source", m.table.FullName())
	return rows, []plan.Expr{
		predicate(plan.IsNull, found.Ref()), plan.Bigint(0),
		predicate(">", matches.Ref(), plan.Bigint(1)), functions.Raise(ambiguous, types.Bigint),
	}
}

// firstOf is a CASE whose values are all of one type.
func firstOf(args ...plan.Expr) plan.Expr {
	return &plan.Call{Name: plan.Case, Args: args, Result: args[len(args)-1].Type()}
}
