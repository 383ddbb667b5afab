package mr

import "github.com/windrow-project/windrow/internal/mapreduce/task"

// Reporter is how a mapper or reducer speaks to the job. Its methods are cheap enough to call for
// every record, and safe for concurrent use.
//
// An attempt that neither reads, writes nor reports for [Config.Timeout] is killed and tried again.
type Reporter struct {
	attempt *task.Attempt
	params  map[string]string
	// where names the record in hand, for an error.
	where func() string
}

// Progress says that the attempt is alive.
func (r *Reporter) Progress() { r.attempt.Reporter.Progress() }

// SetStatus shows text beside the worker, and says that it is alive.
func (r *Reporter) SetStatus(text string) { r.attempt.Reporter.SetStatus(text) }

// IncrCounter adds n to a counter. The job counts only the one attempt of each task that succeeds.
func (r *Reporter) IncrCounter(group, name string, n int64) {
	r.attempt.Reporter.Add(task.Counter{Group: group, Name: name}, n)
}

// Param returns one of [Config.Params], or "" if it was not given.
func (r *Reporter) Param(name string) string { return r.params[name] }

// Task returns the number of this map or reduce task, from 0.
func (r *Reporter) Task() int { return r.attempt.Index }

// Attempt returns the number of this try at the task, from 0.
func (r *Reporter) Attempt() int { return r.attempt.Attempt }
