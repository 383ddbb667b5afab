package sqlrun

import (
	"cmp"
	"context"
	"fmt"

	"github.com/windrow-project/windrow/internal/job/status"
	"github.com/windrow-project/windrow/internal/sql/ast"
)

// commitName identifies a transaction for good, by where it starts in the script and whether it takes in all the rest.
func (s *script) commitName(first ast.Statement, toTheEnd bool) string {
	name := fmt.Sprint(cmp.Or(s.key, s.run.ID()), "/", first.Pos().Start)
	if toTheEnd {
		name += "+"
	}
	return name
}

// skipCommitted passes over the first transaction of the statements, if an earlier try at the job committed it.
func (s *script) skipCommitted(ctx context.Context, statements []ast.Statement) (rest []ast.Statement, done bool, err error) {
	if s.key == "" {
		return statements, false, nil
	}
	if done, err = s.Warehouse.Done(ctx, s.commitName(statements[0], true)); !done && err == nil {
		rest = statements[1:]
		done, err = s.Warehouse.Done(ctx, s.commitName(statements[0], false))
	}
	if done {
		span := statements[0].Pos()
		s.run.Notef(status.Info, "An earlier attempt committed this, so it is not run again: %.60s", s.record.SQL[span.Start:span.End])
	}
	return rest, done, err
}
