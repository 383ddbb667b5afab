package shuffle

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"strings"
)

const (
	readBlock = 64 << 10
	// maxFanIn keeps several merges at once within the usual limits on open files.
	maxFanIn = 512
)

// MergeOptions says what to merge.
type MergeOptions struct {
	Files                 []string // written by a Writer each, in map order
	Partition, Partitions int
	Compare               Compare
	Memory                int    // bytes
	ScratchDir            string // for the passes that very many runs need
	// Progress, if set, is called as those passes go on. Its error stops them.
	Progress func() error
}

// Merger is one partition's records in key order. Their strings may be kept.
type Merger struct {
	readers []runReader
	// The readers play a knockout tournament. losers[0] is its winner, and losers[i] lost the
	// match between the winners of 2i and 2i+1, so that a new record replays one path to the top.
	losers  []contender
	compare Compare
	started bool
	files   map[string]*os.File
	err     error
	stats   Stats
	input   int64
}

// A contender carries enough of its reader's key to decide most matches: its first eight bytes,
// and prefixOf the rest.
type contender struct {
	head, tail uint64
	reader     int
}

const (
	longerThanHead = 0x10            // a key that is shorter has only its length as its tail
	undecided      = prefixBytes + 1 // set in a tail that is truncated, as all are under a custom order
	exhausted      = math.MaxUint64  // the head and tail of a reader at its end
)

// Merge opens a partition. The caller must call Close, and remove the scratch folder.
func Merge(options MergeOptions) (*Merger, error) {
	var spans []span
	for _, path := range options.Files {
		found, err := readDirectory(path, options.Partition, options.Partitions)
		if err != nil {
			return nil, err
		}
		spans = append(spans, found...)
	}
	input := totalLength(spans)

	// Half of the memory is left to blocks that await the collector.
	memory := max(options.Memory, MinMemory) / 2
	fanIn := min(max(memory/readBlock, 2), maxFanIn)
	p := passes{options: options, blockSize: min(memory/fanIn, readBlock), scratch: map[string]bool{}}
	for len(spans) > fanIn {
		var err error
		if spans, err = p.shorten(spans, fanIn); err != nil {
			return nil, err
		}
	}
	m, err := openMerger(spans, options.Compare, p.blockSize)
	if err != nil {
		return nil, err
	}
	m.input, m.stats = input, p.stats
	m.stats.BytesRead += totalLength(spans)
	return m, nil
}

func totalLength(spans []span) (n int64) {
	for _, s := range spans {
		n += s.length
	}
	return n
}

// passes merges runs into longer ones until they are few enough to be read at once.
type passes struct {
	options   MergeOptions
	blockSize int
	scratch   map[string]bool // the files made so far
	stats     Stats
}

// shorten makes one pass, which stops as soon as fanIn runs are left. Only neighbours are merged,
// so values stay in order.
func (p *passes) shorten(spans []span, fanIn int) ([]span, error) {
	var merged []span
	for len(spans) > 1 && len(merged)+len(spans) > fanIn {
		n := min(fanIn, len(spans), len(merged)+len(spans)-fanIn+1)
		one, err := p.mergeToFile(spans[:n])
		if err != nil {
			return nil, err
		}
		merged, spans = append(merged, one), spans[n:]
	}
	return append(merged, spans...), nil
}

func (p *passes) mergeToFile(spans []span) (span, error) {
	m, err := openMerger(spans, p.options.Compare, p.blockSize)
	if err != nil {
		return span{}, err
	}
	defer m.Close()
	path := filepath.Join(p.options.ScratchDir, fmt.Sprintf("merge-%d-%d", p.options.Partition, len(p.scratch)))
	p.scratch[path] = true
	out, err := createRuns(path, 0, &p.stats, p.options.Progress)
	if err != nil {
		return span{}, err
	}
	out.writeAll(m)
	out.flush(len(out.block))
	p.stats.BytesRead += totalLength(spans)
	err = errors.Join(m.err, out.err, out.close())
	for _, s := range spans {
		if p.scratch[s.path] {
			err = errors.Join(err, os.Remove(s.path))
		}
	}
	return span{path, 0, out.size()}, err
}

