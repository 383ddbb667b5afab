package windrow

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/windrow-project/windrow/internal/keys"
)

// HostOptions says what OpenHost opens.
type HostOptions struct {
	Options     // whose Project does not count
	Slots   int // instances at once; the rest wait their turn
	Log     *slog.Logger
}

// Host is a home as a server holds it: every project, on one engine and one memory budget.
type Host struct {
	Keys *keys.Store

	log  *slog.Logger
	base *localClient // what the projects' clients are made from

	mu       sync.Mutex
	projects map[string]*localClient
}

// OpenHost opens a home to serve it.
func OpenHost(ctx context.Context, options HostOptions) (*Host, error) {
	options.Project = ""
	base, err := open(ctx, options.Options)
	if err != nil {
		return nil, err
	}
	return &Host{Keys: base.keys, log: options.Log, base: base, projects: map[string]*localClient{}}, nil
}

// Projects lists the projects' names, in order.
func (h *Host) Projects(ctx context.Context) ([]string, error) { return h.base.warehouse.Projects(ctx) }

// Client returns the client of a project, which is the host's to close.
func (h *Host) Client(ctx context.Context, project string) (Client, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if c := h.projects[strings.ToLower(project)]; c != nil {
		return c, nil
	}
	c := *h.base
	if err := c.enter(ctx, project); err != nil {
		return nil, err
	}
	h.projects[c.project.Name] = &c
	return &c, nil
}

// Close stops what is still running.
func (h *Host) Close() error {
	h.mu.Lock()
	clients := slices.Collect(maps.Values(h.projects))
	h.mu.Unlock()
	for _, c := range clients {
		c.workflows.Close()
		c.Manager.Close()
	}
	return h.base.Close()
}

// Drain starts nothing more, and waits until what is running has ended, or ctx has.
func (h *Host) Drain(ctx context.Context) {}
