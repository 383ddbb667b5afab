package warehouse

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/schema"
)

// NewTable gives a definition and its columns their ids, so that files can be written for the
// table and committed along with its creation.
func NewTable(definition schema.Table) *schema.Table {
	t := definition
	t.ID = 1 + rand.Int64N(1<<53-1) // small enough for any reader of JSON
	t.Project, t.Name, t.Evolved = strings.ToLower(t.Project), strings.ToLower(t.Name), false
	t.Columns, t.PartitionColumns = slices.Clone(t.Columns), slices.Clone(t.PartitionColumns)
	for i := range t.Columns {
		t.Columns[i].ID = 1 + i
	}
	for i := range t.PartitionColumns {
		t.PartitionColumns[i].ID = 1 + len(t.Columns) + i
	}
	return &t
}

// CreateTable creates a table or view, which NewTable returned. If its name was taken only after
// the snapshot, that is a conflict.
type CreateTable struct{ Table *schema.Table }

func (c CreateTable) apply(tx *transaction) error {
	t := *c.Table
	t.Created = time.UnixMilli(tx.now)
	if t.ID == 0 {
		return fmt.Errorf("table %s has no id", t.FullName())
	}
	if found, err := tx.row(`SELECT name FROM projects WHERE name = $1`, []any{t.Project}, new(string)); err != nil {
		return err
	} else if !found {
		return diag.Errorf(diag.Semantic, "project %s does not exist", t.Project)
	}
	if err := tx.putTable(tableRow{Table: &t, lastColumn: len(t.Columns) + len(t.PartitionColumns)}); err != nil {
		return err
	}
	if len(t.PartitionColumns) > 0 || t.External != nil || t.View != nil {
		return nil
	}
	return tx.putPartition(&t, "", tx.newPartition())
}

// DropTable drops a table or view. An external table's files are left alone.
type DropTable struct{ Table *schema.Table }

func (c DropTable) apply(tx *transaction) error {
	if err := tx.checkTarget(c.Table); err != nil {
		return err
	}
	delete(tx.targets, c.Table.ID)
	if err := tx.retire(c.Table, "tables", `id = $2`, c.Table.ID); err != nil {
		return err
	}
	if err := tx.retire(c.Table, "partitions", `table_id = $2`, c.Table.ID); err != nil {
		return err
	}
	return tx.retire(c.Table, "files", `table_id = $2`, c.Table.ID)
}

// AlterTable replaces the definition of the table that has the same id: its name, columns, comment
// and so on. A column whose id is zero is new.
type AlterTable struct{ Table *schema.Table }

func (c AlterTable) apply(tx *transaction) error {
	if err := tx.checkTarget(c.Table); err != nil {
		return err
	}
	rows, err := findTables(tx.ctx, tx, `id = $1 AND died IS NULL`, c.Table.ID)
	if err != nil {
		return err
	}
	row := rows[0]
	old, t := row.Table, *c.Table
	t.Project, t.Name, t.Created = old.Project, strings.ToLower(t.Name), old.Created
	t.Columns = slices.Clone(t.Columns)
	for i := range t.Columns {
		if t.Columns[i].ID == 0 {
			row.lastColumn++
			t.Columns[i].ID = row.lastColumn
		}
	}
	t.Evolved = old.Evolved || !slices.EqualFunc(old.Columns, t.Columns, func(a, b schema.Column) bool {
		return a.ID == b.ID && a.Name == b.Name && a.Type.Equal(b.Type)
	})
	if err := tx.retire(old, "tables", `id = $2`, t.ID); err != nil {
		return err
	}
	row.Table = &t
	tx.cleanAt = tx.now // to learn when data expires under the new definition
	return tx.putTable(row)
}

// checkTarget fails if a table that is to be changed has been altered or dropped since the snapshot.
func (tx *transaction) checkTarget(t *schema.Table) error {
	if tx.targets[t.ID] {
		return nil
	}
	var born int64
	found, err := tx.row(`SELECT born FROM tables WHERE id = $1 AND died IS NULL`, []any{t.ID}, &born)
	if err == nil && (!found || tx.since(born)) {
		err = fmt.Errorf("table %s %w", t.FullName(), ErrConflict)
	}
	tx.targets[t.ID] = err == nil
	return err
}

func (tx *transaction) putTable(row tableRow) error {
	if err := checkDefinition(row.Table); err != nil {
		return err
	}
	var born int64
	switch taken, err := tx.row(`SELECT born FROM tables WHERE project = $1 AND name = $2 AND died IS NULL`, []any{row.Project, row.Name}, &born); {
	case err != nil:
		return err
	case taken && tx.since(born):
		return fmt.Errorf("table %s %w", row.FullName(), ErrConflict)
	case taken:
		return diag.Errorf(diag.TableExists, "table or view %s already exists", row.FullName())
	}
	definition, err := json.Marshal(row.Table)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO tables VALUES ($1, $2, NULL, $3, $4, $5, $6, $7, $8, $9)`,
		row.ID, tx.seq, row.Project, row.Name, row.Created.UnixMilli(), row.LifecycleDays, row.lastColumn, row.historyFrom, string(definition))
}

func checkDefinition(t *schema.Table) error {
	switch {
	case len(t.Columns) > MaxColumns:
		return diag.Errorf(diag.DDL, "table %s would have %d columns; the limit is %d", t.FullName(), len(t.Columns), MaxColumns)
	case len(t.PartitionColumns) > MaxPartitionLevels:
		return diag.Errorf(diag.DDL, "table %s would have %d partition columns; the limit is %d", t.FullName(), len(t.PartitionColumns), MaxPartitionLevels)
	}
	names := map[string]bool{}
	for _, column := range slices.Concat(t.Columns, t.PartitionColumns) {
		name := strings.ToLower(column.Name)
		if names[name] {
			return diag.Errorf(diag.DDL, "table %s would have two columns named %s", t.FullName(), name)
		}
		names[name] = true
	}
	return nil
}
