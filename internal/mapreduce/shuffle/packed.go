package shuffle

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Keys and values are held in machine words, so that most are compared without following a pointer.
// A short string is its bytes, padded with zeros, and then its length; it is read back in place,
// which takes a little-endian machine. A long one is a reference to its bytes.
type (
	packedKey   struct{ head, tail uint64 } // the head of a long key is still its first eight bytes
	packedValue = uint64
)

const (
	maxInlineKey   = 15
	maxInlineValue = 7

	// A reference is a length and an offset, under a bit that no inline length sets.
	isReference   = 1 << 63
	isStaged      = 1 << 62 // the offset is not in the arena but in the batch
	referenceBits = 31
	referenceMask = 1<<referenceBits - 1
	maxMemory     = referenceMask
)

func reference(offset, length int) uint64 {
	return isReference | uint64(length)<<referenceBits | uint64(offset)
}

func dereference(memory []byte, reference uint64) string {
	return unsafe.String(&memory[reference&referenceMask], reference>>referenceBits&referenceMask)
}

// in returns the key, whose reference is to memory if it has one.
func (k *packedKey) in(memory []byte) string {
	if k.tail&isReference != 0 {
		return dereference(memory, k.tail)
	}
	return unsafe.String((*byte)(unsafe.Pointer(k)), k.tail>>56)
}

// prefix returns prefixOf the key, without following its reference.
func (k *packedKey) prefix() uint64 {
	return bits.ReverseBytes64(k.head)&^0xff | min(k.tail>>56, prefixBytes+1)
}

func valueIn(memory []byte, v *packedValue) string {
	if *v&isReference != 0 {
		return dereference(memory, *v)
	}
	return unsafe.String((*byte)(unsafe.Pointer(v)), *v>>56)
}

// packKey packs a key of up to maxInlineKey bytes.
func packKey(key string) packedKey {
	n := uint(len(key))
	if n < 8 {
		return packedKey{loadShort(key), uint64(n) << 56}
	}
	return packedKey{load64(key), load64(key[n-8:])>>(8*(16-n)) | uint64(n)<<56}
}

// packValue packs a value of up to maxInlineValue bytes.
func packValue(value string) packedValue { return loadShort(value) | uint64(len(value))<<56 }

func load64(s string) uint64 { return binary.LittleEndian.Uint64(bytesOf(s)) }

// loadShort reads a string of under eight bytes with overlapping loads, which beat a loop.
func loadShort(s string) uint64 {
	p, n := unsafe.Pointer(unsafe.StringData(s)), uint(len(s))
	if n >= 4 {
		return uint64(*(*uint32)(p)) | uint64(*(*uint32)(unsafe.Add(p, n-4)))<<((n*8-32)&63)
	}
	if n >= 2 {
		return uint64(*(*uint16)(p)) | uint64(s[n-1])<<(n*8-8)
	}
	if n == 0 {
		return 0
	}
	return uint64(*(*byte)(p))
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
