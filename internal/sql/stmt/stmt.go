// Package stmt holds bound statements: names are resolved, values are converted to their columns'
// types, and every rule that a schema can settle has been checked. What depends on the catalog's
// state at the moment of commit, such as whether a table or a partition exists, is for whoever
// executes them.
//
// A partition is given by its values in level order, as text. Integers are in their shortest form.
package stmt

import (
	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/schema"
)

// Statement is a pointer to one of this package's types.
type Statement interface{ statement() }

// Query shows rows to the user.
type Query struct{ Plan plan.Node }

// Insert writes rows to a table.
type Insert struct {
	Table *schema.Table
	// Plan produces the table's columns and then the partition columns that follow the Static ones.
	Plan plan.Node
	// Static holds the leading partition values. If it holds them all, as it does for an unpartitioned
	// table, that partition is written even when there are no rows.
	Static []string
	// Overwrite replaces each partition that is written, rather than adding to it.
	Overwrite bool
	// Emptied lists further partitions that an overwrite replaces even if they receive no rows.
	Emptied [][]string
}

// MultiInsert is several inserts that read one snapshot and commit together.
type MultiInsert struct{ Inserts []*Insert }

// Mutate is UPDATE, DELETE or MERGE: an overwrite of just the partitions in which a row changes.
// Both steps must read the same snapshot.
type Mutate struct {
	Table *schema.Table
	// Touched produces a row for each such partition, with a STRING for each partition column and
	// then one column to ignore. If it produces none, there is nothing to do.
	Touched plan.Node
	// Rewrite returns the overwrite, given the values that Touched produced.
	Rewrite func(touched [][]string) *Insert
}

// Staged is a MultiInsert or a Mutate whose source must be computed once, beforehand.
type Staged struct {
	Source plan.Node
	// Then returns the statement to run, given the Parquet file that holds Source's rows as c0, c1, ….
	Then func(path string) (Statement, error)
	// Direct is the statement with its source in place. It says what is read and written.
	Direct Statement
}

// Explain shows how a statement would run.
type Explain struct{ Statement Statement }

// If runs one list of statements or the other, each bound when its turn comes.
type If struct {
	Condition  plan.Node // one row of one BOOLEAN, which is never NULL
	Then, Else []ast.Statement
}

// Nothing is a statement with no work left: an assignment, which the binder has noted; a change
// of layout; a CREATE TABLE IF NOT EXISTS … AS of a table that exists.
type Nothing struct{}

// Set changes a setting for the rest of the script or, if Project, the project's default.
// With no Key it lists the settings.
type Set struct {
	Project    bool
	Key, Value string
}

// Use changes the script's current project.
type Use struct{ Project string }

// Listing is what a Show lists.
type Listing string

// The listings.
const (
	Tables    Listing = "TABLES" // and views
	Views     Listing = "VIEWS"
	Functions Listing = "FUNCTIONS"
	Resources Listing = "RESOURCES"
	Projects  Listing = "PROJECTS"
	Grants    Listing = "GRANTS"
)

// Show lists the names that Match accepts.
type Show struct {
	What    Listing
	Project string
	Match   func(name string) bool
}

// ShowPartitions lists the partitions that Scan resolves to.
type ShowPartitions struct{ Scan *plan.Scan }

// ShowCreateTable prints DDL(Table).
type ShowCreateTable struct{ Table *schema.Table }

// ShowHistory lists the kept versions of a table, which may have been dropped.
type ShowHistory struct {
	Project, Table string
	Partition      []string // or nil for all
}

// DescribeTable describes a table or one of its partitions. SHOW COLUMNS is this too.
type DescribeTable struct {
	Table     *schema.Table
	Partition []string
	Extended  bool
}

// DescribeProject describes a project.
type DescribeProject struct{ Project string }

// DescribeFunction describes a built-in function or a user's.
type DescribeFunction struct{ Project, Name string }

// DescribeResource describes a resource.
type DescribeResource struct{ Project, Name string }

func (*Query) statement()            {}
func (*Insert) statement()           {}
func (*MultiInsert) statement()      {}
func (*Mutate) statement()           {}
func (*Staged) statement()           {}
func (*Explain) statement()          {}
func (*If) statement()               {}
func (*Nothing) statement()          {}
func (*Set) statement()              {}
func (*Use) statement()              {}
func (*Show) statement()             {}
func (*ShowPartitions) statement()   {}
func (*ShowCreateTable) statement()  {}
func (*ShowHistory) statement()      {}
func (*DescribeTable) statement()    {}
func (*DescribeProject) statement()  {}
func (*DescribeFunction) statement() {}
func (*DescribeResource) statement() {}
