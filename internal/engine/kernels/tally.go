package kernels

import (
	"runtime/cgo"
	"strings"
	"sync"
)

// A tally adds up hashes by group as rows pass through a query, which saves a second pass over them.
// windrow_tally(id, number, name, hash) adds to the group of that number and name, and is true.
type tally struct {
	mu   sync.Mutex
	sums map[Group]*int64
}

// Group is what a tally keeps one sum for.
type Group struct {
	Number int64
	Name   string
}

// WithTally calls query with the id of a new tally, and returns the sums.
func WithTally(query func(id int64) error) (map[Group]*int64, error) {
	t := &tally{sums: map[Group]*int64{}}
	handle := cgo.NewHandle(t)
	defer handle.Delete()
	return t.sums, query(int64(handle))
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
						sum = new(int64)
						t.sums[Group{group.Number, strings.Clone(group.Name)}] = sum
					}
				}
				*sum += hash[i]
				out[i] = true
			}
		}
	})
}
