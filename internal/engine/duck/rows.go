package duck

import (
	"context"
	"slices"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// Rows streams a query's result in bounded memory. Values are those of package value, with
// times in UTC. Close it.
type Rows struct {
	session  *session
	prepared bindings.PreparedStatement
	result   bindings.Result
	chunk    bindings.DataChunk

	columns    []reader
	row        []any
	next, size int
	err        error
}

// Query runs one statement and returns its rows.
func (e *Engine) Query(ctx context.Context, q Query) (*Rows, error) {
	s, err := e.begin(ctx, q)
	if err != nil {
		return nil, err
	}
	r := &Rows{session: s}
	if bindings.Prepare(s.conn, q.SQL, &r.prepared) == bindings.StateError {
		r.fail(bindings.PrepareError(r.prepared))
	} else if bindings.ExecutePreparedStreaming(r.prepared, &r.result) == bindings.StateError {
		r.fail(bindings.ResultError(&r.result))
	}
	if r.err != nil {
		return nil, r.err
	}
	r.row = make([]any, bindings.ColumnCount(&r.result))
	r.columns = make([]reader, len(r.row))
	return r, nil
}

// All runs one statement whose result is small, and returns the whole of it.
func (e *Engine) All(ctx context.Context, q Query) ([][]any, error) {
	rows, err := e.Query(ctx, q)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all [][]any
	for rows.Next() {
		all = append(all, slices.Clone(rows.Values()))
	}
	return all, rows.Err()
}

// Next moves to the next row. After false, check Err.
func (r *Rows) Next() bool {
	for r.next >= r.size {
		if r.session == nil || !r.fetch() {
			return false
		}
	}
	for i, column := range r.columns {
		r.row[i] = column(r.next)
	}
	r.next++
	return true
}

// Values returns the current row. The slice is reused for the next one; the values are not.
func (r *Rows) Values() []any { return r.row }

// Err returns what ended the rows early, if anything did.
func (r *Rows) Err() error { return r.err }

// Close ends the query. It may be called more than once.
func (r *Rows) Close() {
	if r.session == nil {
		return
	}
	bindings.DestroyDataChunk(&r.chunk)
	bindings.DestroyResult(&r.result)
	bindings.DestroyPrepare(&r.prepared)
	r.session.end()
	r.session, r.size = nil, 0
}

func (r *Rows) fetch() bool {
	bindings.DestroyDataChunk(&r.chunk)
	if r.chunk = bindings.FetchChunk(r.result); r.chunk.Ptr == nil {
		if message := bindings.ResultError(&r.result); message != "" {
			r.fail(message)
		}
		r.Close()
		return false
	}
	r.next, r.size = 0, int(bindings.DataChunkGetSize(r.chunk))
	for i := range r.columns {
		if r.columns[i], r.err = readerOf(bindings.DataChunkGetVector(r.chunk, bindings.IdxT(i))); r.err != nil {
			r.Close()
			return false
		}
	}
	return true
}

func (r *Rows) fail(message string) {
	r.err = r.session.explain(newError(message))
	r.Close()
}
