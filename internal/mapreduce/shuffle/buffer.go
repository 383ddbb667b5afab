package shuffle

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"unsafe"
)

// A group is one key with its latest value. Short keys and values lie in the group itself, so
// that the commonest records touch one cache line.
type group struct {
	key [2]uint64 // see packKey
	run
}

// A run is a value repeated count times. Those before a group's latest are chained in the arena.
type run struct {
	value   uint64 // see packValue
	count   uint32
	earlier uint32 // arena offset of the run before, or 0
}

const (
	groupSize = int(unsafe.Sizeof(group{}))
	runSize   = int(unsafe.Sizeof(run{}))
	// groupCost adds the room that sorting will need, and the group's share of the index.
	groupCost = groupSize + 2*entrySize + 16

	maxInlineKey   = 15
	maxInlineValue = 7

	// Grouping is given up, until the next spill, if nearly all of this many keys were distinct.
	trialGroups = 1 << 15

	firstIndexSize = 1 << 6
	// An index slot holds a group's number, from 1, under a few bits of its hash.
	idBits    = 25
	idMask    = 1<<idBits - 1
	maxGroups = idMask - 1
)

// buffer holds records in one block of memory: the arena of long strings and earlier runs grows
// from its start, and the groups grow down from its end.
type buffer struct {
	memory  []byte
	used    int // bytes of arena
	groups  int
	records int

	grouping bool
	index    []uint32 // open-addressed, linear probing, at most half full
	seed     maphash.Seed
	salt     [2]uint64
}

func newBuffer(memory []byte) buffer {
	b := buffer{memory: memory, index: make([]uint32, firstIndexSize), seed: maphash.MakeSeed()}
	b.salt = [2]uint64{maphash.String(b.seed, "0"), maphash.String(b.seed, "1")}
	b.reset()
	return b
}

func (b *buffer) reset() {
	b.used, b.groups, b.records = 8, 0, 0 // offset 0 means no run
	b.grouping = true
	clear(b.index)
}

// group returns the group with the given number, counted from 1.
func (b *buffer) group(id uint32) *group {
	return (*group)(unsafe.Pointer(&b.memory[len(b.memory)-int(id)*groupSize]))
}

func (b *buffer) run(offset uint32) *run {
	return (*run)(unsafe.Pointer(&b.memory[offset]))
}

// add stores a record, or reports that there is no room for it.
func (b *buffer) add(key, value string) bool {
	const padding = 16 // for aligning a run, and the sort entries
	if b.used+len(key)+len(value)+runSize+padding+(b.groups+1)*groupCost > len(b.memory) || b.groups == maxGroups {
		return false
	}
	b.records++
	packed := packKey(key)
	if !b.grouping {
		b.addGroup(packed, key, value)
		return true
	}
	hash := b.hashInline(packed)
	if len(key) > maxInlineKey {
		hash = maphash.String(b.seed, key)
	}
	index := b.index
	tag, mask := tagOf(hash), uint64(len(index)-1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot := index[i]
		if slot == 0 {
			index[i] = tag | b.addGroup(packed, key, value)
			b.tuneIndex()
			return true
		}
		if slot&^idMask != tag {
			continue
		}
		g := b.group(slot & idMask)
		if g.key == packed || len(key) > maxInlineKey && b.key(g) == key {
			if len(value) <= maxInlineValue && g.value == packValue(value) && g.count < math.MaxUint32 {
				g.count++
			} else {
				b.addValue(g, value)
			}
			return true
		}
	}
}

func (b *buffer) addGroup(packed [2]uint64, key, value string) uint32 {
	if len(key) > maxInlineKey {
		packed[1] = b.store(key)
	}
	b.groups++
	*b.group(uint32(b.groups)) = group{packed, b.newRun(value, 0)}
	return uint32(b.groups)
}

