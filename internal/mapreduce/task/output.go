package task

import (
	"fmt"
	"path/filepath"

	"github.com/windrow-project/windrow/internal/mapreduce/shuffle"
	"github.com/windrow-project/windrow/internal/mapreduce/spec"
	"github.com/windrow-project/windrow/internal/mapreduce/textio"
)

// RunsFile returns where a map attempt leaves its runs.
func RunsFile(scratch string) string { return filepath.Join(scratch, "runs") }

// tally counts an attempt's output.
type tally struct {
	attempt        *Attempt
	pulse          pulse
	records, bytes int64 // since the last report
}

func (t *tally) report() {
	r := &t.attempt.Reporter
	r.change(func(u *spec.Update) {
		u.IO.RecordsOut += t.records
		u.IO.BytesOut += t.bytes
	})
	if t.attempt.Split == nil {
		r.move(ReduceOutputRecords, &t.records)
		t.bytes = 0
	} else {
		r.move(MapOutputRecords, &t.records)
		r.move(MapOutputBytes, &t.bytes)
	}
}

// Shuffle is the output of a map that has reducers.
type Shuffle struct {
	tally
	writer *shuffle.Writer
}

// OpenShuffle starts the map's runs. The task sets the options that are about size.
func (a *Attempt) OpenShuffle(options shuffle.Options) (*Shuffle, error) {
	options.Partitions, options.Memory, options.Progress = a.Reduces, a.Memory, a.progress
	writer, err := shuffle.NewWriter(RunsFile(a.Scratch), options)
	if err != nil {
		return nil, err
	}
	s := &Shuffle{tally{attempt: a, pulse: a.newPulse()}, writer}
	a.streams = append(a.streams, s)
	return s, nil
}

// Add copies a record. A failure shows in Err, and fails the attempt.
func (s *Shuffle) Add(key, value string) {
	s.records++
	s.bytes += int64(len(key) + len(value))
	if s.pulse.due() {
		s.report()
	}
	s.writer.Add(key, value)
}

// Err returns the first failure.
func (s *Shuffle) Err() error { return s.writer.Err() }

func (s *Shuffle) finish() error {
	s.report()
	if err := s.writer.Finish(); err != nil {
		return err
	}
	s.attempt.Reporter.Add(MapMaterializedBytes, s.writer.Stats().BytesWritten)
	s.attempt.countShuffle(s.writer.Stats())
	return nil
}

func (s *Shuffle) close() { s.writer.Close() }

// Part is the output of a reduce, or of a map without reducers.
type Part struct {
	tally
	separator string
	writer    *textio.PartWriter
}

// OpenPart starts the task's part file, in which separator goes between fields.
func (a *Attempt) OpenPart(separator string) *Part {
	path := filepath.Join(a.Output, fmt.Sprintf("part-%05d%s", a.Index, a.Codec))
	p := &Part{tally{attempt: a, pulse: a.newPulse()}, separator, textio.NewPartWriter(path, a.Codec, a.Lazy)}
	a.streams = append(a.streams, p)
	return p
}

// Write writes one line. A failure shows in Err, and fails the attempt.
func (p *Part) Write(fields ...string) {
	p.records++
	p.bytes += int64(p.writer.WriteLine(p.separator, fields))
	if p.pulse.due() {
		p.report()
	}
}

// Err returns the first failure.
func (p *Part) Err() error { return p.writer.Err() }

func (p *Part) finish() error {
	p.report()
	size, err := p.writer.Finish()
	p.attempt.Reporter.Add(BytesWritten, size)
	p.attempt.Reporter.Add(FileBytesWritten, size)
	return err
}

func (p *Part) close() { p.writer.Close() }
