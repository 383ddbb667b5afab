package bind

import (
	"slices"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/functions"
	"github.com/windrow-project/windrow/internal/sql/plan"
)

func (b *Binder) negateIf(not bool, span diag.Span, condition plan.Expr) plan.Expr {
	if !not {
		return condition
	}
	return b.apply(span, plan.Not, condition)
}

func (b *Binder) binary(e *ast.Binary, sc *scope) plan.Expr {
	if _, isRow := e.Left.(*ast.Tuple); !isRow {
		return b.apply(e.Span, strings.ToLower(e.Op), b.expr(e.Left, sc), b.expr(e.Right, sc))
	}
	operator := e.Op
	if operator == "<>" {
		operator = plan.Equal
	} else if operator != plan.Equal && operator != "<=>" {
		fail(e.Span, "%s between lists of values is not supported", e.Op)
	}
	return b.negateIf(e.Op == "<>", e.Span, b.compareRows(e.Right.Pos(), operator, b.row(e.Left, sc), b.row(e.Right, sc)))
}

// row binds the items of a tuple, or a single value.
func (b *Binder) row(e ast.Expr, sc *scope) []plan.Expr {
	if tuple, ok := e.(*ast.Tuple); ok {
		return b.exprs(tuple.Items, sc)
	}
	return []plan.Expr{b.expr(e, sc)}
}

func (b *Binder) compareRows(span diag.Span, operator string, left, right []plan.Expr) plan.Expr {
	checkWidths(span, len(left), len(right))
	conditions := make([]plan.Expr, len(left))
	for i := range left {
		conditions[i] = b.apply(span, operator, left[i], right[i])
	}
	return plan.AllOf(conditions)
}

func checkWidths(span diag.Span, left, right int) {
	if left != right {
		fail(span, "cannot compare %s with %d", counted(left, "value"), right)
	}
}

func (b *Binder) is(e *ast.Is, sc *scope) plan.Expr {
	if e.What == "NULL" {
		return b.apply(e.Span, plan.IsNull, b.expr(e.Operand, sc))
	}
	return b.apply(e.Span, "<=>", b.condition(e.Operand, sc), plan.Bool(e.What == "TRUE"))
}

func (b *Binder) between(e *ast.Between, sc *scope) plan.Expr {
	value, bounds := b.expr(e.Operand, sc), b.exprs([]ast.Expr{e.Low, e.High}, sc)
	return b.once(e.Span, value, bounds, func(value plan.Expr) plan.Expr {
		return plan.AllOf([]plan.Expr{b.apply(e.Span, ">=", value, bounds[0]), b.apply(e.Span, "<=", value, bounds[1])})
	})
}

func (b *Binder) like(e *ast.Like, sc *scope) plan.Expr {
	text, patterns := b.expr(e.Operand, sc), b.exprs(e.Patterns, sc)
	var escape []plan.Expr
	if e.Escape != nil {
		escape = append(escape, b.expr(e.Escape, sc))
	}
	match := func(text plan.Expr) plan.Expr {
		matches := each(patterns, func(pattern plan.Expr) plan.Expr {
			args := append([]plan.Expr{text, pattern}, escape...)
			return b.negateIf(e.Not, e.Span, b.apply(e.Span, strings.ToLower(e.Op), args...))
		})
		if e.Quantifier == "ALL" {
			return plan.AllOf(matches)
		}
		return plan.AnyOf(matches)
	}
	if len(patterns) == 1 {
		return match(text)
	}
	return b.once(e.Span, text, slices.Concat(patterns, escape), match)
}

func (b *Binder) in(e *ast.In, sc *scope) plan.Expr {
	operands := b.row(e.Operand, sc)
	if e.Query != nil {
		return b.inQuery(e.Query.Span, operands, b.subquery(e.Query, sc))
	}
	if len(operands) == 1 {
		return b.apply(e.Span, "in", append(operands, b.exprs(e.List, sc)...)...)
	}
	rows := each(e.List, func(item ast.Expr) []plan.Expr {
		row := b.row(item, sc)
		checkWidths(item.Pos(), len(operands), len(row))
		return row
	})
	// Comparisons can prune partitions, but a long list runs faster as a table.
	const longList = 256
	if len(rows) > longList || slices.ContainsFunc(operands, isVolatile) {
		return b.inQuery(e.Span, operands, b.valuesTable(e.Span, rows))
	}
	for _, operand := range operands {
		b.grow(e.Span, sizeOf(operand)*len(rows))
	}
	return plan.AnyOf(each(rows, func(row []plan.Expr) plan.Expr { return b.compareRows(e.Span, plan.Equal, operands, row) }))
}

func (b *Binder) inQuery(span diag.Span, operands []plan.Expr, query plan.Node) plan.Expr {
	values := plan.Refs(query.Output())
	checkWidths(span, len(operands), len(values))
	for i := range operands {
		pair, err := functions.Comparands([]plan.Expr{operands[i], values[i]}, b.env())
		check(span, err)
		operands[i], values[i] = pair[0], pair[1]
	}
	return &plan.Subquery{Kind: plan.In, Operands: operands, Query: b.converted(query, values)}
}

// converted returns n with each column replaced by the value in its position, which is either
// that column or a conversion of it.
func (b *Binder) converted(n plan.Node, values []plan.Expr) plan.Node {
	items, changed := plan.Keep(n.Output()), false
	for i, value := range values {
		if _, kept := value.(*plan.Ref); !kept {
			items[i], changed = b.assign(items[i].Column.Name, value), true
		}
	}
	if !changed {
		return n
	}
	return &plan.Project{Input: n, Items: items}
}

// assign gives a value a new column.
func (b *Binder) assign(name string, value plan.Expr) plan.Assignment {
	return plan.Assignment{Column: b.ids.New(name, value.Type()), Expr: value}
}
