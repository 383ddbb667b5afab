// Package plan is the typed form of a query, which the binder makes and the emitter spells.
//
// Expressions name columns by id, never by name or position, so a subtree means the same wherever
// it is moved. Plans are immutable: a rewrite copies the nodes that it changes.
package plan

import "github.com/windrow-project/windrow/internal/sql/types"

// ColumnID identifies a column within one statement.
type ColumnID int

// Column is a column that a node produces. Name is for people only.
type Column struct {
	ID   ColumnID
	Name string
	Type types.Type
}

// IDs hands out the column ids of one statement.
type IDs struct{ last ColumnID }

// New returns a column that is distinct from every other of the statement.
func (ids *IDs) New(name string, t types.Type) Column {
	ids.last++
	return Column{ID: ids.last, Name: name, Type: t}
}

// Expr is a typed scalar expression: *Ref, *Literal, *Call, *Lambda or *Subquery.
// Every conversion in it is an explicit cast.
type Expr interface{ Type() types.Type }

// Ref reads a column of the node's input, of an enclosing query, or a lambda's parameter.
type Ref struct{ Column Column }

// Literal is a constant. Value is nil for NULL, and otherwise, by type: bool; int64; float64;
// string for text, BINARY, JSON and the digits of a DECIMAL; time.Time for dates and times
// (an instant for DATETIME and TIMESTAMP, a wall clock in UTC for DATE and TIMESTAMP_NTZ).
type Literal struct {
	Value  any
	Result types.Type
	// Nightly marks a value that will be another tomorrow: the clock, or MAX_PT.
	Nightly bool
}

// Call applies an entry of the function table. Operators, CASE and casts are calls too.
type Call struct {
	Name   string
	Args   []Expr
	Result types.Type
}

// The calls that rewrites look inside or build.
const (
	And    = "and"     // two or more conditions
	Or     = "or"      // two or more conditions
	Not    = "not"     // one condition
	Equal  = "="       // two values of one type
	IsNull = "is null" // one value
	Case   = "case"    // condition, value, …, and always an else value; IF is a Case
	Cast   = "cast"    // one value, converted to the call's Result
)

// Lambda is a function passed to another, such as TRANSFORM. Its type is its body's.
type Lambda struct {
	Params []Column
	Body   Expr
}

// SubqueryKind says how a subquery's rows become a value.
type SubqueryKind int

// The kinds of subquery.
const (
	Scalar SubqueryKind = iota
	Exists
	In
)

// Subquery is a query used as a value. It may read columns of the queries around it.
type Subquery struct {
	Kind     SubqueryKind
	Operands []Expr // for In: one for each column of Query, and of its type
	Query    Node
}

// AggCall applies an aggregate or a window function.
type AggCall struct {
	Name     string
	Args     []Expr // none for COUNT(*)
	Distinct bool
	Filter   Expr      // FILTER (WHERE …), or nil
	OrderBy  []SortKey // WITHIN GROUP (ORDER BY …)
	Result   types.Type
}

// Grouping names the AggCall behind GROUPING and GROUPING_ID. Its arguments refer to the
// Aggregate's key columns, the first being the high bit.
const Grouping = "grouping"

// SortKey is one term of an ordering.
type SortKey struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
}

// Type is the column's type.
func (e *Ref) Type() types.Type { return e.Column.Type }

// Type is the constant's type.
func (e *Literal) Type() types.Type { return e.Result }

// Type is the type of the call's result.
func (e *Call) Type() types.Type { return e.Result }

// Type is the type of the lambda's body.
func (e *Lambda) Type() types.Type { return e.Body.Type() }

// Type is that of a scalar subquery's column, and otherwise BOOLEAN.
func (e *Subquery) Type() types.Type {
	if e.Kind == Scalar {
		return e.Query.Output()[0].Type
	}
	return types.Boolean
}

// Ref returns an expression that reads the column.
func (c Column) Ref() Expr { return &Ref{Column: c} }

// Null returns the NULL of a type.
func Null(t types.Type) Expr { return &Literal{Result: t} }

// Bool returns TRUE or FALSE.
func Bool(v bool) Expr { return &Literal{Value: v, Result: types.Boolean} }

// Bigint returns a BIGINT constant.
func Bigint(v int64) Expr { return &Literal{Value: v, Result: types.Bigint} }

// String returns a STRING constant.
func String(v string) Expr { return &Literal{Value: v, Result: types.String} }
