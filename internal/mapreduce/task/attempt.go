// Package task is the inside of one map or reduce attempt: its input, its shuffle or part file, and
// Hadoop's counters for each. Go workers and Streaming supply only what happens between them.
package task

import (
	"context"
	"sync"
	"time"

	"github.com/windrow-project/windrow/internal/mapreduce/shuffle"
	"github.com/windrow-project/windrow/internal/mapreduce/spec"
)

// Attempt is a running attempt. What it opens, it also completes and closes.
type Attempt struct {
	spec.Task
	Reporter Reporter

	ctx     context.Context
	streams []stream
}

// A stream is an attempt's input or output.
type stream interface {
	// finish completes the stream, and returns any failure that it has had.
	finish() error
	close()
}

// Records are cut from blocks that are never reused, and next to nothing else is on the heap. The
// collector would then run every few megabytes. It counts this ballast, whose pages are never touched.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 16<<20) })

// Run calls body, and then completes its inputs and outputs. Meanwhile, send gets an update whenever
// there is a sign of life, and once more at the end. Cancelling ctx ends the attempt's input.
func Run(ctx context.Context, task spec.Task, send func(spec.Update), body func(*Attempt) error) error {
	ballast()
	a := &Attempt{Task: task, ctx: ctx}
	a.Reporter.beat.Store(1) // the first record is news
	defer a.keepReporting(send)()
	defer func() {
		for _, s := range a.streams {
			s.close()
		}
	}()
	if err := body(a); err != nil {
		return err
	}
	for _, s := range a.streams {
		if err := s.finish(); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (a *Attempt) keepReporting(send func(spec.Update)) (stop func()) {
	var reporting sync.WaitGroup
	done := make(chan struct{})
	reporting.Go(func() {
		ticker := time.NewTicker(a.ReportEvery)
		defer ticker.Stop()
		for last := false; !last; {
			select {
			case <-ticker.C:
			case <-done:
				last = true
			}
			if update, alive := a.Reporter.drain(); alive {
				send(update)
			}
		}
	})
	return func() {
		close(done)
		reporting.Wait()
	}
}

func (a *Attempt) newPulse() pulse { return pulse{reporter: &a.Reporter} }

// progress is for the shuffle, whose own work must not be taken for silence.
func (a *Attempt) progress() error {
	a.Reporter.Progress()
	return context.Cause(a.ctx)
}

func (a *Attempt) countShuffle(stats shuffle.Stats) {
	a.Reporter.Add(CombineInputRecords, stats.CombineInput)
	a.Reporter.Add(CombineOutputRecords, stats.CombineOutput)
	a.Reporter.Add(SpilledRecords, stats.Spilled)
	a.Reporter.Add(FileBytesRead, stats.BytesRead)
	a.Reporter.Add(FileBytesWritten, stats.BytesWritten)
}
