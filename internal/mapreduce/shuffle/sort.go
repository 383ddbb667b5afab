package shuffle

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"
)

// window is how many groups are fetched from memory together.
const window = 128

// sorter reads a buffer's records in order of key and arrival, one partition at a time.
//
// Fetching a key from memory costs more than sorting it. So entries are sorted by their prefixes
// alone, and ties are settled only as they are read, when the keys must be fetched anyway.
type sorter struct {
	buffer  *buffer
	compare Compare
	scratch []entry

	rest   []entry // the later partitions
	levels []level // the current one, of which the last level comes first
	ready  []entry // in their final order, and in the cache
	runs   []*run  // what is left of the current group, latest first

	record  Record
	records int64 // read so far
}

// A level is entries whose keys agree on their first depth bytes, sorted by the next few.
type level struct {
	entries []entry
	depth   int
}

// newSorter puts the entries in the gap between the arena and the groups.
func newSorter(b *buffer, partitionOf func(key string) int, compare Compare) *sorter {
	gap := unsafe.Slice((*entry)(unsafe.Pointer(&b.memory[b.alignedEnd()])), 2*b.groups)
	s := &sorter{buffer: b, compare: compare, rest: gap[:b.groups], scratch: gap[b.groups:]}
	for i := range s.rest {
		s.rest[i] = entry{id: uint32(i + 1)}
	}
	if partitionOf != nil {
		for i, e := range s.rest {
			partition := partitionOf(s.key(e))
			s.rest[i].partition, s.rest[i].prefix = uint32(partition), uint64(partition)
		}
		radixSort(s.rest, s.scratch)
	}
	return s
}

func (s *sorter) key(e entry) string { return s.buffer.group(e.id).key.in(s.buffer.memory) }

// nextPartition moves on to the next partition that has records, if there is one.
func (s *sorter) nextPartition() (partition int, ok bool) {
	if len(s.rest) == 0 {
		return 0, false
	}
	first := s.rest[0].partition
	n, _ := slices.BinarySearchFunc(s.rest, first+1, func(e entry, p uint32) int { return cmp.Compare(e.partition, p) })
	entries := s.rest[:n]
	s.rest, s.ready, s.runs = s.rest[n:], nil, s.runs[:0]
	if s.compare == nil {
		for i, e := range entries {
			entries[i].prefix = s.buffer.group(e.id).key.prefix()
		}
		radixSort(entries, s.scratch)
	} else {
		s.sortFully(entries, s.compare)
		for i := range entries {
			entries[i].prefix = 0 // leaves no ties to settle
		}
	}
	s.levels = append(s.levels[:0], level{entries, 0})
	return int(first), true
}

func (s *sorter) sortFully(entries []entry, compare Compare) {
	slices.SortFunc(entries, func(x, y entry) int {
		if order := compare(s.key(x), s.key(y)); order != 0 {
			return order
		}
		return cmp.Compare(x.id, y.id)
	})
}

// Next implements [Source] for the current partition.
func (s *sorter) Next() *Record {
	b := s.buffer
	var r *run
	if last := len(s.runs) - 1; last >= 0 {
		r, s.runs = s.runs[last], s.runs[:last]
	} else {
		for len(s.ready) == 0 {
			if len(s.levels) == 0 {
				return nil
			}
			s.advance()
		}
		g := b.group(s.ready[0].id)
		s.ready = s.ready[1:]
		s.record.Key = g.key.in(b.memory)
		for r = &g.run; r.earlier != 0; r = b.run(r.earlier) {
			s.runs = append(s.runs, r)
		}
	}
	if left := len(s.runs); left > 0 && left%maxChunk == 0 {
		for _, next := range s.runs[left-maxChunk:] {
			b.touched += b.touch(next.value)
		}
	}
	s.record.Value, s.record.Count = valueIn(b.memory, &r.value), int64(r.count)
	s.records += s.record.Count
	return &s.record
}

// advance makes the next window ready or, if a long tie comes first, makes that a level.
func (s *sorter) advance() {
	top := len(s.levels) - 1
	entries, depth := s.levels[top].entries, s.levels[top].depth
	n := tieLength(entries)
	long := n > window
	for !long && n < min(window, len(entries)) {
		tie := tieLength(entries[n:])
		if tie > window {
			break
		}
		n += tie
	}
	if s.levels[top].entries = entries[n:]; n == len(entries) {
		s.levels = s.levels[:top]
	}
	if entries = entries[:n]; long {
		for some := range slices.Chunk(entries, window) {
			s.buffer.readAhead(some)
			s.loadPrefixes(some, depth+prefixBytes)
		}
		radixSort(entries, s.scratch)
		s.levels = append(s.levels, level{entries, depth + prefixBytes})
		return
	}
	s.buffer.readAhead(entries)
	s.settle(entries, depth)
	s.ready = entries
}

// tieLength returns how many of the leading entries their prefixes leave in doubt, and at least 1.
func tieLength(entries []entry) int {
	n, prefix := 1, entries[0].prefix
	for n < len(entries) && entries[n].prefix == prefix && truncated(prefix) {
		n++
	}
	return n
}

func (s *sorter) loadPrefixes(entries []entry, depth int) {
	for i, e := range entries {
		entries[i].prefix = prefixOf(s.key(e)[depth:])
	}
}

// settle sorts the ties among a few entries.
func (s *sorter) settle(entries []entry, depth int) {
	const deepest = 8 * prefixBytes // past which whole keys are compared, to bound the recursion
	for len(entries) > 0 {
		tie := entries[:tieLength(entries)]
		entries = entries[len(tie):]
		switch {
		case len(tie) == 1:
		case depth >= deepest:
			s.sortFully(tie, strings.Compare)
		default:
			s.loadPrefixes(tie, depth+prefixBytes)
			radixSort(tie, s.scratch)
			s.settle(tie, depth+prefixBytes)
		}
	}
}
