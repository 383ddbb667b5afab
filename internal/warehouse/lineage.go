package warehouse

import "github.com/windrow-project/windrow/internal/sql/schema"

// Read is one scan of a table.
type Read struct {
	Table *schema.Table
	// Filter is the scan's condition on partition columns, in a self-contained form that the
	// engine can evaluate again on a later day. It is empty if the scan read every partition.
	Filter     string
	Partitions []schema.Partition
}

func (tx *transaction) recordLineage(reads []Read) error { return nil }
