package sqlrun

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/windrow-project/windrow/internal/engine/duck"
	"github.com/windrow-project/windrow/internal/sql/schema"
)

// engineQuery is sql with the transaction's reach. The project's own tables are always in it, since
// to widen a reach later costs a new database.
func (t *transaction) engineQuery(sql string) duck.Query {
	return duck.Query{Project: t.project.Name, SQL: sql, Programs: t.programsOf(sql), Reach: append(slices.Sorted(maps.Keys(t.reach)), t.Warehouse.DataDir(t.project.Name))}
}

// addReach lets the transaction's queries read the files of some of a table's partitions.
func (t *transaction) addReach(table *schema.Table, partitions []schema.Partition) {
	if table.External == nil {
		t.reach[t.Warehouse.DataDir(table.Project)] = true
		return
	}
	root := table.External.Location
	t.reach[root] = true
	// The engine judges a path by where its links lead.
	seen := map[string]bool{}
	for _, partition := range partitions {
		for _, file := range partition.Files {
			for path := file.Path; len(path) > len(root) && !seen[path]; path = filepath.Dir(path) {
				seen[path] = true
				if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
					if target, err := filepath.EvalSymlinks(path); err == nil { // or else the query will say why not
						t.reach[target] = true
					}
				}
			}
		}
	}
}
