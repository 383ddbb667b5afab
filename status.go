package windrow

import (
	"github.com/windrow-project/windrow/internal/job"
	"github.com/windrow-project/windrow/internal/job/status"
)

type (
	// Status is an instance with its tasks, stages, counters and notes. Its Table method draws the stage table.
	Status = status.Instance
	// Summary is an instance as lists show it.
	Summary = status.Summary
	// Stage is a set of workers that run the same logic.
	Stage = status.Stage
	// Worker is one unit of a stage's work: a shard, an input split or a partition.
	Worker = status.Worker
	// Attempt is one try at a worker's work.
	Attempt = status.Attempt
	// Counters are tallies by group and name.
	Counters = status.Counters
	// Note is something that an instance tells its user.
	Note = status.Note
	// State is how far something has come.
	State = status.State

	// Filter chooses a page of instances.
	Filter = job.Filter
	// WorkerFilter chooses a page of a stage's workers.
	WorkerFilter = job.WorkerFilter
	// LogID names the log of one attempt.
	LogID = job.LogID
)

// An instance that ends well is a Success; a stage, worker or attempt is Terminated.
const (
	Waiting    = status.Waiting
	Running    = status.Running
	Success    = status.Success
	Terminated = status.Terminated
	Failed     = status.Failed
	Cancelled  = status.Cancelled
)

// The levels of a Note. Closing notes sum an instance up.
const (
	Info    = status.Info
	Warning = status.Warning
	Closing = status.Closing
)

// ErrNotFound is the error for an instance, job, run or secret that the project does not have.
var ErrNotFound = job.ErrNotFound
