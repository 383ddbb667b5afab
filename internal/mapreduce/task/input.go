package task

import (
	"cmp"
	"context"

	"github.com/windrow-project/windrow/internal/mapreduce/shuffle"
	"github.com/windrow-project/windrow/internal/mapreduce/spec"
	"github.com/windrow-project/windrow/internal/mapreduce/textio"
)

// Lines is a map's input.
type Lines struct {
	attempt *Attempt
	reader  *textio.Reader
	pulse   pulse
	records int64 // since the last report
	bytes   int64 // at the last report
}

// OpenLines opens the map's split.
func (a *Attempt) OpenLines() (*Lines, error) {
	reader, err := textio.Open(*a.Split)
	if err != nil {
		return nil, err
	}
	l := &Lines{attempt: a, reader: reader, pulse: a.newPulse()}
	a.streams = append(a.streams, l)
	return l, nil
}

// Next returns the next line. A failure ends the lines early, and fails the attempt.
func (l *Lines) Next() (string, bool) {
	if l.pulse.due() {
		if l.report(); l.attempt.ctx.Err() != nil {
			return "", false
		}
	}
	line, ok := l.reader.Next()
	if ok {
		l.records++
	}
	return line, ok
}

// Offset returns where the last line starts in its file.
func (l *Lines) Offset() int64 { return l.reader.Offset() }

func (l *Lines) report() {
	r, bytes := &l.attempt.Reporter, l.reader.TextBytes()
	r.change(func(u *spec.Update) {
		u.IO.RecordsIn += l.records
		u.IO.BytesIn = bytes
		u.Fraction = float64(l.reader.FileBytes()) / float64(max(l.attempt.Split.Length, 1))
	})
	r.move(MapInputRecords, &l.records)
	r.Add(MapInputBytes, bytes-l.bytes)
	l.bytes = bytes
}

func (l *Lines) finish() error {
	l.report()
	l.attempt.Reporter.Add(BytesRead, l.reader.FileBytes())
	l.attempt.Reporter.Add(FileBytesRead, l.reader.FileBytes())
	return cmp.Or(l.reader.Err(), context.Cause(l.attempt.ctx))
}

func (l *Lines) close() { l.reader.Close() }

// Records is a reduce's input, in key order.
type Records struct {
	attempt *Attempt
	merger  *shuffle.Merger
	pulse   pulse
	groupOf func(key string) string
	group   string
	started bool
	// NewGroup says whether the last record was the first of its group.
	NewGroup        bool
	records, groups int64 // since the last report
}

// OpenRecords merges the reduce's partition. groupOf, if set, gives the part of a key that decides its group.
func (a *Attempt) OpenRecords(compare shuffle.Compare, groupOf func(key string) string) (*Records, error) {
	merger, err := shuffle.Merge(shuffle.MergeOptions{
		Files: a.MapRuns, Partition: a.Index, Partitions: a.Reduces,
		Compare: compare, Memory: a.Memory, ScratchDir: a.Scratch, Progress: a.progress,
	})
	if err != nil {
		return nil, err
	}
	r := &Records{attempt: a, merger: merger, pulse: a.newPulse(), groupOf: groupOf}
	a.streams = append(a.streams, r)
	return r, nil
}

// Empty reports whether the partition has no records at all.
func (r *Records) Empty() bool { return r.merger.InputBytes() == 0 }

// Next implements [shuffle.Source]. A failure ends the records early, and fails the attempt.
func (r *Records) Next() *shuffle.Record {
	if r.pulse.due() {
		if r.report(); r.attempt.ctx.Err() != nil {
			return nil
		}
	}
	record := r.merger.Next()
	if record == nil {
		return nil
	}
	group := record.Key
	if r.groupOf != nil {
		group = r.groupOf(group)
	}
	if r.NewGroup = group != r.group || !r.started; r.NewGroup {
		r.group, r.started = group, true
		r.groups++
	}
	r.records += record.Count
	return record
}

func (r *Records) report() {
	reporter, size := &r.attempt.Reporter, r.merger.InputBytes()
	done := size - r.merger.UnreadBytes()
	reporter.change(func(u *spec.Update) {
		u.IO.RecordsIn += r.records
		u.IO.BytesIn, u.Fraction = done, float64(done)/float64(max(size, 1))
	})
	reporter.move(ReduceInputRecords, &r.records)
	reporter.move(ReduceInputGroups, &r.groups)
}

func (r *Records) finish() error {
	r.report()
	r.attempt.Reporter.Add(ReduceShuffleBytes, r.merger.InputBytes())
	r.attempt.countShuffle(r.merger.Stats())
	return cmp.Or(r.merger.Err(), context.Cause(r.attempt.ctx))
}

func (r *Records) close() { r.merger.Close() }
