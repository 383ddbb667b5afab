package duck

import (
	"math"
	"slices"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"

	"github.com/windrow-project/windrow/internal/sql/ducksql"
)

// A folder gathers one column of a batch of a sweep's output. Each row starts at the value that
// changes nothing, so the loops need not ask whether it has been seen.
type folder struct {
	ducksql.SweepColumn
	words
	seen       []bool
	overflowed bool
}

func (f *folder) start(chunk bindings.DataChunk, column, capacity int) {
	bindings.VectorEnsureValidityWritable(bindings.DataChunkGetVector(chunk, bindings.IdxT(column)))
	f.words, f.seen = wordsOf(chunk, column, capacity), slices.Grow(f.seen[:0], capacity)[:capacity]
	clear(f.seen)
	neutral := [...]int64{ducksql.FoldSum: 0, ducksql.FoldMin: math.MaxInt64, ducksql.FoldMax: math.MinInt64}[f.Fold]
	for row := range f.values {
		f.values[row] = neutral
	}
}

// add folds an input's values, from its row first on, into the target rows.
func (f *folder) add(in words, first int, targets []int) {
	if in.valid == nil {
		f.addAll(in.values[first:first+len(targets)], targets)
		return
	}
	for from, to := 0, 0; to <= len(targets); to++ { // each stretch between NULLs
		if to == len(targets) || !in.has(first+to) {
			f.addAll(in.values[first+from:first+to], targets[from:to])
			from = to + 1
		}
	}
}

func (f *folder) addAll(values []int64, targets []int) {
	out, seen := f.values, f.seen
	switch {
	case f.Fold == ducksql.FoldMin:
		for i, row := range targets {
			out[row], seen[row] = min(out[row], values[i]), true
		}
	case f.Fold == ducksql.FoldMax:
		for i, row := range targets {
			out[row], seen[row] = max(out[row], values[i]), true
		}
	case f.Floating:
		sums, terms := asFloats(out), asFloats(values)
		for i, row := range targets {
			sums[row], seen[row] = sums[row]+terms[i], true
		}
	default:
		var wrapped int64 // negative if any sum has
		for i, row := range targets {
			sum := out[row] + values[i]
			wrapped |= (sum ^ out[row]) & (sum ^ values[i])
			out[row], seen[row] = sum, true
		}
		f.overflowed = f.overflowed || wrapped < 0
	}
}

func asFloats(bits []int64) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(bits))), len(bits))
}

// finish makes NULL of the rows that had no value. It returns false if a sum does not fit its type.
func (f *folder) finish(rows int) bool {
	const decimalLimit = 1e18
	for i := range f.valid {
		f.valid[i] = math.MaxUint64
	}
	for row, value := range f.values[:rows] {
		if !f.seen[row] {
			f.values[row] = 0
			f.valid[row>>6] &^= 1 << (row & 63)
		} else if f.Decimal && (value >= decimalLimit || value <= -decimalLimit) {
			return false
		}
	}
	return !f.overflowed
}
