package duck

import (
	"context"
	"errors"
	"time"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

const (
	progressEvery  = 200 * time.Millisecond
	interruptEvery = 10 * time.Millisecond
)

// A session is one query's hold on a connection.
type session struct {
	ctx     context.Context
	engine  *Engine
	project string
	db      *database
	conn    bindings.Connection
	linked  *Linked // or nil
	broken  bool    // the database has given up, and must be replaced

	stop, stopped chan struct{}
}

func (e *Engine) begin(ctx context.Context, q Query) (_ *session, err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	var linked *Linked
	if len(q.Programs) > 0 {
		if linked, err = e.options.Link(ctx, q); err != nil {
			return nil, err
		}
	}
	db, conn, err := e.acquire(q)
	if err != nil {
		if linked != nil {
			linked.Close()
		}
		return nil, err
	}
	s := &session{ctx: ctx, engine: e, project: q.Project, db: db, conn: conn, stop: make(chan struct{}), stopped: make(chan struct{})}
	go s.watch(q.Progress)
	if linked != nil {
		if err := s.link(linked); err != nil {
			s.end()
			return nil, err
		}
	}
	return s, nil
}

// watch reports progress, and interrupts the query if its context ends.
func (s *session) watch(report func(float64)) {
	defer close(s.stopped)
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	cancelled := s.ctx.Done()
	for {
		select {
		case <-s.stop:
			return
		case <-cancelled:
			// DuckDB forgets an interrupt that comes just before a query starts, so repeat it.
			cancelled = nil
			ticker.Reset(interruptEvery)
		case <-ticker.C:
		}
		if s.ctx.Err() != nil {
			bindings.Interrupt(s.conn)
		} else if report != nil {
			progress := bindings.QueryProgress(s.conn)
			if percent, _, _ := bindings.QueryProgressTypeMembers(&progress); percent >= 0 {
				report(percent / 100)
			}
		}
	}
}

func (s *session) end() {
	close(s.stop)
	<-s.stopped
	if s.linked != nil {
		s.unlink()
	}
	s.engine.release(s.project, s.db, s.conn, s.broken)
}

// explain returns the error that the caller should see for a failure of the query.
func (s *session) explain(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*Error](err); ok && failure.fatal {
		s.broken = true
	}
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if s.linked != nil && s.linked.failure.Load() != nil {
		return *s.linked.failure.Load()
	}
	return err
}

func execute(conn bindings.Connection, sql string) (written int64, err error) {
	var result bindings.Result
	defer bindings.DestroyResult(&result)
	if bindings.Query(conn, sql, &result) == bindings.StateError {
		return 0, newError(bindings.ResultError(&result))
	}
	return int64(bindings.RowsChanged(&result)), nil
}

// executePatiently runs one statement whose work is mostly for one thread. While another thread
// has that work, DuckDB's own loop would spin, and double the CPU time.
func executePatiently(conn bindings.Connection, sql string) (written int64, err error) {
	var prepared bindings.PreparedStatement
	defer bindings.DestroyPrepare(&prepared)
	if bindings.Prepare(conn, sql, &prepared) == bindings.StateError {
		return 0, newError(bindings.PrepareError(prepared))
	}
	var pending bindings.PendingResult
	defer bindings.DestroyPending(&pending)
	if bindings.PendingPrepared(prepared, &pending) == bindings.StateError {
		return 0, newError(bindings.PendingError(pending))
	}
	for state := bindings.PendingStateResultNotReady; state != bindings.PendingStateResultReady; {
		switch state = bindings.PendingExecuteTask(pending); state {
		case bindings.PendingStateError:
			return 0, newError(bindings.PendingError(pending))
		case bindings.PendingStateNoTasksAvailable:
			time.Sleep(time.Millisecond)
		}
	}
	var result bindings.Result
	defer bindings.DestroyResult(&result)
	if bindings.ExecutePending(pending, &result) == bindings.StateError {
		return 0, newError(bindings.ResultError(&result))
	}
	return int64(bindings.RowsChanged(&result)), nil
}