func openMerger(spans []span, compare Compare, blockSize int) (*Merger, error) {
	m := &Merger{
		readers: make([]runReader, len(spans)), losers: make([]contender, max(len(spans), 1)),
		compare: compare, files: map[string]*os.File{},
	}
	for i, s := range spans {
		if m.files[s.path] == nil {
			file, err := os.Open(s.path)
			if err != nil {
				m.Close()
				return nil, err
			}
			m.files[s.path] = file
		}
		m.readers[i] = runReader{file: m.files[s.path], left: s, blockSize: blockSize}
	}
	m.losers[0].tail = exhausted
	if len(spans) > 0 {
		m.losers[0] = m.play(1)
	}
	return m, nil
}

// play reads the first records under a node of the tournament and returns their winner.
func (m *Merger) play(node int) contender {
	if node >= len(m.readers) {
		return m.advance(node - len(m.readers))
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if m.wins(loser, winner) == 1 {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner
}

func (m *Merger) advance(reader int) contender {
	r := &m.readers[reader]
	ok, err := r.next()
	switch {
	case !ok:
		if err != nil {
			m.err = err
		}
		return contender{exhausted, exhausted, reader}
	case m.compare != nil:
		return contender{0, undecided, reader}
	case len(r.Key) < 8:
		return contender{bits.ReverseBytes64(loadShort(r.Key)), uint64(len(r.Key)), reader}
	}
	return contender{bits.ReverseBytes64(load64(r.Key)), prefixOf(r.Key[8:]) | longerThanHead, reader}
}

// wins returns 1 if a comes before b, and otherwise 0.
func (m *Merger) wins(a, b contender) uint64 {
	if (a.head^b.head)|(a.tail^b.tail) == 0 {
		return m.winsTie(a, b)
	}
	_, borrow := bits.Sub64(a.tail, b.tail, 0)
	_, borrow = bits.Sub64(a.head, b.head, borrow)
	return borrow
}

func (m *Merger) winsTie(a, b contender) uint64 {
	order := 0
	if a.tail != exhausted && a.tail&undecided != 0 {
		if x, y := m.readers[a.reader].Key, m.readers[b.reader].Key; m.compare != nil {
			order = m.compare(x, y)
		} else {
			order = strings.Compare(x, y)
		}
	}
	if order < 0 || order == 0 && a.reader < b.reader {
		return 1
	}
	return 0
}

// Next implements [Source]. After it returns nil, check Err.
func (m *Merger) Next() *Record {
	winner := m.losers[0]
	if m.started && winner.tail != exhausted {
		winner = m.advance(winner.reader)
		for node := uint(winner.reader+len(m.readers)) / 2; node > 0; node /= 2 {
			// Who wins is as good as random, so the two are swapped under a mask, not by a branch.
			rival := &m.losers[node]
			swap := -m.wins(*rival, winner)
			head, tail, reader := (rival.head^winner.head)&swap, (rival.tail^winner.tail)&swap, (rival.reader^winner.reader)&int(swap)
			*rival = contender{rival.head ^ head, rival.tail ^ tail, rival.reader ^ reader}
			winner = contender{winner.head ^ head, winner.tail ^ tail, winner.reader ^ reader}
		}
		m.losers[0] = winner
	}
	m.started = true
	if winner.tail == exhausted || m.err != nil {
		return nil
	}
	return &m.readers[winner.reader].Record
}

// Err returns the failure that ended the records early, if any.
func (m *Merger) Err() error { return m.err }

// InputBytes returns the size of the partition as the maps wrote it.
func (m *Merger) InputBytes() int64 { return m.input }

// UnreadBytes returns how much of that is still to come.
func (m *Merger) UnreadBytes() (n int64) {
	for i := range m.readers {
		n += m.readers[i].left.length + int64(len(m.readers[i].block))
	}
	return n
}

// Stats returns the work of the whole merge.
func (m *Merger) Stats() Stats { return m.stats }

// Close closes the files.
func (m *Merger) Close() {
	for _, file := range m.files {
		file.Close()
	}
}
