package shuffle

import (
	"math/bits"
	"unsafe"
)

// A group is one key with its latest value, in half a cache line.
type group struct {
	key packedKey
	run
}

const (
	groupSize = int(unsafe.Sizeof(group{}))
	// groupCost adds the room that sorting will need.
	groupCost = groupSize + 2*entrySize
	alignment = runSize
	// No record takes more than this, beside its strings.
	recordCost = max(groupCost, maxChunk*runSize+alignment, MaxFolded)
)

// buffer holds records in one block of memory: the arena of long strings and earlier runs grows
// from its start, and the groups grow down from its end.
type buffer struct {
	memory []byte
	used   int // bytes of arena
	groups int
	room   int // bytes that neither these nor the batch may need

	// While grouping, records pass through the batch and the index. Otherwise each is a group of its own.
	grouping bool
	batch    batch
	index    index
	records  int // that went through the index
	fold     Fold
	folded   int64 // records that it has merged away

	// Reading ahead has no other effect, and so needs somewhere to put what it reads.
	touched uint64
}

func newBuffer(memory []byte, fold Fold) *buffer {
	// The index gets a power of two, which is enough for all the groups that the rest can hold.
	indexBytes := min(1<<(bits.Len(uint(len(memory)/4-1))-1), maxIndexBytes)
	b := &buffer{memory: memory[indexBytes:], index: newIndex(memory[:indexBytes]), fold: fold}
	b.reset()
	return b
}

func (b *buffer) reset() {
	b.used, b.groups, b.records, b.folded = 0, 0, 0, 0
	b.grouping = true
	b.batch.reset()
	b.index.resize(len(b.index.slots))
	b.measureRoom()
}

func (b *buffer) measureRoom() {
	size := len(b.memory)
	if !b.grouping {
		size /= 2 // a longer run would then save no space, and costs more in page faults than it saves in merging
	}
	b.room = min(size-b.used-alignment-b.groups*groupCost, (b.index.limit()-b.groups)*recordCost)
}

// group returns the group with the given number, counted from 1.
func (b *buffer) group(id uint32) *group {
	return (*group)(unsafe.Pointer(&b.memory[len(b.memory)-int(id)*groupSize]))
}

// add stores a record, or reports that there is no room for it.
func (b *buffer) add(key, value string) bool {
	cost := len(key) + len(value) + recordCost
	if cost > b.room {
		if b.flush(); cost > b.room {
			return false
		}
	}
	b.room -= cost
	switch {
	case !b.grouping:
		b.addGroup(key, value)
	case len(key) <= maxInlineKey && len(value) <= maxInlineValue:
		p := b.batch.push()
		packed := packKey(key)
		p.key, p.hash = packed, b.index.hashShort(packed)
		p.value = packValue(value)
	default:
		b.addLong(key, value)
	}
	if b.batch.n == batchSize {
		b.flush()
	}
	return true
}

func (b *buffer) addGroup(key, value string) uint32 {
	var packed packedKey
	if len(key) > maxInlineKey {
		packed = packedKey{load64(key), b.store(key)}
	} else {
		packed = packKey(key)
	}
	b.groups++
	g := b.group(uint32(b.groups))
	g.key, g.value, g.count, g.earlier = packed, b.pack(value), 1, 0
	return uint32(b.groups)
}

func (b *buffer) alignedEnd() int { return (b.used + alignment - 1) &^ (alignment - 1) }

// store copies s to the arena and returns a reference to it.
func (b *buffer) store(s string) uint64 {
	offset := b.used
	b.used += copy(b.memory[offset:], s)
	return reference(offset, len(s))
}

// readAhead brings the entries' groups and long strings into the cache. Memory answers many reads
// as fast as one, but only in loops as plain as these does the processor issue them together.
func (b *buffer) readAhead(entries []entry) {
	var sum uint64
	for _, e := range entries {
		sum += uint64(b.group(e.id).count)
	}
	for _, e := range entries {
		g := b.group(e.id)
		sum += b.touch(g.key.tail) + b.touch(g.value) + uint64(b.run(g.earlier).count)
	}
	b.touched += sum
}

// touch reads both ends and the middle of the string that word refers to, if it does.
func (b *buffer) touch(word uint64) uint64 {
	word &= uint64(int64(word) >> 63)
	offset, length := word&referenceMask, word>>referenceBits&referenceMask
	return uint64(b.memory[offset] + b.memory[offset+length/2] + b.memory[offset+length])
}
