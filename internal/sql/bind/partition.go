package bind

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/sql/types"
)

func requirePartitioned(span diag.Span, t *schema.Table) {
	if len(t.PartitionColumns) == 0 {
		fail(span, "%s is not partitioned", t.FullName())
	}
}

func columnNames(columns []schema.Column) []string {
	return each(columns, func(c schema.Column) string { return c.Name })
}

// columnIndex finds a column of a kind, such as "partition column", or fails.
func columnIndex(columns []schema.Column, kind string, name ast.Ident) int {
	i := slices.IndexFunc(columns, func(c schema.Column) bool { return c.Name == name.Name })
	if i < 0 {
		unresolved(name.Span, kind, name.Name, columnNames(columns))
	}
	return i
}

// levels puts the columns of a PARTITION clause in the table's order. One left out is nil.
func levels(t *schema.Table, spec *ast.PartitionSpec) []*ast.PartitionValue {
	requirePartitioned(spec.Span, t)
	ordered := make([]*ast.PartitionValue, len(t.PartitionColumns))
	for _, given := range spec.Columns {
		i := columnIndex(t.PartitionColumns, "partition column", given.Name)
		if ordered[i] != nil {
			fail(given.Span, "partition column %s is named twice", given.Name.Name)
		}
		ordered[i] = &given
	}
	return ordered
}

// staticValues returns the leading values of a clause that names every level.
func (b *Binder) staticValues(t *schema.Table, spec *ast.PartitionSpec) []string {
	var values []string
	for i, given := range levels(t, spec) {
		switch {
		case given == nil:
			fail(spec.Span, "PARTITION must name every level of %s: %s", t.FullName(), strings.Join(columnNames(t.PartitionColumns), ", "))
		case given.Value == nil:
		case len(values) < i:
			fail(given.Span, "static partition column %s cannot be below the dynamic %s", given.Name.Name, t.PartitionColumns[len(values)].Name)
		default:
			values = append(values, b.partitionValue(t.PartitionColumns[i], given.Value))
		}
	}
	return values
}

// wholePartition returns the values of a clause that must name exactly one partition.
func (b *Binder) wholePartition(t *schema.Table, spec *ast.PartitionSpec) []string {
	values := b.staticValues(t, spec)
	if len(values) < len(t.PartitionColumns) {
		fail(spec.Span, "partition column %s needs a value", t.PartitionColumns[len(values)].Name)
	}
	return values
}

func (b *Binder) partitionValue(column schema.Column, e ast.Expr) string {
	var text string
	if number, ok := e.(*ast.Literal); ok && number.Kind == ast.Integer {
		text = number.Value // as written, so that hh=07 is the partition 07
	} else {
		switch value := literalValue(b.expr(e, nil)).(type) {
		case string:
			text = value
		case int64:
			text = strconv.FormatInt(value, 10)
		default:
			failHint(e.Pos(), "to compute it, write PARTITION ("+column.Name+") and select it last",
				"the value of partition column %s must be a string or an integer, written out", column.Name)
		}
	}
	if !column.Type.IsInteger() {
		return text
	}
	n, err := strconv.ParseInt(text, 10, column.Type.Bits())
	if err != nil {
		fail(e.Pos(), "partition column %s is %s, which cannot hold '%s'", column.Name, column.Type, text)
	}
	return strconv.FormatInt(n, 10)
}

// literalValue is the value of a constant, and nil for any other expression.
func literalValue(e plan.Expr) any {
	if literal, ok := e.(*plan.Literal); ok {
		return literal.Value
	}
	return nil
}

