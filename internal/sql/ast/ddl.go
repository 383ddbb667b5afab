package ast

import "github.com/windrow-project/windrow/internal/sql/diag"

// ColumnDef defines a column. A view's columns have no Type.
type ColumnDef struct {
	diag.Span
	Name        Ident
	Type        Type
	NotNull     bool
	Default     Expr
	DefaultText string // Default as written
	Comment     string
}

// Property is 'key'='value'.
type Property struct {
	diag.Span
	Key, Value string
}

// CreateTable is CREATE TABLE, with one of Columns, Like and As.
type CreateTable struct {
	diag.Span
	Name                             Name
	External, IfNotExists, OrReplace bool
	Columns                          []ColumnDef
	Like                             *Name
	As                               *Query
	PrimaryKey                       []Ident
	Comment                          string
	PartitionedBy                    []ColumnDef
	ClusteredBy                      []Ident // the columns of CLUSTERED BY and SORTED BY
	Properties                       []Property
	Lifecycle                        int // days; 0 if not given

	StoredAs string // a format in lower case, or the class that STORED BY names
	Location string
	// RowFormat holds SERDEPROPERTIES, and ROW FORMAT DELIMITED under Hive's names for its
	// parts: field.delim, escape.delim, line.delim, serialization.null.format and so on.
	RowFormat []Property
}

// CreateView is CREATE VIEW.
type CreateView struct {
	diag.Span
	Name                   Name
	OrReplace, IfNotExists bool
	Columns                []ColumnDef
	Parameters             []Parameter
	Signature              string // the parameters and any RETURNS, as written
	Comment                string
	Body                   Routine
}

// Parameter declares a variable: a value of Type, a table, or a function that returns Type.
type Parameter struct {
	diag.Span
	Name      Ident
	Type      Type // the zero Type for ANY and for a table
	Table     bool
	Columns   []ColumnDef // of a table
	Function  bool
	Arguments []Type // of a function
}

// Routine is the body of a view or a SQL function: assignments, and then its value.
// RETURNS @r … BEGIN … END has the Variable @r as its Result.
type Routine struct {
	diag.Span
	Steps   []*Assign
	Result  Expr       // a *Subquery for a view's query
	Returns *Parameter // or nil
	Text    string     // what follows AS, as written
}

// CreateSQLFunction is CREATE SQL FUNCTION or, if Temporary, FUNCTION.
type CreateSQLFunction struct {
	diag.Span
	Name                 Name
	OrReplace, Temporary bool
	Parameters           []Parameter
	Body                 Routine
	Text                 string // the whole statement as written
}

// CreateFunction is CREATE FUNCTION f AS 'module.Class' USING resources or inline code.
type CreateFunction struct {
	diag.Span
	Name                              Name
	OrReplace, IfNotExists, Temporary bool
	Volatile                          bool // VOLATILE stands before FUNCTION
	Class                             string
	Resources                         []string
	Code                              *Code
	Text                              string // the whole statement as written
}

// Code is a #CODE … #END CODE block.
type Code struct {
	diag.Span
	Properties []Property
	Source     string
}

// AddResource is ADD PY, FILE, ARCHIVE, JAR or TABLE.
type AddResource struct {
	diag.Span
	Kind      string
	Source    string // a path, or a table's name
	Partition *PartitionSpec
	Alias     string
	Comment   string
	Force     bool
}

// CreateProject is CREATE PROJECT.
type CreateProject struct {
	diag.Span
	Name        Ident
	IfNotExists bool
	Comment     string
}

// Drop is DROP.
type Drop struct {
	diag.Span
	What     string // TABLE, VIEW, FUNCTION, RESOURCE or PROJECT
	Name     Name   // a resource's whole name, dots and all, is in Name.Name
	IfExists bool
}

// Truncate is TRUNCATE TABLE. Each of its Partitions is a condition, as in DropPartitions.
type Truncate struct {
	diag.Span
	Table      Name
	Partitions []Expr
}

// Alter is ALTER TABLE or ALTER VIEW.
type Alter struct {
	diag.Span
	View      bool
	Table     Name
	Partition *PartitionSpec // the one partition that the action applies to, or nil
	Action    AlterAction
}

// AlterAction is what an Alter does.
type AlterAction interface {
	Node
	alterAction()
}

// Rename is RENAME TO name.
type Rename struct {
	diag.Span
	To Name
}

// AddPartitions is ADD PARTITION.
type AddPartitions struct {
	diag.Span
	IfNotExists bool
	Partitions  []*PartitionSpec
}

// DropPartitions is DROP PARTITION. Each PARTITION (…) is one condition; its commas are ANDs.
type DropPartitions struct {
	diag.Span
	IfExists   bool
	Partitions []Expr
}

// RenamePartition is RENAME TO PARTITION.
type RenamePartition struct {
	diag.Span
	To *PartitionSpec
}

// AddColumns is ADD COLUMNS.
type AddColumns struct {
	diag.Span
	IfNotExists bool
	Columns     []ColumnDef
}

// DropColumns is DROP COLUMNS.
type DropColumns struct {
	diag.Span
	Columns []Ident
}

// ChangeColumn is CHANGE COLUMN. What is left out stays as it is.
type ChangeColumn struct {
	diag.Span
	Column, NewName Ident
	Type            *Type
	Comment         *string
	Nullable        bool
}

// SetLifecycle is SET LIFECYCLE.
type SetLifecycle struct {
	diag.Span
	Days int
}

// EnableLifecycle is ENABLE LIFECYCLE or DISABLE LIFECYCLE.
type EnableLifecycle struct {
	diag.Span
	Enable bool
}

// SetComment is SET COMMENT.
type SetComment struct {
	diag.Span
	Comment string
}

// SetProperties is SET TBLPROPERTIES.
type SetProperties struct {
	diag.Span
	Properties []Property
}

// Touch is TOUCH.
type Touch struct{ diag.Span }

// Relayout is an action that changes how MaxCompute stores a table and nothing that a query
// can see: MERGE SMALLFILES, COMPACT, CLUSTERED BY, RECOVER PARTITIONS.
type Relayout struct{ diag.Span }

func (*CreateTable) statement()       {}
func (*CreateView) statement()        {}
func (*CreateSQLFunction) statement() {}
func (*CreateFunction) statement()    {}
func (*AddResource) statement()       {}
func (*CreateProject) statement()     {}
func (*Drop) statement()              {}
func (*Truncate) statement()          {}
func (*Alter) statement()             {}

func (*Rename) alterAction()          {}
func (*AddPartitions) alterAction()   {}
func (*DropPartitions) alterAction()  {}
func (*RenamePartition) alterAction() {}
func (*AddColumns) alterAction()      {}
func (*DropColumns) alterAction()     {}
func (*ChangeColumn) alterAction()    {}
func (*SetLifecycle) alterAction()    {}
func (*EnableLifecycle) alterAction() {}
func (*SetComment) alterAction()      {}
func (*SetProperties) alterAction()   {}
func (*Touch) alterAction()           {}
func (*Relayout) alterAction()        {}