func (b *buffer) addValue(g *group, value string) {
	if len(value) > maxInlineValue && g.count < math.MaxUint32 && b.value(&g.run) == value {
		g.count++
		return
	}
	offset := uint32(b.used+7) &^ 7
	*b.run(offset) = g.run
	b.used = int(offset) + runSize
	g.run = b.newRun(value, offset)
}

func (b *buffer) newRun(value string, earlier uint32) run {
	if len(value) > maxInlineValue {
		return run{b.store(value), 1, earlier}
	}
	return run{packValue(value), 1, earlier}
}

// A reference to the arena is a length and an offset, under a bit that no inline length sets.
const (
	referenceBits = 31
	referenceMask = 1<<referenceBits - 1
	isReference   = 1 << 63
	maxMemory     = referenceMask
)

// store copies s to the arena and returns a reference to it.
func (b *buffer) store(s string) uint64 {
	offset := b.used
	b.used += copy(b.memory[offset:], s)
	return isReference | uint64(len(s))<<referenceBits | uint64(offset)
}

func (b *buffer) stored(reference uint64) string {
	return unsafe.String(&b.memory[reference&referenceMask], reference>>referenceBits&referenceMask)
}

func (b *buffer) key(g *group) string {
	if g.key[1]&isReference != 0 {
		return b.stored(g.key[1])
	}
	return unsafe.String((*byte)(unsafe.Pointer(&g.key)), g.key[1]>>56)
}

func (b *buffer) value(r *run) string {
	if r.value&isReference != 0 {
		return b.stored(r.value)
	}
	return unsafe.String((*byte)(unsafe.Pointer(&r.value)), r.value>>56)
}

// tuneIndex runs after each new key. It grows the index, or gives it up where keys do not repeat.
func (b *buffer) tuneIndex() {
	if b.groups%trialGroups == 0 && b.records-b.groups < b.groups/64 {
		b.grouping = false
		return
	}
	if 2*b.groups < len(b.index) {
		return
	}
	b.index = make([]uint32, 2*len(b.index))
	mask := uint64(len(b.index) - 1)
	for id := uint32(1); id <= uint32(b.groups); id++ {
		g := b.group(id)
		hash := b.hashInline(g.key)
		if g.key[1]&isReference != 0 {
			hash = maphash.String(b.seed, b.key(g))
		}
		i := hash & mask
		for b.index[i] != 0 {
			i = (i + 1) & mask
		}
		b.index[i] = tagOf(hash) | id
	}
}

func (b *buffer) hashInline(key [2]uint64) uint64 {
	hi, lo := bits.Mul64(key[0]^b.salt[0], key[1]^b.salt[1])
	hi, lo = bits.Mul64(hi^lo, 0x9e3779b97f4a7c15)
	return hi ^ lo
}

func tagOf(hash uint64) uint32 { return uint32(hash>>32) &^ idMask }

// packKey returns a short key's bytes, padded with zeros and ending in its length. Of a long key
// it returns the first eight bytes, and a second word that no group has.
// Packed strings are read back in place, which takes a little-endian machine.
func packKey(key string) [2]uint64 {
	n := len(key)
	switch {
	case n < 8:
		return [2]uint64{loadShort(key), uint64(n) << 56}
	case n <= maxInlineKey:
		return [2]uint64{load64(key), load64(key[n-8:])>>(8*uint(16-n)) | uint64(n)<<56}
	}
	return [2]uint64{load64(key), math.MaxUint64}
}

// packValue returns a short value's bytes, padded with zeros and ending in its length.
func packValue(value string) uint64 { return loadShort(value) | uint64(len(value))<<56 }

func load64(s string) uint64 { return binary.LittleEndian.Uint64(bytesOf(s)) }

// loadShort reads a string of under eight bytes with overlapping loads, which beat a loop.
func loadShort(s string) uint64 {
	b, n := bytesOf(s), uint(len(s))
	if n >= 4 {
		return uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<(8*(n-4))
	}
	if n == 0 {
		return 0
	}
	return uint64(b[0]) | uint64(b[n/2])<<(8*(n/2)) | uint64(b[n-1])<<(8*(n-1))
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
