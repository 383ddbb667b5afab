package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/workflow/flow"
)

// statementKey starts the name of each commit that a SQL step makes. A partition thus says which
// period wrote it for as long as it exists, long after the run has left the history.
func statementKey(instance, project string, run flow.Run) string {
	return fmt.Sprintf("%s/%s/%s/%d", instance, project, run.Job, run.Scheduled.UnixMilli())
}

// stalePeriods returns, in order, the scheduled times of a workflow's runs whose output is stale.
func (e *Engine) stalePeriods(ctx context.Context, name string, zone *time.Location) (times []time.Time, err error) {
	snapshot, err := e.host.Warehouse.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	names, err := snapshot.TableNames(ctx, e.host.Project)
	if err != nil {
		return nil, err
	}
	tables := make([]*schema.Table, len(names))
	for i, name := range names {
		if tables[i], err = snapshot.Table(ctx, e.host.Project, name); err != nil {
			return nil, err
		}
	}
	stale, err := snapshot.Stale(ctx, tables, e.host.Runner.Matching)
	for _, partition := range stale {
		if key := strings.Split(partition.Statement, "/"); len(key) > 3 && key[1] == e.host.Project && key[2] == name {
			if scheduled, err := strconv.ParseInt(key[3], 10, 64); err == nil {
				times = append(times, time.UnixMilli(scheduled).In(zone))
			}
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal), err
}
