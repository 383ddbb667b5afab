// Package job is the one job model behind SQL, MapReduce and sharded scripts.
//
// An instance has tasks, a task runs jobs, a job is a graph of stages, a stage has workers that run the same
// logic, and a worker has attempts, which an executor runs. Retries, timeouts, backups, counters, logs and
// history are all here, so a job type only has to describe its stages and handle its attempts.
package job

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/windrow-project/windrow/internal/catalog"
	"github.com/windrow-project/windrow/internal/executor"
	"github.com/windrow-project/windrow/internal/job/status"
	"github.com/windrow-project/windrow/internal/lease"
)

// saveInterval is how often a running instance is saved and looks for a kill, and how often others look at it.
const saveInterval = 250 * time.Millisecond

// ErrNotFound is the error for an instance, or anything else, that the project does not have.
var ErrNotFound = errors.New("no such")

// NotFound returns an ErrNotFound that says what was sought.
func NotFound(kind, project, name string) error {
	return fmt.Errorf("%w %s in project %s: %s", ErrNotFound, kind, project, name)
}

// Manager runs a project's instances, and reads those that any process ran.
type Manager struct {
	db       *catalog.DB
	dir      string
	project  string
	executor executor.Executor

	mu   sync.Mutex
	runs map[string]*Run // those running here, and any whose end could not be saved
}

// NewManager returns a manager that keeps logs and leases under dir.
func NewManager(db *catalog.DB, dir, project string, e executor.Executor) *Manager {
	return &Manager{db: db, dir: dir, project: project, executor: e, runs: map[string]*Run{}}
}

// Submission describes a new instance.
type Submission struct {
	ID      string // from NewID, for one who must record it first; by default a new one
	Type    string // such as SQL
	Name    string
	Label   string
	Date    string // the business date, yyyymmdd
	RerunOf string
	Request any // kept as JSON, so that the instance can be run again
	Tasks   []Task
	executor.Environment
}

// Start records an instance and runs it in the background. It goes on after ctx ends, until it is killed.
func (m *Manager) Start(ctx context.Context, sub Submission) (id string, err error) {
	request, err := json.Marshal(sub.Request)
	if err != nil {
		return "", err
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	ctx = context.WithoutCancel(ctx)
	now := time.Now()
	id = cmp.Or(sub.ID, NewID(now))
	r := &Run{manager: m, environment: sub.Environment, done: make(chan struct{}), said: map[string]bool{}, view: status.Instance{
		Summary: status.Summary{ID: id, Project: m.project, Type: sub.Type, Name: sub.Name, State: status.Running, Span: status.Span{Started: now}},
		Label:   sub.Label, Date: sub.Date, RerunOf: sub.RerunOf,
	}}
	for _, task := range sub.Tasks {
		r.view.Tasks = append(r.view.Tasks, status.Task{Name: task.Name, State: status.Waiting})
	}
	m.sweep()
	if r.lease, err = lease.Acquire(m.leases(), id); err != nil {
		return "", err
	}
	if err := m.insert(ctx, r.snapshot(), request); err != nil {
		return "", errors.Join(fmt.Errorf("record the instance: %w", err), r.lease.Release())
	}
	ctx, r.cancel = context.WithCancel(ctx)
	m.mu.Lock()
	m.runs[id] = r
	m.mu.Unlock()
	go func() {
		defer close(r.done)
		defer func() { _ = r.lease.Release() }() // only scratch files are at stake
		defer r.cancel()
		stopSaving := r.keepSaved()
		r.drive(ctx, sub.Tasks)
		stopSaving()
		if r.save() {
			m.mu.Lock()
			defer m.mu.Unlock()
			delete(m.runs, id)
		}
	}()
	return id, nil
}

// NewID returns an id that sorts by time: the UTC time to the microsecond, then random letters.
func NewID(now time.Time) string {
	return strings.Replace(now.UTC().Format("20060102150405.000000"), ".", "", 1) + strings.ToLower(rand.Text()[:4])
}

func (m *Manager) running(id string) *Run {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.runs[id]
}

// Status returns an instance as it stands.
func (m *Manager) Status(ctx context.Context, id string) (status.Instance, error) {
	if r := m.running(id); r != nil {
		if view := r.status(); !view.State.Done() {
			return view, nil
		}
		return m.Wait(ctx, id) // an end is announced only once it is saved
	}
	view, err := m.load(ctx, id)
	if err != nil || view.State.Done() || m.owned(id) {
		return view, err
	}
	return m.bury(ctx, id)
}

// Wait returns an instance once it has ended.
func (m *Manager) Wait(ctx context.Context, id string) (status.Instance, error) {
	if r := m.running(id); r != nil {
		select {
		case <-r.done:
			return r.status(), nil
		case <-ctx.Done():
			return r.status(), ctx.Err()
		}
	}
	for {
		view, err := m.Status(ctx, id)
		if err != nil || view.State.Done() {
			return view, err
		}
		select {
		case <-time.After(saveInterval):
		case <-ctx.Done():
			return view, ctx.Err()
		}
	}
}

// Kill asks an instance to stop, whichever process runs it. It does nothing to one that has ended.
func (m *Manager) Kill(ctx context.Context, id string) error {
	if r := m.running(id); r != nil {
		r.cancel()
		return nil
	}
	if view, err := m.Status(ctx, id); err != nil || view.State.Done() {
		return err
	}
	return m.requestKill(ctx, id)
}

// Close kills the instances that are running here, and waits for them.
func (m *Manager) Close() {
	m.mu.Lock()
	var ends []chan struct{}
	for _, r := range m.runs {
		r.cancel()
		ends = append(ends, r.done)
	}
	m.mu.Unlock()
	for _, done := range ends {
		<-done
	}
}
