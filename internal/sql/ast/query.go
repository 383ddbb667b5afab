package ast

import "github.com/windrow-project/windrow/internal/sql/diag"

// Query is a body with the clauses that apply to all of it. It is also a Statement, and a Body
// when it stands in parentheses.
type Query struct {
	diag.Span
	With         *With
	Body         Body
	OrderBy      []OrderItem
	DistributeBy []Expr      // DISTRIBUTE BY and ZORDER BY, which only lay rows out
	SortBy       []OrderItem // SORT BY and CLUSTER BY
	Limit        *Limit
}

// Body is a *Select, a *SetOp, a *Values or a *Query.
type Body interface {
	Node
	body()
}

// With is a list of common table expressions.
type With struct {
	diag.Span
	Recursive bool
	Tables    []CTE
}

// CTE is name [(columns)] AS (query).
type CTE struct {
	diag.Span
	Name    Ident
	Columns []Ident
	Query   *Query
}

// OrderItem is one term of an ordering.
type OrderItem struct {
	diag.Span
	Expr       Expr
	Descending bool
	Nulls      string // FIRST, LAST, or empty
}

// Limit is LIMIT and OFFSET.
type Limit struct {
	diag.Span
	Count, Offset int64
}

// SetOp applies one operator to two or more inputs, from left to right. A run of the same
// operator is one node, however long. MINUS arrives as EXCEPT.
type SetOp struct {
	diag.Span
	Op     string // UNION, INTERSECT or EXCEPT
	All    bool
	Inputs []Body
}

// Values is a list of rows: a Body, or a Table when inside an Aliased.
type Values struct {
	diag.Span
	Rows [][]Expr
}

// Select is one SELECT. Hints are dropped, but for noting a MAPJOIN.
type Select struct {
	diag.Span
	MapJoin   bool
	Distinct  bool
	Items     []SelectItem
	Transform *Transform // if set, Items are what it is fed
	From      Table      // or nil
	Where     Expr
	GroupBy   *GroupBy
	Having    Expr
	Windows   []NamedWindow
	Qualify   Expr
}

// SelectItem is an expression or a Star, with its names.
type SelectItem struct {
	diag.Span
	Expr    Expr
	Alias   Ident
	Aliases []Ident // AS (k, v), for a table function
}

// Transform is SELECT TRANSFORM(…) USING 'command'.
type Transform struct {
	diag.Span
	Command   string
	Resources []string
	Columns   []ColumnDef // empty if there is no AS; a column with the zero Type is a STRING
	// The ROW FORMAT of what the command reads and writes, with keys as in CreateTable.RowFormat.
	InputFormat, OutputFormat []Property
}

// GroupBy is a GROUP BY clause. Its grouping sets are the cross product of its items' sets.
// WITH ROLLUP and WITH CUBE arrive as one item of that kind.
type GroupBy struct {
	diag.Span
	Items []GroupItem
	// Declared holds a and b of Hive's GROUP BY a, b GROUPING SETS (…): they are keys,
	// but in no set unless listed there.
	Declared []Expr
}

// GroupKind says what a GroupItem is.
type GroupKind int

// The kinds of GroupItem.
const (
	GroupKey GroupKind = iota // one list of keys, usually of one
	Rollup
	Cube
	GroupingSets // ROLLUP and CUBE may stand inside, so this kind has Items rather than Lists
)

// GroupItem is one item of GROUP BY. ROLLUP (a, (b, c)) has the lists [a] and [b, c].
type GroupItem struct {
	diag.Span
	Kind  GroupKind
	Lists [][]Expr
	Items []GroupItem
}

// NamedWindow is an entry of the WINDOW clause.
type NamedWindow struct {
	diag.Span
	Name   Ident
	Window *Window
}

// Table is what may follow FROM: *TableName, *TableCall, *Query, *Values, *Aliased, *Join,
// *LateralView, *Pivot, *Unpivot or *Sample.
type Table interface {
	Node
	table()
}

// TableName reads a table, a view, a CTE or, if the name begins with @, a table variable.
type TableName struct {
	diag.Span
	Name Name
}

// TableCall reads a view with parameters, or a table function: FROM v(3).
type TableCall struct {
	diag.Span
	Name Name
	Args []Expr
}

// Aliased names a table, and perhaps its columns.
type Aliased struct {
	diag.Span
	Table   Table
	Alias   Ident
	Columns []Ident
}

// JoinKind says which rows a join keeps.
type JoinKind int

// The kinds of join. A comma is a CrossJoin, which binds as tightly as any other.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	AntiJoin
	CrossJoin
)

// Join pairs two tables. It has at most one of Natural, On and Using.
type Join struct {
	diag.Span
	Kind        JoinKind
	Left, Right Table
	Natural     bool
	On          Expr
	Using       []Ident
}

// LateralView adds the columns of a table function to each row of Input.
type LateralView struct {
	diag.Span
	Input   Table
	Outer   bool
	Call    *Call
	Alias   Ident
	Columns []Ident // may be empty
}

// Pivot turns the values of the For columns into columns.
type Pivot struct {
	diag.Span
	Input      Table
	Aggregates []SelectItem
	For        []Ident
	In         []SelectItem // each a Tuple if there are several For columns
}

// Unpivot turns columns into rows: UNPIVOT (Values FOR For IN (In)).
type Unpivot struct {
	diag.Span
	Input        Table
	IncludeNulls bool
	Values, For  []Ident
	In           []UnpivotItem
}

// UnpivotItem is one column for each of Unpivot.Values, with one label for each of Unpivot.For, or none.
type UnpivotItem struct {
	diag.Span
	Columns []Ident
	Labels  []Expr
}

// Sample is TABLESAMPLE.
type Sample struct {
	diag.Span
	Input  Table
	Unit   string  // PERCENT, ROWS or BUCKET
	Amount float64 // the percentage, the number of rows, or x of BUCKET x OUT OF y
	OutOf  int64
	On     []Expr
}

func (*Query) body()  {}
func (*Select) body() {}
func (*SetOp) body()  {}
func (*Values) body() {}

func (*TableName) table()   {}
func (*TableCall) table()   {}
func (*Query) table()       {}
func (*Values) table()      {}
func (*Aliased) table()     {}
func (*Join) table()        {}
func (*LateralView) table() {}
func (*Pivot) table()       {}
func (*Unpivot) table()     {}
func (*Sample) table()      {}
