package api

import (
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/windrow-project/windrow"
)

// metrics tallies requests by their labels.
type metrics struct {
	mu       sync.Mutex
	requests map[requestLabels]requestTally
}

type requestLabels struct {
	route  string
	status int
}

type requestTally struct {
	count int
	time  time.Duration
}

func (m *metrics) count(route string, status int, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests == nil {
		m.requests = map[requestLabels]requestTally{}
	}
	labels := requestLabels{route, status}
	tally := m.requests[labels]
	m.requests[labels] = requestTally{tally.count + 1, tally.time + took}
}

// serveMetrics writes Prometheus's text format. No label names a project, so any key may read it.
func (s *Server) serveMetrics(w http.ResponseWriter, _ *http.Request) error {
	var out []byte
	family := func(name, kind, help string, samples ...string) {
		out = fmt.Appendf(out, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
		for _, sample := range slices.Sorted(slices.Values(samples)) {
			out = fmt.Appendf(out, "%s%s\n", name, sample)
		}
	}
	s.metrics.mu.Lock()
	tallies := maps.Clone(s.metrics.requests)
	s.metrics.mu.Unlock()
	var requests []string
	for labels, tally := range tallies {
		text := fmt.Sprintf(`{route=%q,status="%d"}`, labels.route, labels.status)
		requests = append(requests, fmt.Sprint("_count", text, " ", tally.count), fmt.Sprint("_sum", text, " ", tally.time.Seconds()))
	}
	family("windrow_http_request_seconds", "summary", "Requests, and the time spent on them.", requests...)
	load := s.Host.Load()
	var ended []string
	for _, state := range []windrow.State{windrow.Success, windrow.Failed, windrow.Cancelled} {
		ended = append(ended, fmt.Sprintf("{status=%q} %d", state, load.Ended[state]))
	}
	family("windrow_instances_ended_total", "counter", "Instances that have ended.", ended...)
	family("windrow_instances_running", "gauge", "Instances that hold a slot.", fmt.Sprint(" ", load.Running))
	family("windrow_instances_waiting", "gauge", "Instances that wait for a slot.", fmt.Sprint(" ", load.Waiting))
	family("windrow_slots", "gauge", "Instances that may run at once.", fmt.Sprint(" ", load.Slots))
	family("go_goroutines", "gauge", "Goroutines that exist.", fmt.Sprint(" ", runtime.NumGoroutine()))
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, err := w.Write(out)
	return err
}
