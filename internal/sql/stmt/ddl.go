package stmt

import (
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/schema"
)

// CreateTable creates a table or a view. The table and its columns have no ids yet.
type CreateTable struct {
	Table                  *schema.Table
	IfNotExists, OrReplace bool
	Plan                   plan.Node // for AS: the rows, which commit with the table
}

// DropTable drops a table or a view. The binder has seen that it is of the kind the statement named.
type DropTable struct {
	Project, Name string
	IfExists      bool
}

// RenameTable renames a table or a view within its project.
type RenameTable struct {
	Table *schema.Table
	To    string
}

// AlterTable changes a table's columns, comment, lifecycle or properties.
type AlterTable struct {
	Table *schema.Table // as it was read
	To    *schema.Table // a changed copy, in which a new column has the id 0
}

// AddPartitions adds empty partitions.
type AddPartitions struct {
	Table       *schema.Table
	Partitions  [][]string
	IfNotExists bool
}

// DropPartitions drops the partitions that the scans resolve to. Unless IfExists, a scan that
// resolves to none is an error.
type DropPartitions struct {
	Table    *schema.Table
	Scans    []*plan.Scan
	IfExists bool
}

// Truncate empties the partitions that Scan resolves to.
type Truncate struct{ Scan *plan.Scan }

// RenamePartition gives a partition other values.
type RenamePartition struct {
	Table    *schema.Table
	From, To []string
}

// Touch restarts the lifecycle of the partitions that Scan resolves to.
type Touch struct{ Scan *plan.Scan }

// EnableLifecycle lets a table or one partition expire, or exempts it.
type EnableLifecycle struct {
	Table     *schema.Table
	Partition []string // or nil for the table
	Enable    bool
}

// Restore brings back kept data of a table, which may have been dropped.
type Restore struct {
	Project, Table string
	Partitions     [][]string // or nil for the whole table
	Version        string     // as ShowHistory lists it; empty for the one before the last change
}

// Grant lets another project read a table or call a function, or takes that back.
type Grant struct {
	Revoke                 bool
	Kind                   string // TABLE or FUNCTION
	Project, Name, Grantee string
}

// CreateProject creates a project.
type CreateProject struct {
	Name, Comment string
	IfNotExists   bool
}

// AddResource stores the file at Path, or names a table.
type AddResource struct {
	Resource *schema.Resource
	Path     string
	Replace  bool
}

// DropResource drops a resource.
type DropResource struct {
	Project, Name string
	IfExists      bool
}

// CreateFunction stores a user's function.
type CreateFunction struct {
	Resources []string // which should exist
	Function  *schema.Function
	OrReplace bool
}

// DropFunction drops a user's function.
type DropFunction struct {
	Project, Name string
	IfExists      bool
}

func (*CreateTable) statement()     {}
func (*DropTable) statement()       {}
func (*RenameTable) statement()     {}
func (*AlterTable) statement()      {}
func (*AddPartitions) statement()   {}
func (*DropPartitions) statement()  {}
func (*Truncate) statement()        {}
func (*RenamePartition) statement() {}
func (*Touch) statement()           {}
func (*EnableLifecycle) statement() {}
func (*Restore) statement()         {}
func (*Grant) statement()           {}
func (*CreateProject) statement()   {}
func (*AddResource) statement()     {}
func (*DropResource) statement()    {}
func (*CreateFunction) statement()  {}
func (*DropFunction) statement()    {}
