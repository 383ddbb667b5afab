package kernels

// #include <stdlib.h>
import "C"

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
)

func bitmapKernels() map[string]kernel {
	return map[string]kernel{"bitmap_count": fn1(func(_ *batch, set blob) int64 { return int64(bitmapCount(set)) })}
}

// A numberSet is a bitmap being gathered. It lies in the engine's memory, where the zero value is
// empty. The first few numbers lie in it too, so that a group of one costs no allocation; more are
// listed on the C heap, and many become bits there.
type numberSet struct {
	size, capacity uint32  // of the list; capacity is zero while that lies in place
	place          uintptr // the first few numbers, or the address of the list or bits
}

const (
	inPlace    = uint32(unsafe.Sizeof(uintptr(0)) / 2)
	mostListed = 256
	asBits     = ^uint32(0) // as a capacity
)

func (s *numberSet) heap() *unsafe.Pointer { return (*unsafe.Pointer)(unsafe.Pointer(&s.place)) }

func (s *numberSet) words() *[bitmapWords]uint64 { return (*[bitmapWords]uint64)(*s.heap()) }

// list may hold a number more than once.
func (s *numberSet) list() []uint16 {
	if s.capacity == 0 {
		return (*[inPlace]uint16)(unsafe.Pointer(&s.place))[:s.size]
	}
	return unsafe.Slice((*uint16)(*s.heap()), s.capacity)[:s.size]
}

func (s *numberSet) add(n uint16) {
	if s.capacity == asBits {
		s.words()[n/64] |= 1 << (n % 64)
		return
	}
	s.addToList(n)
}

func (s *numberSet) addToList(n uint16) {
	list := s.list()
	switch {
	case len(list) < cap(list):
		s.size++
		s.list()[len(list)] = n
		return
	case len(list) >= mostListed:
		s.toBits()
	default:
		longer := numberSet{size: s.size, capacity: 4 * s.size}
		*longer.heap() = C.malloc(C.size_t(2 * longer.capacity))
		copy(longer.list(), list)
		s.replace(longer)
	}
	s.add(n)
}

func (s *numberSet) toBits() *[bitmapWords]uint64 {
	if s.capacity != asBits {
		dense := numberSet{capacity: asBits}
		*dense.heap() = C.malloc(bitmapBytes)
		clear(dense.words()[:])
		dense.addSet(s)
		s.replace(dense)
	}
	return s.words()
}

func (s *numberSet) replace(with numberSet) {
	if s.capacity != 0 {
		C.free(*s.heap())
	}
	*s = with
}

func (s *numberSet) addSet(other *numberSet) {
	if other.capacity != asBits {
		for _, n := range other.list() {
			s.add(n)
		}
		return
	}
	words := s.toBits()
	for i, word := range other.words() {
		words[i] |= word
	}
}

func (s *numberSet) addBitmap(other blob) {
	if len(other) == bitmapBytes {
		words := s.toBits()
		for i := range words {
			words[i] |= binary.LittleEndian.Uint64(other[8*i:])
		}
		return
	}
	for ; len(other) > 0; other = other[2:] {
		s.add(binary.LittleEndian.Uint16(other))
	}
}

func (s *numberSet) appendBitmap(out blob) blob {
	if s.capacity != asBits {
		slices.Sort(s.list())
		s.size = uint32(len(slices.Compact(s.list())))
		for _, n := range s.list() {
			out = binary.LittleEndian.AppendUint16(out, n)
		}
		return out
	}
	start := len(out)
	for _, word := range s.words() {
		out = binary.LittleEndian.AppendUint64(out, word)
	}
	if 2*bitmapCount(out[start:]) >= bitmapBytes {
		return out
	}
	out = out[:start]
	for i, word := range s.words() {
		for ; word != 0; word &= word - 1 {
			out = binary.LittleEndian.AppendUint16(out, uint16(i*64+bits.TrailingZeros64(word)))
		}
	}
	return out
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
