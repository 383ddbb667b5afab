package shuffle

import (
	"hash/maphash"
	"math/bits"
	"unsafe"
)

const (
	// A slot holds a group's number under a few bits of its hash, or 0.
	idBits = 25
	idMask = 1<<idBits - 1

	maxIndexBytes  = 4 << idBits
	firstIndexSize = 64
)

// index finds groups by key. It is open-addressed with linear probing, and at most half full.
// Groups lie in order of arrival, so the commonest keys share a few pages.
type index struct {
	slots []uint32 // may grow to its capacity
	seed  maphash.Seed
	salt  [2]uint64
}

func newIndex(memory []byte) index {
	seed := maphash.MakeSeed()
	slots := unsafe.Slice((*uint32)(unsafe.Pointer(&memory[0])), len(memory)/4)
	return index{slots[:firstIndexSize], seed, [2]uint64{maphash.String(seed, "0"), maphash.String(seed, "1")}}
}

// limit is the most groups that the index can ever hold.
func (x *index) limit() int { return cap(x.slots) / 2 }

// resize leaves the index empty.
func (x *index) resize(slots int) {
	x.slots = x.slots[:slots]
	clear(x.slots)
}

func (x *index) hashShort(key packedKey) uint64 {
	hi, lo := bits.Mul64(key.head^x.salt[0], key.tail^x.salt[1])
	hi, lo = bits.Mul64(hi^lo, 0x9e3779b97f4a7c15)
	return hi ^ lo
}

func (x *index) hash(key string) uint64 {
	if len(key) > maxInlineKey {
		return maphash.String(x.seed, key)
	}
	return x.hashShort(packKey(key))
}

func tagOf(hash uint64) uint32 { return uint32(hash>>32) &^ idMask }

// probe returns the first slot, from the one that at picks, that is empty or has the hash's tag.
func (x *index) probe(hash, at uint64) uint64 {
	tag, mask := tagOf(hash), uint64(len(x.slots)-1)
	for at &= mask; x.slots[at]&^idMask != tag && x.slots[at] != 0; {
		at = (at + 1) & mask
	}
	return at
}

// insert adds a record to its key's group, or to a new one.
func (b *buffer) insert(key, value string, hash uint64) {
	x := &b.index
	at := x.probe(hash, hash)
	for ; x.slots[at] != 0; at = x.probe(hash, at+1) {
		if g := b.group(x.slots[at] & idMask); g.key.in(b.memory) == key {
			b.addValue(g, value)
			return
		}
	}
	x.slots[at] = tagOf(hash) | b.addGroup(key, value)
	if 2*b.groups > len(x.slots) {
		b.growIndex()
	}
}

func (b *buffer) growIndex() {
	x := &b.index
	x.resize(2 * len(x.slots))
	for id := uint32(1); id <= uint32(b.groups); id++ {
		hash := x.hash(b.group(id).key.in(b.memory))
		at := x.probe(hash, hash)
		for x.slots[at] != 0 {
			at = x.probe(hash, at+1)
		}
		x.slots[at] = tagOf(hash) | id
	}
}
