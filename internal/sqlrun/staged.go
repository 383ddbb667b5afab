package sqlrun

import (
	"context"

	"github.com/windrow-project/windrow/internal/sql/stmt"
)

// staged computes a statement's source to a file, and then runs the statement on that.
func (t *transaction) staged(ctx context.Context, s *stmt.Staged) error {
	if t.warming {
		return t.warm(ctx, s.Source)
	}
	source, err := t.spool(ctx, s.Source)
	if err != nil {
		return err
	}
	then, err := s.Then(source.path)
	if err != nil {
		return err
	}
	if mutate, ok := then.(*stmt.Mutate); ok {
		return t.mutate(ctx, mutate)
	}
	return t.insert(ctx, then.(*stmt.MultiInsert).Inserts...)
}
