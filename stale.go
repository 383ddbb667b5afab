package windrow

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/warehouse"
)

// StaleOutput is a partition whose inputs have changed since it was written.
type StaleOutput struct {
	Table     string    `json:"table"`
	Partition string    `json:"partition,omitempty"` // such as ds=20250107; empty if the table has none
	Instance  string    `json:"instance"`            // that wrote it
	Written   time.Time `json:"written"`
	// Input is the first table or partition found that makes it stale, and Reason says what became
	// of that: it "changed", "arrived late", "was dropped" or "is stale".
	Input  string `json:"input"`
	Reason string `json:"reason"`
}

func (c *localClient) Stale(ctx context.Context, names ...string) (outputs []StaleOutput, err error) {
	snapshot, err := c.warehouse.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, snapshot.Close()) }()
	if len(names) == 0 {
		if names, err = snapshot.TableNames(ctx, c.project.Name); err != nil {
			return nil, err
		}
	}
	tables := make([]*schema.Table, len(names))
	for i, name := range names {
		if tables[i], err = snapshot.Resolve(ctx, c.project.Name, name); err != nil {
			return nil, err
		}
	}
	found, err := snapshot.Stale(ctx, tables, c.sql.Matching)
	local := func(name string) string { return strings.TrimPrefix(name, c.project.Name+".") }
	for _, s := range found {
		instance, _, _ := strings.Cut(s.Statement, "/")
		outputs = append(outputs, StaleOutput{local(s.Table.FullName()), warehouse.PartitionName(s.Table, s.Values), instance, s.Written, local(s.Input), string(s.Reason)})
	}
	return outputs, err
}
