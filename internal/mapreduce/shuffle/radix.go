package shuffle

import (
	"math/bits"
	"unsafe"
)

// An entry stands for a group while it is sorted, so that most steps never touch the key.
type entry struct {
	prefix    uint64 // see prefixOf
	id        uint32
	partition uint32
}

const (
	entrySize   = int(unsafe.Sizeof(entry{}))
	prefixBytes = 7
	// Up to this many entries, insertion beats another radix pass.
	insertionLimit = 16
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

// radixSort is a stable sort on the prefixes, which starts at the highest bits that differ.
func radixSort(entries, scratch []entry) {
	if len(entries) <= insertionLimit {
		insertionSort(entries)
		return
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.prefix ^ entries[0].prefix
	}
	if differing == 0 {
		return
	}
	shift := uint(bits.Len64(differing)-1) & 56
	var next [256]uint32
	for _, e := range entries {
		next[byte(e.prefix>>shift)]++
	}
	// Only the buckets that the differing bits can reach need visiting.
	lowest, highest := byte((entries[0].prefix&^differing)>>shift), byte((entries[0].prefix|differing)>>shift)
	buckets := next[lowest : int(highest)+1]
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
			radixSort(entries[start:end], scratch)
		}
		start = end
	}
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].prefix > e.prefix; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
