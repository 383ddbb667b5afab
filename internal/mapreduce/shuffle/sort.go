package shuffle

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unsafe"
)

// An entry stands for a group while it is sorted, so that most steps never touch the key.
type entry struct {
	prefix    uint64 // see prefixOf
	id        uint32
	partition uint32
}

const (
	entrySize = int(unsafe.Sizeof(entry{}))

	prefixBytes = 7
	// Up to this many entries, insertion beats another radix pass.
	insertionLimit = 32
	// Keys that agree this far are sorted by comparison, which bounds the recursion.
	maxRadixDepth = 10 * prefixBytes
)

// prefixOf returns a key's first seven bytes and then its length, capped at eight. Prefixes order
// as their keys do, and equal ones mean equal keys unless they are [truncated].
func prefixOf(key string) uint64 {
	if len(key) > prefixBytes {
		return bits.ReverseBytes64(load64(key))&^0xff | (prefixBytes + 1)
	}
	return bits.ReverseBytes64(packValue(key))
}

func truncated(prefix uint64) bool { return prefix&0xff > prefixBytes }

// sorted returns the groups in order of partition, key and arrival. The entries lie in the gap
// between the arena and the groups.
func (b *buffer) sorted(partitionOf func(key string) int, compare Compare) []entry {
	gap := unsafe.Slice((*entry)(unsafe.Pointer(&b.memory[(b.used+7)&^7])), 2*b.groups)
	entries, scratch := gap[:b.groups], gap[b.groups:]
	for i := range entries {
		entries[i] = entry{id: uint32(i + 1)}
	}
	if partitionOf != nil {
		for i := range entries {
			partition := partitionOf(b.keyOf(entries[i]))
			entries[i].partition, entries[i].prefix = uint32(partition), uint64(partition)<<8
		}
		b.radixSort(entries, scratch, 0)
	}
	for rest := entries; len(rest) > 0; {
		var part []entry
		part, rest = cutPartition(rest, rest[0].partition)
		if compare == nil {
			b.sortFrom(part, scratch, 0)
		} else {
			b.comparisonSort(part, compare)
		}
	}
	return entries
}

// cutPartition cuts the leading entries of one partition from the rest.
func cutPartition(entries []entry, partition uint32) (part, rest []entry) {
	n, _ := slices.BinarySearchFunc(entries, partition+1, func(e entry, p uint32) int { return cmp.Compare(e.partition, p) })
	return entries[:n], entries[n:]
}

func (b *buffer) keyOf(e entry) string { return b.key(b.group(e.id)) }

func (b *buffer) comparisonSort(entries []entry, compare Compare) {
	slices.SortFunc(entries, func(x, y entry) int {
		return cmp.Or(compare(b.keyOf(x), b.keyOf(y)), cmp.Compare(x.id, y.id))
	})
}

// sortFrom sorts entries whose keys agree on their first depth bytes.
func (b *buffer) sortFrom(entries, scratch []entry, depth int) {
	if depth >= maxRadixDepth {
		b.comparisonSort(entries, strings.Compare)
		return
	}
	for i := range entries {
		entries[i].prefix = prefixOf(b.keyOf(entries[i])[depth:])
	}
	b.radixSort(entries, scratch, depth)
}

// radixSort is a stable sort on the prefixes, most significant byte first. Where truncated
// prefixes tie, it goes on to the keys' next bytes.
func (b *buffer) radixSort(entries, scratch []entry, depth int) {
	if len(entries) <= insertionLimit {
		b.insertionSort(entries, scratch, depth)
		return
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.prefix ^ entries[0].prefix
	}
	if differing == 0 {
		if truncated(entries[0].prefix) {
			b.sortFrom(entries, scratch, depth+prefixBytes)
		}
		return
	}
	shift := uint(bits.Len64(differing)-1) & 56
	var next [256]uint32
	for _, e := range entries {
		next[byte(e.prefix>>shift)]++
	}
	// Digits differ only in some bits, which bounds the buckets to visit.
	lowest := int(byte((entries[0].prefix &^ differing) >> shift))
	buckets := next[lowest : int(byte((entries[0].prefix|differing)>>shift))+1]
	var start uint32
	for i, n := range buckets {
		buckets[i] = start
		start += n
	}
	for _, e := range entries {
		digit := byte(e.prefix >> shift)
		scratch[next[digit]] = e
		next[digit]++
	}
	copy(entries, scratch)
	start = 0
	for _, end := range buckets {
		if end-start > 1 {
			b.radixSort(entries[start:end], scratch, depth)
		}
		start = end
	}
}

func (b *buffer) insertionSort(entries, scratch []entry, depth int) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].prefix > e.prefix; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
	for start, end := 0, 0; start < len(entries); start = end {
		prefix := entries[start].prefix
		for end++; end < len(entries) && entries[end].prefix == prefix; end++ {
		}
		if end-start > 1 && truncated(prefix) {
			b.sortFrom(entries[start:end], scratch, depth+prefixBytes)
		}
	}
}
