package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/functions"
	"github.com/windrow-project/windrow/internal/sql/parser"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/sql/stmt"
)

// maxInserts is MaxCompute's limit on the outputs of one multi-insert.
const maxInserts = 255

// writable finds a table whose rows may be changed.
func (b *Binder) writable(name ast.Name) *schema.Table {
	t := b.table(name)
	switch {
	case t.View != nil:
		fail(name.Span, "%s is a view, which is read-only", t.FullName())
	case t.External != nil:
		fail(name.Span, "%s is an external table, which is read-only", t.FullName())
	}
	return t
}

func (b *Binder) insert(s *ast.Insert) *stmt.Insert {
	insert := b.plainInsert(s)
	if len(insert.Table.PrimaryKey) > 0 {
		b.upsert(insert)
	}
	return insert
}

func (b *Binder) plainInsert(s *ast.Insert) *stmt.Insert {
	t := b.writable(s.Table)
	insert := &stmt.Insert{Table: t, Overwrite: s.Overwrite}
	if s.Partition != nil {
		insert.Static = b.staticValues(t, s.Partition)
	} else if len(t.PartitionColumns) > 0 {
		failHint(s.Table.Span, "add PARTITION ("+strings.Join(columnNames(t.PartitionColumns), ", ")+"), with values unless the query's last columns give them",
			"%s is partitioned", t.FullName())
	}
	target := b.newRowShape(t, len(insert.Static), s.Columns)
	sc, wrap := b.statementWith(s.With)
	if values, ok := s.Query.Body.(*ast.Values); ok && values.Span == s.Query.Span {
		insert.Plan = wrap(b.insertedValues(target, values, sc))
		return insert
	}
	source := b.query(s.Query, sc)
	row := plan.Refs(source.Output())
	target.checkCount(s.Table.Span, len(row))
	for i, value := range row {
		row[i] = b.storedValue(value, target.given(i), selectedAt(s.Query, i, len(row)))
	}
	insert.Plan = wrap(b.completeRows(target, source, row))
	return insert
}

// insertedValues converts each value straight to its column's type, not to one that suits the other rows.
func (b *Binder) insertedValues(target rowShape, values *ast.Values, sc *scope) plan.Node {
	node := &plan.Values{}
	for i := range target.order {
		node.Columns = append(node.Columns, b.ids.New(target.given(i).Name, target.given(i).Type))
	}
	for _, row := range values.Rows {
		node.Rows = append(node.Rows, b.storedRow(target, row, sc))
	}
	return b.completeRows(target, node, plan.Refs(node.Columns))
}

func (b *Binder) storedRow(target rowShape, row []ast.Expr, sc *scope) []plan.Expr {
	target.checkCount(diag.Span{Start: row[0].Pos().Start, End: row[len(row)-1].Pos().End}, len(row))
	bound := make([]plan.Expr, len(row))
	for i, value := range row {
		bound[i] = b.storedValue(b.expr(value, sc), target.given(i), value.Pos())
	}
	return bound
}

// selectedAt is the place of a query's ith column, as near as its text shows.
func selectedAt(q *ast.Query, i, columns int) diag.Span {
	if s, ok := q.Body.(*ast.Select); ok && len(s.Items) == columns {
		return s.Items[i].Span
	}
	return q.Span
}

// rowShape says which of the columns that a statement writes it gives values for.
type rowShape struct {
	table   *schema.Table
	columns []schema.Column // the table's, then the dynamic partition columns
	order   []int           // for each value, an index into columns
}

func (b *Binder) newRowShape(t *schema.Table, static int, named []ast.Ident) rowShape {
	shape := rowShape{table: t, columns: slices.Concat(t.Columns, t.PartitionColumns[static:])}
	for _, name := range named {
		i := columnIndex(shape.columns, "column", name)
		if slices.Contains(shape.order, i) {
			fail(name.Span, "column %s is named twice", name.Name)
		}
		shape.order = append(shape.order, i)
	}
	for i := range shape.columns {
		if named == nil || i >= len(t.Columns) && !slices.Contains(shape.order, i) {
			shape.order = append(shape.order, i)
		}
	}
	return shape
}

