package shuffle

import "math"

const (
	batchSize = 256
	// Longer records gain nothing from a batch, and would only be copied twice.
	maxStagedRecord = 512

	// Grouping is given up, until the next spill, if nearly all of this many keys were distinct.
	trialGroups = 1 << 13
)

// batch holds records back so that their lookups, which mostly wait for memory, can wait together.
type batch struct {
	pending [batchSize]pending
	n       int
	staged  []byte // their long strings
}

type pending struct {
	key   packedKey
	value packedValue
	hash  uint64
}

func (q *batch) reset() { q.n, q.staged = 0, q.staged[:0] }

func (q *batch) stage(s string) uint64 {
	q.staged = append(q.staged, s...)
	return reference(len(q.staged)-len(s), len(s)) | isStaged
}

func (q *batch) push() *pending {
	q.n++
	return &q.pending[q.n-1]
}

func (b *buffer) addLong(key, value string) {
	hash := b.index.hash(key)
	if len(key)+len(value) > maxStagedRecord {
		b.flush()
		b.records++
		b.insert(key, value, hash)
		b.measureRoom()
		return
	}
	p := b.batch.push()
	p.hash = hash
	if len(key) > maxInlineKey {
		p.key = packedKey{0, b.batch.stage(key)}
	} else {
		p.key = packKey(key)
	}
	if len(value) > maxInlineValue {
		p.value = b.batch.stage(value)
	} else {
		p.value = packValue(value)
	}
}

// flush moves the batch into the buffer. See readAhead for why it takes several loops.
func (b *buffer) flush() {
	batch, slots := b.batch.pending[:b.batch.n], b.index.slots
	var sum uint32
	for i := range batch {
		sum += slots[batch[i].hash&uint64(len(slots)-1)]
	}
	var likely [batchSize]uint32
	for i := range batch {
		likely[i] = slots[b.index.probe(batch[i].hash, batch[i].hash)] & idMask
	}
	for _, id := range likely[:len(batch)] {
		sum += b.group(max(id, 1)).count
	}
	b.touched += uint64(sum)

	for i := range batch {
		p := &batch[i]
		if likely[i] != 0 {
			if g := b.group(likely[i]); g.key == p.key {
				if g.value == p.value && g.count < math.MaxUint32 {
					g.count++
				} else {
					b.addValue(g, valueIn(b.batch.staged, &p.value))
				}
				continue
			}
		}
		b.insert(p.key.in(b.batch.staged), valueIn(b.batch.staged, &p.value), p.hash)
	}
	b.records += len(batch)
	if b.groups >= trialGroups && b.records-b.groups < b.groups/256 {
		b.grouping = false
	}
	b.batch.reset()
	b.measureRoom()
}
