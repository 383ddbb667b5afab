package task

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/windrow-project/windrow/internal/executor"
	"github.com/windrow-project/windrow/internal/mapreduce/spec"
)

// Reporter gathers an attempt's news into a few updates a second, however often it is called.
// It is safe for concurrent use.
type Reporter struct {
	alive atomic.Bool
	// beat rises with each update. The record loops watch it, and so know when their private
	// tallies are wanted without reading a clock or taking a lock.
	beat atomic.Int64

	mu       sync.Mutex
	update   spec.Update // but for its status and counters
	status   string
	newText  bool
	counters map[Counter]*int64
}

// Progress says that the attempt is alive.
func (r *Reporter) Progress() {
	if !r.alive.Load() {
		r.alive.Store(true)
	}
}

// SetStatus replaces the attempt's status.
func (r *Reporter) SetStatus(text string) {
	r.mu.Lock()
	r.status, r.newText = text, true
	r.mu.Unlock()
	r.Progress()
}

// Add raises a counter.
func (r *Reporter) Add(counter Counter, n int64) {
	r.mu.Lock()
	tally := r.counters[counter]
	if tally == nil {
		if r.counters == nil {
			r.counters = map[Counter]*int64{}
		}
		// A name that was cut from a line would keep that line's whole block alive.
		tally = new(int64)
		r.counters[Counter{strings.Clone(counter.Group), strings.Clone(counter.Name)}] = tally
	}
	*tally += n
	r.mu.Unlock()
	r.Progress()
}

// move adds a private tally to a counter, and resets it.
func (r *Reporter) move(counter Counter, tally *int64) {
	r.Add(counter, *tally)
	*tally = 0
}

func (r *Reporter) change(apply func(*spec.Update)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	apply(&r.update)
}

// drain returns the news since the last call, and whether there was any sign of life.
func (r *Reporter) drain() (spec.Update, bool) {
	alive := r.alive.Swap(false)
	r.beat.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	update := r.update
	if r.newText {
		update.Status, r.newText = new(r.status), false
	}
	for counter, tally := range r.counters {
		update.Counters.Add(counter.Group, counter.Name, *tally)
	}
	clear(r.counters)
	return update, alive || update.Status != nil || update.Counters != nil
}

// Relay passes an update on to the job model.
func Relay(update spec.Update, to *executor.Reporter) {
	to.SetFraction(update.Fraction)
	to.SetIO(update.IO)
	if update.Status != nil {
		to.SetStatus(*update.Status)
	}
	for group, names := range update.Counters {
		for name, n := range names {
			to.IncrCounter(group, name, n)
		}
	}
}

// pulse tells one record loop when to report.
type pulse struct {
	reporter *Reporter
	beat     int64
}

func (p *pulse) due() bool {
	beat := p.reporter.beat.Load()
	if beat == p.beat {
		return false
	}
	p.beat = beat
	return true
}