// matchingPartitions selects the partitions that have a clause's values; all if there is no clause.
func (b *Binder) matchingPartitions(t *schema.Table, spec *ast.PartitionSpec) *plan.Scan {
	check(diag.Span{}, b.staleRows(t))
	scan := b.scan(t)
	if spec == nil {
		return scan
	}
	var conditions []plan.Expr
	for i, given := range levels(t, spec) {
		if given == nil {
			continue
		}
		if given.Value == nil {
			fail(given.Span, "partition column %s needs a value", given.Name.Name)
		}
		conditions = append(conditions, hasValue(scan.Output()[len(t.Columns)+i], b.partitionValue(t.PartitionColumns[i], given.Value)))
	}
	scan.Filter = plan.AllOf(conditions)
	return scan
}

// partitionsWhere selects the partitions that meet a condition. A bare number that a column must
// equal names a partition, as it does in INSERT: ds=1 is not ds='01' as well.
func (b *Binder) partitionsWhere(t *schema.Table, condition ast.Expr) *plan.Scan {
	node, sc := b.from(qualified(t, condition.Pos()), nil)
	scan := *node.(*plan.Scan)
	partitioning := scan.Output()[len(t.Columns):]
	terms := []ast.Expr{condition}
	if and, ok := condition.(*ast.Logical); ok && and.Op == "AND" {
		terms = and.Operands
	}
	var conditions []plan.Expr
	for _, term := range terms {
		if name, value, ok := namesPartition(term); ok {
			i := columnIndex(t.PartitionColumns, "partition column", name)
			conditions = append(conditions, hasValue(partitioning[i], b.partitionValue(t.PartitionColumns[i], value)))
			continue
		}
		bound := b.condition(term, sc)
		if used := plan.Uses(bound); len(used) == 0 || !used.Within(plan.SetOf(partitioning)) || hasSubquery(bound) {
			fail(term.Pos(), "a condition here must test partition columns and nothing else: %s", strings.Join(columnNames(t.PartitionColumns), ", "))
		}
		conditions = append(conditions, bound)
	}
	scan.Filter = plan.AllOf(conditions)
	return &scan
}

// namesPartition takes apart column = constant.
func namesPartition(e ast.Expr) (name ast.Ident, value ast.Expr, ok bool) {
	equality, ok := e.(*ast.Binary)
	if !ok || equality.Op != "=" {
		return name, nil, false
	}
	column, isColumn := equality.Left.(*ast.Column)
	if _, isLiteral := equality.Right.(*ast.Literal); !isColumn || !isLiteral || len(column.Parts) > 1 {
		return name, nil, false
	}
	return column.Parts[0], equality.Right, true
}

// qualified names t so that no CTE can hide it.
func qualified(t *schema.Table, span diag.Span) *ast.TableName {
	return &ast.TableName{Span: span, Name: ast.Name{Span: span, Project: t.Project, Name: t.Name}}
}

func partitionText(column plan.Column) plan.Expr {
	if column.Type.Is(types.KindString) {
		return column.Ref()
	}
	return &plan.Call{Name: plan.Cast, Args: []plan.Expr{column.Ref()}, Result: types.String}
}

func hasValue(column plan.Column, value string) plan.Expr {
	return predicate(plan.Equal, partitionText(column), plan.String(value))
}

// inPartitions tests whether the partition columns begin with one of the lists of values, of which
// there must be at least one, all of the same length.
func inPartitions(columns []plan.Column, partitions ...[]string) plan.Expr {
	if len(partitions[0]) == 0 {
		return plan.Bool(true)
	}
	below := map[string][][]string{}
	for _, values := range partitions {
		below[values[0]] = append(below[values[0]], values[1:])
	}
	values := slices.Sorted(maps.Keys(below))
	if len(partitions[0]) == 1 {
		return predicate("in", append([]plan.Expr{partitionText(columns[0])}, each(values, plan.String)...)...)
	}
	return plan.AnyOf(each(values, func(value string) plan.Expr {
		return predicate(plan.And, hasValue(columns[0], value), inPartitions(columns[1:], below[value]...))
	}))
}

func predicate(name string, args ...plan.Expr) plan.Expr {
	return &plan.Call{Name: name, Args: args, Result: types.Boolean}
}
