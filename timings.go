package windrow

import (
	"cmp"
	"context"
	"slices"

	"github.com/windrow-project/windrow/internal/job/status"
	"github.com/windrow-project/windrow/internal/timelog"
)

// How far back Timings looks, so that its cost does not grow with the history, and how much of that it keeps.
const (
	timedInstances = 10_000
	timedRuns      = 1000
	runsPerTiming  = 60
)

// Timing is the recent history of one label. Its Phase is "job" for instances, and "total" for runs of workflows.
type Timing struct {
	timelog.Summary
	Runs []TimedRun `json:"runs"` // oldest first
}

// TimedRun is an instance, or a run of a workflow, that has succeeded or failed.
type TimedRun struct {
	ID    string `json:"id"`
	State State  `json:"status"`
	status.Span
}

func (c *localClient) Timings(ctx context.Context) ([]Timing, error) {
	instances, err := c.Labelled(ctx, timedInstances)
	if err != nil {
		return nil, err
	}
	runs, err := c.Runs(ctx, RunFilter{Limit: timedRuns})
	if err != nil {
		return nil, err
	}
	type key struct{ label, phase string }
	series := map[key][]TimedRun{}
	add := func(k key, run TimedRun) {
		if k.label != "" && !run.Started.IsZero() && (run.State == Success || run.State == Failed) {
			series[k] = append(series[k], run)
		}
	}
	for _, in := range instances {
		add(key{in.Label, timelog.Job}, TimedRun{in.ID, in.State, in.Span})
	}
	for _, run := range runs {
		add(key{run.Label, timelog.Total}, TimedRun{run.ID, run.State, run.Span})
	}
	var timings []Timing
	for k, runs := range series {
		slices.SortFunc(runs, func(a, b TimedRun) int { return a.Started.Compare(b.Started) })
		t := Timing{timelog.Summary{Label: k.label, Phase: k.phase}, runs[max(0, len(runs)-runsPerTiming):]}
		for _, run := range t.Runs {
			t.Add(float64(run.Elapsed().Microseconds())/1000, run.State == Success)
		}
		t.Compute()
		timings = append(timings, t)
	}
	slices.SortFunc(timings, func(a, b Timing) int { return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.Phase, b.Phase)) })
	return timings, nil
}

func (c *remoteClient) Timings(ctx context.Context) ([]Timing, error) {
	return get[[]Timing](ctx, c, c.at("/timings"), nil)
}
