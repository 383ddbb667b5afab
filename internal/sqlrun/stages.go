package sqlrun

import (
	"cmp"
	"context"

	"github.com/windrow-project/windrow/internal/sql/plan"
)

// compute runs a resolved plan as a job, and returns the files that its rows were written to.
// Every plan that a statement runs comes through here.
func (t *transaction) compute(ctx context.Context, n plan.Node, to destination) ([]File, error) {
	outcomes, err := t.run.RunJob(ctx, t.finalStage("M1", n, to))
	// A file that changed under the query explains any failure, so that is asked first.
	if err := cmp.Or(t.recheck(ctx, n), err); err != nil {
		return nil, err
	}
	return FilesOf(outcomes[0].Results[0])
}

// warm stands in for prepare and compute in a job that only builds ahead. A plain plan keeps nothing.
func (t *transaction) warm(ctx context.Context, n plan.Node) error {
	_, err := t.prepare(ctx, n)
	return err
}

// describePlan is what EXPLAIN says of how compute would run a resolved plan.
func (t *transaction) describePlan(_ context.Context, n plan.Node) (string, error) {
	return plan.Format(n), nil
}
