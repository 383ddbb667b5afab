package worker

import (
	"bytes"
	"sync/atomic"
	"time"

	"github.com/windrow-project/windrow/internal/executor"
	"github.com/windrow-project/windrow/internal/mapreduce/spec"
)

// log passes what a worker prints to its current attempt. That comes by another pipe than the
// attempt's end, so the worker marks where each attempt's share stops.
type log struct {
	attempt atomic.Pointer[executor.Reporter]
	ended   chan struct{}
}

func newLog(first *executor.Reporter) *log {
	l := &log{ended: make(chan struct{}, 1)}
	l.attempt.Store(first)
	return l
}

func (l *log) Write(p []byte) (int, error) {
	text, _, ended := bytes.Cut(p, []byte(spec.EndOfLog))
	if len(text) > 0 {
		_, _ = l.attempt.Load().Write(text) // the job model warns of a log that cannot be written
	}
	if ended {
		select {
		case l.ended <- struct{}{}:
		default:
		}
	}
	return len(p), nil
}

// awaitEnd gives up on a program that has closed or replaced its standard error.
func (l *log) awaitEnd() {
	select {
	case <-l.ended:
	case <-time.After(time.Second):
	}
}
