package shuffle

import (
	"errors"
	"fmt"
	"syscall"
)

// Options says how a Writer arranges its records.
type Options struct {
	Partitions int
	// Partition returns a key's partition. It is called once for each distinct key of a spill,
	// and not at all if there is one partition. It must not keep the key.
	Partition func(key string) int
	Compare   Compare  // must not keep its arguments
	Combine   Combiner // optional
	// Fold, if set beside Combine, does its work as records arrive, so that they take no room.
	Fold Fold
	// Unruly says that Combine may emit any keys in any order, as a user's script can. Half of the
	// memory then goes to sorting its output again.
	Unruly bool
	Memory int // bytes
	// Progress, if set, is called as each block is written. Its error stops the work.
	Progress func() error
}

// Writer turns one map attempt's records into a file of sorted runs.
type Writer struct {
	buffer   *buffer
	options  Options
	memory   []byte
	file     *runWriter
	stats    *Stats
	combined *Writer // sorts the output of an unruly combiner into the same file
	err      error
}

// NewWriter creates the file at path. The caller must call Close.
func NewWriter(path string, options Options) (*Writer, error) {
	// Outside Go's heap, the buffer does not double the collector's target, and costs only the
	// pages that are touched.
	size := min(max(options.Memory, MinMemory), maxMemory) &^ (2*groupSize - 1)
	memory, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("reserve a sort buffer of %d bytes: %w", size, err)
	}
	preferHugePages(memory)
	w := &Writer{options: options, memory: memory, stats: &Stats{}}
	if w.file, err = createRuns(path, options.Partitions, w.stats, options.Progress); err != nil {
		return nil, errors.Join(err, syscall.Munmap(memory))
	}
	if options.Unruly {
		options.Combine = nil
		w.combined = &Writer{buffer: newBuffer(memory[size/2:], nil), options: options, file: w.file}
		memory = memory[:size/2]
	}
	w.buffer = newBuffer(memory, options.Fold)
	return w, nil
}

// Add copies a record. A failure shows in Err, and later records are dropped.
func (w *Writer) Add(key, value string) {
	if !w.buffer.add(key, value) {
		w.spillAndAdd(key, value)
	}
}

// Err returns the first failure.
func (w *Writer) Err() error { return w.err }

// Stats returns the work done so far.
func (w *Writer) Stats() Stats { return *w.stats }

// Finish spills what is left and completes the file. The file is not synced: it does not outlive
// the job.
func (w *Writer) Finish() error {
	if w.spill(); w.err == nil {
		w.err = w.file.finish()
	}
	return w.err
}

// Close releases the buffer and the file.
func (w *Writer) Close() error {
	w.buffer = nil // so that a late Add panics plainly
	return errors.Join(syscall.Munmap(w.memory), w.file.close())
}

func (w *Writer) spillAndAdd(key, value string) {
	w.spill()
	if w.err != nil || w.buffer.add(key, value) {
		return
	}
	// A record that is larger than the whole buffer makes a run of its own.
	partition := w.partitionOf(key)
	w.file.write(&Record{key, value, 1})
	w.file.endRun(partition)
}

func (w *Writer) partitionOf(key string) int {
	n := w.options.Partitions
	if n == 1 {
		return 0
	}
	partition := w.options.Partition(key)
	if partition < 0 || partition >= n {
		w.fail(fmt.Errorf("the partitioner sent key %.100q to partition %d, outside 0 to %d", key, partition, n-1))
		return 0
	}
	return partition
}

func (w *Writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *Writer) spill() {
	defer w.buffer.reset()
	if w.buffer.flush(); w.err != nil || w.buffer.groups == 0 {
		return
	}
	var partitionOf func(string) int
	if w.options.Partitions > 1 {
		partitionOf = w.partitionOf
	}
	sorted := newSorter(w.buffer, partitionOf, w.options.Compare)
	for partition, ok := sorted.nextPartition(); ok && w.err == nil; partition, ok = sorted.nextPartition() {
		if w.options.Combine != nil {
			w.fail(w.options.Combine(sorted, w.emitCombined))
		} else {
			w.file.writeAll(sorted)
		}
		w.file.endRun(partition)
		w.fail(w.file.err)
	}
	if w.options.Combine != nil {
		w.stats.CombineInput += sorted.records + w.buffer.folded
	}
	if w.combined != nil {
		w.combined.spill()
		w.fail(w.combined.err)
	}
}

func (w *Writer) emitCombined(key, value string) {
	w.stats.CombineOutput++
	if w.combined != nil {
		w.combined.Add(key, value)
	} else {
		w.file.write(&Record{key, value, 1})
	}
}
