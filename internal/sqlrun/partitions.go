package sqlrun

import (
	"context"
	"fmt"
	"strings"

	"github.com/windrow-project/windrow/internal/access"
	"github.com/windrow-project/windrow/internal/engine/duck"
	"github.com/windrow-project/windrow/internal/sql/ducksql"
	"github.com/windrow-project/windrow/internal/sql/emit"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/schema"
)

// chosen returns the values of the partitions that a scan resolves to, without looking at their files.
func (t *transaction) chosen(ctx context.Context, scan *plan.Scan) ([][]string, error) {
	values, err := t.snapshot.PartitionValues(ctx, scan.Table)
	if err != nil {
		return nil, err
	}
	return t.matching(ctx, t.project.Name, scan.Table, t.filterOf(scan), values)
}

// evaluate returns, for each of some partitions, the values of expressions that read only a scan's
// partition columns. It costs one small query, however many there are of either.
func (t *transaction) evaluate(ctx context.Context, scan *plan.Scan, partitions [][]string, exprs ...plan.Expr) ([][]any, error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	spelt := make([]string, len(exprs))
	for i, e := range exprs {
		spelt[i] = t.overPartitions(scan, e)
	}
	q := partitionQuery(t.project.Name, scan.Table, partitions, spelt...)
	q.Programs = t.programsOf(q.SQL)
	return t.Engine.All(ctx, q)
}

// Matching returns those of a table's partitions that meet the Filter of a warehouse.Read.
func (r *Runner) Matching(ctx context.Context, table *schema.Table, filter string, partitions [][]string) ([][]string, error) {
	return r.matching(ctx, table.Project, table, filter, partitions)
}

func (r *Runner) matching(ctx context.Context, project string, table *schema.Table, filter string, partitions [][]string) ([][]string, error) {
	if filter == "" || len(partitions) == 0 {
		return partitions, nil
	}
	condition, uses, err := splitFilter(filter)
	if err == nil && len(uses) > 0 {
		err = access.From(ctx).Need(access.Runner, "run the functions that chose a table's input")
	}
	if err != nil {
		return nil, err
	}
	q := partitionQuery(project, table, partitions, condition)
	q.Programs = uses
	verdicts, err := r.Engine.All(ctx, q)
	var kept [][]string
	for i, verdict := range verdicts {
		if verdict[0] == true {
			kept = append(kept, partitions[i])
		}
	}
	return kept, err
}

// overPartitions spells an expression for partitionQuery, and a nil one as nothing.
func (t *transaction) overPartitions(scan *plan.Scan, e plan.Expr) string {
	if e == nil {
		return ""
	}
	levels := make([]plan.Column, len(scan.Table.PartitionColumns))
	for _, c := range scan.Columns {
		if c.Partition {
			levels[c.Index] = c.Column
		}
	}
	return emit.Expr(e, levels, &t.settings)
}

// partitionQuery has a row for each partition, in order. Their levels are c0, c1, ….
func partitionQuery(project string, t *schema.Table, partitions [][]string, exprs ...string) duck.Query {
	// One string for each level is parsed far faster than a row for each partition.
	const separator = "\x01" // which no partition value may hold
	levels, values := make([]string, len(t.PartitionColumns)), make([]string, len(partitions))
	for i, c := range t.PartitionColumns {
		for j, partition := range partitions {
			values[j] = partition[i]
		}
		levels[i] = fmt.Sprintf("CAST(unnest(string_split(%s, '%s')) AS %s) AS c%d",
			ducksql.Quote(strings.Join(values, separator)), separator, ducksql.Type(c.Type), i)
	}
	sql := "SELECT " + strings.Join(exprs, ", ") + " FROM (SELECT " + strings.Join(levels, ", ") + ")"
	return duck.Query{Project: project, SQL: sql, NoFiles: true}
}
