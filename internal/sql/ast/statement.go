package ast

import "github.com/windrow-project/windrow/internal/sql/diag"

// Statement is one statement of a script. Its span leaves out the closing semicolon.
type Statement interface {
	Node
	statement()
}

// PartitionSpec is PARTITION (ds='x', region).
type PartitionSpec struct {
	diag.Span
	Columns []PartitionValue
}

// PartitionValue is one column of a PartitionSpec. A dynamic column has no Value.
type PartitionValue struct {
	diag.Span
	Name  Ident
	Value Expr
}

// Insert is INSERT INTO or INSERT OVERWRITE. A WITH before it is in With.
type Insert struct {
	diag.Span
	With      *With
	Overwrite bool
	Table     Name
	Partition *PartitionSpec
	Columns   []Ident
	Query     *Query
}

// MultiInsert is FROM source INSERT … INSERT …. The parser gives the source to each SELECT
// as its From, and the WITH to each Insert, so each can be read by itself.
type MultiInsert struct {
	diag.Span
	Source  Table
	Inserts []*Insert
}

// Target is the table that UPDATE, DELETE or MERGE changes.
type Target struct {
	diag.Span
	Table Name
	Alias Ident
}

// SetColumn is column = value.
type SetColumn struct {
	diag.Span
	Column Ident
	Value  Expr
}

// Update is UPDATE.
type Update struct {
	diag.Span
	With   *With
	Target Target
	Set    []SetColumn
	From   Table // or nil
	Where  Expr
}

// Delete is DELETE.
type Delete struct {
	diag.Span
	With   *With
	Target Target
	Where  Expr
}

// Merge is MERGE INTO.
type Merge struct {
	diag.Span
	With    *With
	Target  Target
	Source  Table
	On      Expr
	Clauses []MergeClause
}

// MergeClause is one WHEN of a Merge. INSERT is for rows not matched, the others for those matched.
type MergeClause struct {
	diag.Span
	Action    string // UPDATE, DELETE or INSERT
	Condition Expr
	Set       []SetColumn
	Columns   []Ident
	Values    []Expr // one Star for INSERT *
}

// Set is SET key=value or, if Project, SETPROJECT. With no Key it lists the settings.
type Set struct {
	diag.Span
	Project    bool
	Key, Value string
}

// Use is USE project.
type Use struct {
	diag.Span
	Project Ident
}

// Explain is EXPLAIN.
type Explain struct {
	diag.Span
	Statement Statement
}

// Show lists things. LIST FUNCTIONS and LIST RESOURCES arrive as it too.
type Show struct {
	diag.Span
	What    string // TABLES, VIEWS, FUNCTIONS, RESOURCES or PROJECTS
	Project Ident
	Like    string // a pattern with * or %, or empty
}

// ShowTable says something of one table. DESC arrives as it too.
type ShowTable struct {
	diag.Span
	What      string // DESC, DESC EXTENDED, COLUMNS, PARTITIONS, CREATE TABLE or HISTORY
	Table     Name
	Partition *PartitionSpec
}

// Describe is DESC PROJECT, DESC FUNCTION or DESC RESOURCE.
type Describe struct {
	diag.Span
	What string
	Name Name // empty for the current project
}

// Restore is RESTORE TABLE t [PARTITION (…) …] [TO VERSION AS OF 'v'].
type Restore struct {
	diag.Span
	Table      Name
	Partitions []*PartitionSpec
	Version    string // empty for the one before the last change
}

// Declare is @name type.
type Declare struct {
	diag.Span
	Variable Parameter
}

// Assign is @name := value. A query arrives as a *Subquery.
type Assign struct {
	diag.Span
	Name  Ident
	Value Expr
}

// If is IF (condition) … ELSE …. BEGIN and END only group the statements of a branch.
type If struct {
	diag.Span
	Condition  Expr
	Then, Else []Statement
}

// Grant is GRANT SELECT ON TABLE t TO PROJECT p, its like with EXECUTE ON FUNCTION, or the REVOKE of either.
type Grant struct {
	diag.Span
	Revoke  bool
	What    string // TABLE or FUNCTION
	Name    Name
	Project Ident
}

// Unsupported is a statement of MaxCompute's that Windrow recognises only to refuse it by name.
type Unsupported struct {
	diag.Span
	What string // such as CLONE
}

func (*Query) statement()       {}
func (*Insert) statement()      {}
func (*MultiInsert) statement() {}
func (*Update) statement()      {}
func (*Delete) statement()      {}
func (*Merge) statement()       {}
func (*Set) statement()         {}
func (*Use) statement()         {}
func (*Explain) statement()     {}
func (*Show) statement()        {}
func (*ShowTable) statement()   {}
func (*Describe) statement()    {}
func (*Restore) statement()     {}
func (*Declare) statement()     {}
func (*Assign) statement()      {}
func (*If) statement()          {}
func (*Grant) statement()       {}
func (*Unsupported) statement() {}
