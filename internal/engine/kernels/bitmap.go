package kernels

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// A bitmap is a set of 16-bit numbers in a BLOB: a bit for each possible one or, where that would
// take more room, a list of them in ascending order. The empty set is NULL.
const (
	bitmapWords = 1 << 16 / 64
	bitmapBytes = 8 * bitmapWords
	// Up to this many numbers, sorting them costs less than clearing and scanning every word.
	fewNumbers = 64
)

func bitmapKernels() map[string]kernel {
	return map[string]kernel{
		"bitmap":       fn1(bitmapOf),
		"bitmap_union": fn1(bitmapUnion),
		"bitmap_count": fn1(func(_ *batch, set blob) int64 { return int64(bitmapCount(set)) }),
	}
}

// A numberSet gathers numbers in a short list, and moves to bits when that fills.
type numberSet struct {
	few   [fewNumbers]uint16
	size  int
	words *[bitmapWords]uint64
}

func (s *numberSet) add(n uint16) {
	if s.words == nil && s.size < fewNumbers {
		s.few[s.size] = n
		s.size++
		return
	}
	s.bits()[n/64] |= 1 << (n % 64)
}

func (s *numberSet) bits() *[bitmapWords]uint64 {
	if s.words == nil {
		s.words = new([bitmapWords]uint64)
		for _, n := range s.few[:s.size] {
			s.words[n/64] |= 1 << (n % 64)
		}
	}
	return s.words
}

func (s *numberSet) encode(b *batch) blob {
	out := b.buffer()
	switch {
	case s.words == nil:
		slices.Sort(s.few[:s.size])
		for _, n := range slices.Compact(s.few[:s.size]) {
			out = binary.LittleEndian.AppendUint16(out, n)
		}
	case 2*ones(s.words[:]) >= bitmapBytes:
		for _, word := range s.words {
			out = binary.LittleEndian.AppendUint64(out, word)
		}
	default:
		for i, word := range s.words {
			for ; word != 0; word &= word - 1 {
				out = binary.LittleEndian.AppendUint16(out, uint16(i*64+bits.TrailingZeros64(word)))
			}
		}
	}
	if len(out) == 0 {
		b.null()
	}
	return bytesOf(b.keep(out))
}

func ones(words []uint64) (count int) {
	for _, word := range words {
		count += bits.OnesCount64(word)
	}
	return count
}

// bitmapOf takes a list of SMALLINT.
func bitmapOf(b *batch, list elements) blob {
	var set numberSet
	for i, n := range unsafe.Slice((*uint16)(list.data), list.offset+list.length)[list.offset:] {
		if isSet(list.valid, list.offset+i) {
			set.add(n)
		}
	}
	return set.encode(b)
}

func bitmapUnion(b *batch, list elements) blob {
	var set numberSet
	for i := range list.length {
		other := bytesOf(list.key(i).bytes)
		if len(other) == bitmapBytes {
			words := set.bits()
			for j := range words {
				words[j] |= binary.LittleEndian.Uint64(other[8*j:])
			}
			continue
		}
		for ; len(other) > 0; other = other[2:] {
			set.add(binary.LittleEndian.Uint16(other))
		}
	}
	return set.encode(b)
}

func bitmapCount(set blob) (count int) {
	if len(set) < bitmapBytes {
		return len(set) / 2
	}
	for ; len(set) > 0; set = set[8:] {
		count += bits.OnesCount64(binary.LittleEndian.Uint64(set))
	}
	return count
}
