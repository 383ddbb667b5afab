package flow

import (
	"time"

	"github.com/windrow-project/windrow/internal/job/status"
	"github.com/windrow-project/windrow/internal/timelog"
)

// The states that runs and steps have beyond those of instances.
const (
	Missed  status.State = "MISSED"  // a firing that no scheduler was there for
	Skipped status.State = "SKIPPED" // a firing that overlapped, or a step after one that failed
)

// Job is a registered workflow.
type Job struct {
	Definition
	Version int       `json:"version"` // from 1, raised by each change
	Updated time.Time `json:"updated"`
	Author  string    `json:"author,omitempty"` // the id of the key that registered it, if one did
	Paused  bool      `json:"paused"`
	Next    time.Time `json:"next,omitzero"`  // its next firing, if one is known
	Last    *Run      `json:"last,omitempty"` // its newest run, without the steps
	Dir     string    `json:"dir,omitempty"`  // where its programs run
}

// Trigger is what made a run.
type Trigger string

// The triggers.
const (
	BySchedule Trigger = "schedule"
	ByRequest  Trigger = "request" // of a registered job
	ByFile     Trigger = "file"    // as by windrow run
	ByBackfill Trigger = "backfill"
)

// Run is one run of a workflow, for one period.
type Run struct {
	ID       string       `json:"id"`
	Job      string       `json:"job"`
	State    status.State `json:"status"`
	Trigger  Trigger      `json:"trigger"`
	Backfill string       `json:"backfill,omitempty"` // the id of the one that it belongs to
	// Scheduled is the time that its date parameters count from, and Date is the day before. Neither ever changes.
	Scheduled time.Time         `json:"scheduled"`
	Date      string            `json:"date"`
	Params    map[string]string `json:"params,omitempty"` // those given when it was requested
	Label     string            `json:"label,omitempty"`
	// Attached says that it ends with the process that requested it, since that is not a scheduler.
	Attached bool      `json:"attached,omitempty"`
	Retried  int       `json:"retried,omitempty"` // how many times it was taken up again on request
	Error    string    `json:"error,omitempty"`   // why it did not succeed
	Steps    []StepRun `json:"steps,omitempty"`   // in the workflow's order; none until it has started
	status.Span
}

// StepRun is how far a step has come in a run.
type StepRun struct {
	Name      string       `json:"name"`
	Type      string       `json:"type"`
	Needs     []string     `json:"needs,omitempty"`
	State     status.State `json:"status"`
	Instances []string     `json:"instances,omitempty"` // one for each attempt, oldest first
	Awaits    string       `json:"awaits,omitempty"`    // what it is waiting for, other than its needs
	Failures  int          `json:"failures,omitempty"`  // the attempts that count against its retries
	Result    string       `json:"result,omitempty"`
	Error     string       `json:"error,omitempty"`
	status.Span
}

// Unattended reports whether it is a scheduler, rather than a client that follows the run, that logs its Timings.
func (r Run) Unattended() bool {
	return !r.Attached && (r.Trigger == BySchedule || r.Trigger == ByRequest)
}

// Timings are the rows that a finished run adds to the timing log: none without a label.
func (r Run) Timings() (rows []timelog.Row) {
	if r.Label == "" || r.Started.IsZero() {
		return nil
	}
	for _, step := range r.Steps {
		if !step.Ended.IsZero() && !step.Ended.Before(r.Started) { // and so not kept from before a retry
			rows = append(rows, timelog.Row{Label: r.StepLabel(step.Name), Phase: timelog.Job, Elapsed: step.Elapsed(), Success: step.State == status.Success})
		}
	}
	return append(rows, timelog.Row{Label: r.Label, Phase: timelog.Total, Elapsed: r.Elapsed(), Success: r.State == status.Success})
}

// StepLabel is the timing label of one of the run's steps, if the run has one.
func (r Run) StepLabel(step string) string {
	if r.Label == "" {
		return ""
	}
	return r.Label + "/" + step
}

// RunRequest asks for one run, of a registered Job or else of a Definition.
type RunRequest struct {
	Job        string      `json:"job,omitempty"`
	Definition *Definition `json:"definition,omitempty"`

	Date   string            `json:"date,omitempty"`   // the business date, yyyymmdd or yyyymmddhh; by default yesterday
	Params map[string]string `json:"params,omitempty"` // outrank the workflow's
	Label  string            `json:"label,omitempty"`  // by default the workflow's
	// Scheduled, in place of a Date, is the exact time that the run counts from, such as an earlier run's.
	Scheduled time.Time `json:"scheduled,omitzero"`
	// Resume takes up the date's last run again, from the steps that did not succeed.
	Resume bool `json:"resume,omitempty"`
}

// BackfillRequest asks for many runs, of a registered Job or else of a Definition.
type BackfillRequest struct {
	Job        string      `json:"job,omitempty"`
	Definition *Definition `json:"definition,omitempty"`

	// From and To are business dates, both included: yyyymmdd for a run a day, yyyymmddhh for a run an hour.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Stale chooses the periods whose SQL steps wrote partitions from data that has changed since.
	Stale bool `json:"stale,omitempty"`

	Parallel int               `json:"parallel,omitempty"` // runs at once; 1 if zero
	Params   map[string]string `json:"params,omitempty"`
	Label    string            `json:"label,omitempty"`
}

// Backfill is the runs that a BackfillRequest made, in the order in which they will start.
type Backfill struct {
	ID   string `json:"id"`
	Runs []Run  `json:"runs"`
}

// RunFilter chooses a page of runs, newest first.
type RunFilter struct {
	Job      string       `json:"job,omitempty"`
	Backfill string       `json:"backfill,omitempty"`
	State    status.State `json:"status,omitempty"`
	Before   string       `json:"before,omitempty"` // the last id of the previous page
	Limit    int          `json:"limit,omitempty"`  // 20 if zero
}