func (s rowShape) given(i int) schema.Column { return s.columns[s.order[i]] }

func (s rowShape) checkCount(span diag.Span, values int) {
	if values == len(s.order) {
		return
	}
	hint := ""
	if dynamic := s.columns[len(s.table.Columns):]; len(dynamic) > 0 {
		hint = "the last must be " + strings.Join(columnNames(dynamic), ", ")
	} else if values > len(s.order) && len(s.table.PartitionColumns) > 0 {
		hint = "leave out the partition columns, whose values are in the PARTITION clause"
	}
	failHint(span, hint, "wrong columns count %d in data source, %s requires %d columns", values, s.table.FullName(), len(s.order))
}

// storedValue converts a value to the type of the column that will hold it.
func (b *Binder) storedValue(value plan.Expr, column schema.Column, span diag.Span) plan.Expr {
	converted, err := functions.Coerce(value, column.Type, b.env())
	if err != nil {
		check(span, diag.Errorf(diag.ImplicitCast, "column %s is %s, to which %s does not convert implicitly", column.Name, column.Type, value.Type()))
	}
	return converted
}

// completeRows puts the given values in the table's order, with defaults for the rest.
func (b *Binder) completeRows(shape rowShape, input plan.Node, given []plan.Expr) plan.Node {
	row := make([]plan.Expr, len(shape.columns))
	for i, value := range given {
		row[shape.order[i]] = value
	}
	project := &plan.Project{Input: input}
	for i, column := range shape.columns {
		if row[i] == nil {
			row[i] = b.defaultValue(shape.table, column)
		}
		project.Items = append(project.Items, plan.Assignment{Column: b.ids.New(column.Name, column.Type), Expr: row[i]})
	}
	return project
}

func (b *Binder) defaultValue(t *schema.Table, column schema.Column) (value plan.Expr) {
	if column.Default == "" {
		return plan.Null(column.Type)
	}
	b.expand(diag.Span{}, "the default of column "+column.Name, t.Project, func() {
		defer b.moveTo(&locals{}, t.Project)()
		e, err := parser.Expr(column.Default)
		check(diag.Span{}, err)
		value = b.storedValue(b.expr(e, nil), column, diag.Span{})
	})
	return value
}

func (b *Binder) multiInsert(s *ast.MultiInsert) stmt.Statement {
	if len(s.Inserts) > maxInserts {
		fail(s.Inserts[maxInserts].Span, "a statement can have at most %d inserts", maxInserts)
	}
	multi := &stmt.MultiInsert{}
	for _, branch := range s.Inserts {
		insert := b.plainInsert(branch)
		for _, earlier := range multi.Inserts {
			if overlap := sharedTarget(earlier, insert); overlap != "" {
				fail(branch.Table.Span, "one statement cannot write %s twice", overlap)
			}
			if earlier.Table.FullName() == insert.Table.FullName() && earlier.Overwrite != insert.Overwrite {
				fail(branch.Table.Span, "one statement cannot both add to and overwrite %s", insert.Table.FullName())
			}
		}
		multi.Inserts = append(multi.Inserts, insert)
	}
	for _, insert := range multi.Inserts {
		if len(insert.Table.PrimaryKey) > 0 {
			b.upsert(insert)
		}
	}
	return multi
}

// sharedTarget names what two inserts might both write, or returns "".
func sharedTarget(a, b *stmt.Insert) string {
	shared := min(len(a.Static), len(b.Static))
	if a.Table.FullName() != b.Table.FullName() || !slices.Equal(a.Static[:shared], b.Static[:shared]) {
		return ""
	}
	name := a.Table.FullName()
	for i, value := range a.Static[:shared] {
		name += fmt.Sprintf("/%s=%s", a.Table.PartitionColumns[i].Name, value)
	}
	return name
}
