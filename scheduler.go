package windrow

import (
	"context"
	"time"

	"github.com/windrow-project/windrow/internal/workflow/flow"
)

// Scheduler is the part of a Client that keeps and runs workflows. A timed job is a workflow of one step.
type Scheduler interface {
	// PutJob registers a workflow under its name, with its files. One that is wrong is refused with a
	// *WorkflowError, and the registered version stays.
	PutJob(ctx context.Context, definition Definition) (Job, error)
	// Job returns a registered job with its files.
	Job(ctx context.Context, name string) (Job, error)
	// Jobs lists the registered jobs by name, without their files.
	Jobs(ctx context.Context) ([]Job, error)
	// PauseJob stops a job's schedule from firing or, given false, lets it fire again from now on.
	PauseJob(ctx context.Context, name string, paused bool) error
	// DeleteJob unregisters a job, and cancels its unfinished runs. Its history stays.
	DeleteJob(ctx context.Context, name string) error
	// Firings returns up to count of a schedule's next firings, or a *WorkflowError.
	Firings(ctx context.Context, schedule Schedule, count int) ([]time.Time, error)

	// StartRun starts or queues one run, which goes on after ctx ends.
	StartRun(ctx context.Context, request RunRequest) (Run, error)
	// Backfill queues a run for each of a set of periods.
	Backfill(ctx context.Context, request BackfillRequest) (Backfill, error)
	// Runs returns a page of runs with their steps, newest first.
	Runs(ctx context.Context, filter RunFilter) ([]Run, error)
	// Run returns a run as it stands.
	Run(ctx context.Context, id string) (Run, error)
	// WaitRun returns a run once it has ended, whether well or not.
	WaitRun(ctx context.Context, id string) (Run, error)
	// CancelRun asks a run, or given a backfill's id all of its runs, to stop. Those that have ended stay as they are.
	CancelRun(ctx context.Context, id string) error
	// RetryRun takes up a run that did not succeed, from the steps that did not, with the job as it is registered now.
	RetryRun(ctx context.Context, id string) (Run, error)

	// PutSecret stores a secret of the project. No method reads it back.
	PutSecret(ctx context.Context, name, value string) error
	// Secrets lists the names of the project's secrets.
	Secrets(ctx context.Context) ([]string, error)
	// DeleteSecret removes a secret.
	DeleteSecret(ctx context.Context, name string) error
}

type (
	// Workflow is a graph of steps, with when and how to run it.
	Workflow = flow.Workflow
	// Definition is a workflow with the files that its programs need.
	Definition = flow.Definition
	// Schedule says when a job fires.
	Schedule = flow.Schedule
	// Step is one node of a workflow.
	Step = flow.Step
	// StepInputs are the parameters, variables and secrets of a step, or of all of a workflow's.
	StepInputs = flow.Inputs
	// ShardStep runs a command once for each shard.
	ShardStep = flow.Shard
	// StepWait holds a step back until a partition is there, or the previous period has succeeded.
	StepWait = flow.Wait
	// Duration is a time.Duration that is written as text, such as 90s.
	Duration = flow.Duration

	// WorkflowError is a fault in a workflow, and where it is.
	WorkflowError = flow.Error
	// WorkflowFile is a workflow file that has been read. Its Locate method adds a line to a *WorkflowError.
	WorkflowFile = flow.Source

	// Job is a registered workflow.
	Job = flow.Job
	// Run is one run of a workflow, for one period.
	Run = flow.Run
	// StepRun is how far a step has come in a run.
	StepRun = flow.StepRun
	// RunRequest asks for one run.
	RunRequest = flow.RunRequest
	// RunFilter chooses a page of runs.
	RunFilter = flow.RunFilter
	// BackfillRequest asks for many runs.
	BackfillRequest = flow.BackfillRequest
	// Backfill is the runs that a BackfillRequest made.
	Backfill = flow.Backfill
)

// ReadWorkflow reads and checks a workflow file, with the SQL files that it names.
func ReadWorkflow(path string) (*WorkflowFile, error) { return flow.Read(path) }

// The states that runs and steps have beyond those of instances.
const (
	Missed  = flow.Missed
	Skipped = flow.Skipped
)
