package job

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/windrow-project/windrow/internal/job/status"
)

const maxWaiting = 5000

// ErrQueueFull is the error for a submission while too many others wait.
var ErrQueueFull = errors.New("the server's queue is full: try again when some of its instances have run")

// Queue shares a server's slots among the instances of all its projects, in their order of arrival.
type Queue struct {
	mu      sync.Mutex
	slots   int
	running int
	waiting []*Run
	ended   map[status.State]int
	idle    chan struct{} // made by Drain, and closed once nothing is running
}

// NewQueue returns a queue that lets some number of instances run at once.
func NewQueue(slots int) *Queue { return &Queue{slots: slots, ended: map[status.State]int{}} }

// Load is how busy a queue is.
type Load struct {
	Slots, Running, Waiting int
	Ended                   map[status.State]int // since it was made
}

// Load returns how busy the queue is.
func (q *Queue) Load() Load {
	q.mu.Lock()
	defer q.mu.Unlock()
	return Load{q.slots, q.running, len(q.waiting), maps.Clone(q.ended)}
}

// join gives a run its turn, by closing r.turn, as soon as it can. The run must leave, either way.
func (q *Queue) join(r *Run) (atOnce bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, r)
	q.admit()
	return len(q.waiting) == 0
}

func (q *Queue) leave(r *Run, state status.State) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if state.Done() {
		q.ended[state]++
	}
	if i := slices.Index(q.waiting, r); i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	} else if q.running--; q.running == 0 && q.idle != nil {
		close(q.idle)
	}
	q.admit()
}

func (q *Queue) admit() {
	for ; q.idle == nil && q.running < q.slots && len(q.waiting) > 0; q.running++ {
		close(q.waiting[0].turn)
		q.waiting = slices.Delete(q.waiting, 0, 1)
	}
}

// place counts from 1, and is 0 for a run that is not waiting.
func (q *Queue) place(r *Run) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Index(q.waiting, r) + 1
}

func (q *Queue) full() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting) >= maxWaiting
}

// Drain gives no more turns, and waits until nothing is running or ctx has ended. It may be called once.
func (q *Queue) Drain(ctx context.Context) {
	q.mu.Lock()
	if q.idle = make(chan struct{}); q.running == 0 {
		close(q.idle)
	}
	q.mu.Unlock()
	select {
	case <-q.idle:
	case <-ctx.Done():
	}
}
