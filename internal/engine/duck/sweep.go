package duck

import (
	"errors"
	"math"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"

	"github.com/windrow-project/windrow/internal/sql/diag"
)

// nullKey stands for a NULL key, which comes first.
const nullKey = math.MinInt64

var errSweepOverflow = diag.Errorf(diag.Overflow, "a value does not fit the 64 bits of a merge")

// A sweep merges inputs that are each in order of one key, with no hash table: it holds a batch of
// each at a time, however many groups there are. Every value is 64 bits wide.
type sweep struct {
	columns []folder // the key, and then the states
	inputs  []*sweepInput
}

type sweepInput struct {
	conn     bindings.Connection
	prepared bindings.PreparedStatement
	result   bindings.Result
	chunk    bindings.DataChunk

	vectors []words
	keys    []int64 // of the rows of the chunk that are left
	targets []int   // the output rows of those taken since the last fold
	started bool
	last    int64 // the greatest key so far
}

// words is a vector of 64-bit values.
type words struct {
	values []int64
	valid  []uint64 // nil if none is NULL
}

func wordsOf(chunk bindings.DataChunk, column, size int) words {
	vector := bindings.DataChunkGetVector(chunk, bindings.IdxT(column))
	w := words{values: unsafe.Slice((*int64)(bindings.VectorGetData(vector)), size)}
	if valid := bindings.VectorGetValidity(vector); valid != nil {
		w.valid = unsafe.Slice((*uint64)(valid), (size+63)/64)
	}
	return w
}

func (w words) has(row int) bool { return w.valid == nil || w.valid[row>>6]&(1<<(row&63)) != 0 }

func (s *sweep) open(db bindings.Database, queries []string) error {
	for _, query := range queries {
		in := &sweepInput{vectors: make([]words, len(s.columns))}
		s.inputs = append(s.inputs, in)
		switch {
		case bindings.Connect(db, &in.conn) == bindings.StateError:
			return errors.New("cannot connect to the engine")
		case bindings.Prepare(in.conn, query, &in.prepared) == bindings.StateError:
			return errors.New(bindings.PrepareError(in.prepared))
		case bindings.ExecutePreparedStreaming(in.prepared, &in.result) == bindings.StateError:
			return errors.New(bindings.ResultError(&in.result))
		}
	}
	return nil
}

func (s *sweep) close() {
	for _, in := range s.inputs {
		in.close()
	}
}

func (in *sweepInput) close() {
	bindings.DestroyDataChunk(&in.chunk)
	bindings.DestroyResult(&in.result)
	bindings.DestroyPrepare(&in.prepared)
	bindings.Disconnect(&in.conn)
}

// fetch reads the next batch, and checks its order. It leaves no keys at the end of the input.
func (in *sweepInput) fetch() error {
	bindings.DestroyDataChunk(&in.chunk)
	if in.chunk = bindings.FetchChunk(in.result); in.chunk.Ptr == nil {
		if message := bindings.ResultError(&in.result); message != "" {
			return errors.New(message)
		}
		return nil
	}
	for i := range in.vectors {
		in.vectors[i] = wordsOf(in.chunk, i, int(bindings.DataChunkGetSize(in.chunk)))
	}
	in.keys = in.vectors[0].values
	for row, key := range in.keys {
		if !in.vectors[0].has(row) {
			key, in.keys[row] = nullKey, nullKey
		} else if key == nullKey {
			return errSweepOverflow
		}
		if in.started && key <= in.last {
			return errors.New("an intermediate is out of order")
		}
		in.started, in.last = true, key
	}
	return nil
}

// refill gives each input a batch, and drops those that have ended.
func (s *sweep) refill() error {
	for i := len(s.inputs) - 1; i >= 0; i-- {
		in := s.inputs[i]
		if len(in.keys) > 0 {
			continue
		}
		if err := in.fetch(); err != nil {
			return err
		}
		if len(in.keys) == 0 {
			in.close()
			s.inputs = append(s.inputs[:i], s.inputs[i+1:]...)
		}
	}
	return nil
}

// fill writes the next groups to a chunk, and returns how many.
func (s *sweep) fill(chunk bindings.DataChunk) (rows int, err error) {
	capacity := int(bindings.VectorSize())
	for i := range s.columns {
		s.columns[i].start(chunk, i, capacity)
	}
	for rows < capacity {
		if err := s.refill(); err != nil {
			return 0, err
		}
		if len(s.inputs) == 0 {
			break
		}
		rows = s.align(&s.columns[0], rows)
		for _, in := range s.inputs {
			first := len(in.vectors[0].values) - len(in.keys) - len(in.targets)
			for i := 1; i < len(s.columns); i++ {
				s.columns[i].add(in.vectors[i], first, in.targets)
			}
			in.targets = in.targets[:0]
		}
	}
	for i := range s.columns {
		if !s.columns[i].finish(rows) {
			return 0, errSweepOverflow
		}
	}
	return rows, nil
}

// align deals the inputs' rows to output rows, until the output is full or an input's batch ends.
func (s *sweep) align(keys *folder, row int) int {
	for ended := false; !ended && row < len(keys.values); row++ {
		least := int64(math.MaxInt64)
		for _, in := range s.inputs {
			least = min(least, in.keys[0])
		}
		keys.values[row], keys.seen[row] = least, least != nullKey
		for _, in := range s.inputs {
			if in.keys[0] == least {
				in.keys, in.targets = in.keys[1:], append(in.targets, row)
				ended = ended || len(in.keys) == 0
			}
		}
	}
	return row
}
