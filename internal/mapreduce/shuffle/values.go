package shuffle

import (
	"math"
	"unsafe"
)

// A run is a value repeated count times. Those before a group's latest are chained in the arena.
type run struct {
	value   packedValue
	count   uint32
	earlier link
}

const runSize = int(unsafe.Sizeof(run{}))

// A link is a run's place in the arena, above its turn; or 0 for no run.
//
// Following a chain through scattered memory is slow, so a group's runs lie together in chunks of
// 1, 2, 4, 8 and then 16 each. Turns count from 1 to 31 and go back to 16: every turn that is a
// power of two starts a chunk of that many runs.
type link uint32

const (
	turnBits = 5
	turnMask = 1<<turnBits - 1
	maxChunk = 1 << (turnBits - 1)
)

func (b *buffer) run(l link) *run { return (*run)(unsafe.Pointer(&b.memory[int(l>>turnBits)*runSize])) }

// after returns a free place for the run that follows l.
func (b *buffer) after(l link) link {
	turn := l&turnMask + 1
	if turn&(turn-1) != 0 {
		return l + 1<<turnBits + 1
	}
	turn = min(turn, maxChunk)
	start := b.alignedEnd()
	b.used = start + int(turn)*runSize
	return link(start/runSize)<<turnBits | turn
}

func (b *buffer) pack(value string) packedValue {
	if len(value) > maxInlineValue {
		return b.store(value)
	}
	return packValue(value)
}

// addValue adds a record to its group.
func (b *buffer) addValue(g *group, value string) {
	switch latest := valueIn(b.memory, &g.value); {
	case latest == value && g.count < math.MaxUint32:
		g.count++
	case b.fold != nil:
		merged := b.fold(latest, int64(g.count), value)
		b.folded += int64(g.count)
		if g.count = 1; len(merged) > maxInlineValue && len(merged) <= len(latest) {
			g.value = reference(int(g.value&referenceMask), copy(bytesOf(latest), merged))
		} else {
			g.value = b.pack(merged)
		}
	default:
		earlier := b.after(g.earlier)
		*b.run(earlier) = g.run
		g.value, g.count, g.earlier = b.pack(value), 1, earlier
	}
}
