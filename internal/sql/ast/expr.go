package ast

import (
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// Expr is a scalar expression.
type Expr interface {
	Node
	expr()
}

// LiteralKind says how a constant was written.
type LiteralKind int

// The kinds of literal, with what Literal.Value holds for each.
const (
	Null    LiteralKind = iota
	Boolean             // "true" or "false"
	Integer             // digits with no suffix, which may be too many for any integer type
	String              // the text, unescaped and joined; \% and \_ keep their backslash
	Typed               // the text of a constant of Literal.Type: 1L, 1.5, 1.5BD, DATE '…', X'0A' (as bytes)
)

// Literal is a constant. A minus sign written before a number is part of its Value.
type Literal struct {
	diag.Span
	Kind  LiteralKind
	Value string // without any suffix
	// Type is that of a Typed literal: TINYINT, SMALLINT, BIGINT, FLOAT, DOUBLE,
	// DECIMAL, BINARY, DATE, DATETIME, TIMESTAMP, TIMESTAMP_NTZ or JSON.
	Type types.Kind
}

// Interval is INTERVAL '1' DAY or INTERVAL '1-2' YEAR TO MONTH.
type Interval struct {
	diag.Span
	Value    Expr
	Unit, To string // singular, such as DAY; To may be empty
}

// Column is a dotted name: c, t.c, or either followed by struct fields. Which is which
// depends on the scope. CURRENT_DATE and GROUPING__ID, with no parentheses, arrive as columns.
type Column struct {
	diag.Span
	Parts []Ident
}

// Variable is @name.
type Variable struct {
	diag.Span
	Name string // with the @
}

// Star is * or t.*, in a select list or as an argument.
type Star struct {
	diag.Span
	Qualifier []Ident
	Except    []Ident
	Replace   []SelectItem
}

// Field selects a struct's member from something other than a Column: a[0].f.
type Field struct {
	diag.Span
	Struct Expr
	Name   Ident
}

// Subscript is a[i] or m[k].
type Subscript struct {
	diag.Span
	Container, Index Expr
}

// Unary applies one of: + - ~ NOT.
type Unary struct {
	diag.Span
	Op      string
	Operand Expr
}

// Binary applies one of: ^ * / % DIV + - || & | = <> < <= > >= <=>.
// The spellings == and != arrive as = and <>, and IS [NOT] DISTINCT FROM as <=>, negated as needed.
type Binary struct {
	diag.Span
	Op          string
	Left, Right Expr
}

// Logical joins two or more conditions with AND or OR. A chain is one node, however long.
type Logical struct {
	diag.Span
	Op       string
	Operands []Expr
}

// Is tests Operand IS [NOT] NULL, TRUE or FALSE.
type Is struct {
	diag.Span
	Operand Expr
	Not     bool
	What    string
}

// Between is [NOT] BETWEEN.
type Between struct {
	diag.Span
	Operand, Low, High Expr
	Not                bool
}

// In is [NOT] IN, with either a List or a Query. Operand and the list's items may be Tuples.
type In struct {
	diag.Span
	Operand Expr
	Not     bool
	List    []Expr
	Query   *Query
}

// Like is [NOT] LIKE or RLIKE. REGEXP arrives as RLIKE.
type Like struct {
	diag.Span
	Op         string
	Operand    Expr
	Not        bool
	Quantifier string // ANY or ALL; empty when there is one plain pattern
	Patterns   []Expr
	Escape     Expr // or nil
}

// Tuple is two or more values in parentheses.
type Tuple struct {
	diag.Span
	Items []Expr
}

// Case is CASE, with or without an Operand and an Else.
type Case struct {
	diag.Span
	Operand Expr
	Whens   []When
	Else    Expr
}

// When is one branch of a Case.
type When struct {
	diag.Span
	Condition, Result Expr
}

// Cast is CAST or, if Safe, SAFE_CAST or TRY_CAST.
type Cast struct {
	diag.Span
	Operand Expr
	Type    Type
	Safe    bool
}

// Call applies a function of any kind, IF included. Special spellings arrive as plain calls:
// EXTRACT(YEAR FROM d) as year(d), TRIM(LEADING c FROM s) as ltrim(s, c), and
// SUBSTRING(s FROM a FOR n) as substring(s, a, n). COUNT(*) has one argument, a Star.
type Call struct {
	diag.Span
	Name        Name // Project is set by project:f(…)
	Args        []Expr
	Distinct    bool
	IgnoreNulls bool
	WithinGroup []OrderItem
	Filter      Expr    // or nil
	Over        *Window // or nil
}

// Window is what follows OVER. OVER w has only a Base.
type Window struct {
	diag.Span
	Base        Ident // a window of the WINDOW clause
	PartitionBy []Expr
	OrderBy     []OrderItem
	Frame       *Frame
}

// Frame bounds a window. With no BETWEEN, To is CURRENT ROW.
type Frame struct {
	diag.Span
	Unit     string // ROWS, RANGE or GROUPS
	From, To Bound
	Exclude  string // CURRENT ROW, GROUP, TIES, or empty
}

// Bound is one end of a Frame.
type Bound struct {
	diag.Span
	Kind   string // PRECEDING, CURRENT ROW or FOLLOWING
	Offset Expr   // nil for UNBOUNDED and CURRENT ROW
}

// Lambda is x -> e, (x, y) -> e or FUNCTION (@x) AS e.
type Lambda struct {
	diag.Span
	Params []Ident
	Body   Expr
}

// Subquery is a query used as a value.
type Subquery struct {
	diag.Span
	Query *Query
}

// Exists is EXISTS (query).
type Exists struct {
	diag.Span
	Query *Query
}

func (*Literal) expr()   {}
func (*Interval) expr()  {}
func (*Column) expr()    {}
func (*Variable) expr()  {}
func (*Star) expr()      {}
func (*Field) expr()     {}
func (*Subscript) expr() {}
func (*Unary) expr()     {}
func (*Binary) expr()    {}
func (*Logical) expr()   {}
func (*Is) expr()        {}
func (*Between) expr()   {}
func (*In) expr()        {}
func (*Like) expr()      {}
func (*Tuple) expr()     {}
func (*Case) expr()      {}
func (*Cast) expr()      {}
func (*Call) expr()      {}
func (*Lambda) expr()    {}
func (*Subquery) expr()  {}
func (*Exists) expr()    {}
