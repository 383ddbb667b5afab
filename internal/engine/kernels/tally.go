package kernels

import (
	"errors"
	"runtime/cgo"
	"strings"
	"sync"

	"github.com/windrow-project/windrow/internal/sql/diag"
)

// A tally adds up hashes by group as rows pass through a query, which saves a second pass over them.
// windrow_tally(id, number, name, hash) adds to the group of that number and name, and is true.
type tally struct {
	mu       sync.Mutex
	sums     map[Group]*int64
	names    map[string]bool
	maxNames int
}

// Group is what a tally keeps one sum for.
type Group struct {
	Number int64
	Name   string
}

// ErrTooManyNames is the failure of a query that passed the limit given to WithTally.
var ErrTooManyNames = errors.New("the tally has too many names")

// WithTally calls query with the id of a new tally, and returns the sums. A query that meets
// more than maxNames names is stopped, with ErrTooManyNames.
func WithTally(maxNames int, query func(id int64) error) (map[Group]*int64, error) {
	t := &tally{sums: map[Group]*int64{}, names: map[string]bool{}, maxNames: maxNames}
	handle := cgo.NewHandle(t)
	defer handle.Delete()
	err := query(int64(handle))
	if len(t.names) > maxNames {
		err = ErrTooManyNames
	}
	return t.sums, err
}

func (t *tally) open(group Group) *int64 {
	group.Name = strings.Clone(group.Name)
	if t.names[group.Name] = true; len(t.names) > t.maxNames {
		fail(diag.InvalidArguments, "%v", ErrTooManyNames)
	}
	t.sums[group] = new(int64)
	return t.sums[group]
}

func tallyKernel() kernel {
	integer := typeOf[int64]()
	return define[bool]([]logicalType{integer, integer, typeOf[string](), integer}, func() func(*batch, []bool) {
		ids, numbers, names, hashes := reader[int64](0), reader[int64](1), reader[string](2), reader[int64](3)
		return func(b *batch, out []bool) {
			if len(b.rows) == 0 {
				return
			}
			number, name, hash := numbers(b), names(b), hashes(b)
			t := cgo.Handle(ids(b)[b.rows[0]]).Value().(*tally)
			t.mu.Lock()
			defer t.mu.Unlock()
			var last Group
			var sum *int64
			for _, i := range b.rows {
				if group := (Group{number[i], name[i]}); sum == nil || group != last {
					if last, sum = group, t.sums[group]; sum == nil {
						sum = t.open(group)
					}
				}
				*sum += hash[i]
				out[i] = true
			}
		}
	})
}
