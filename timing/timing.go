// Package timing times jobs and pipelines. Each call prints a line on standard output, and appends a row to
// $WINDROW_TIMING_FILE, else $CIRCLENET_TIMING_FILE, else task_times.csv, which `windrow times` sums up.
//
// Any number of goroutines and processes may share the file. A row that cannot be written is only a warning.
package timing

import (
	"os"
	"time"

	"github.com/windrow-project/windrow/internal/timelog"
)

// Job is anything that runs to completion, such as a MapReduce job or an *exec.Cmd.
type Job interface{ Run() error }

// Func makes a Job of a function.
type Func func() error

// Run calls f.
func (f Func) Run() error { return f() }

// Run runs the job and returns its error. Whether or not it fails, its time is logged:
//
//	LABEL time_ms=45230 time_s=45.23
func Run(job Job, label string) error {
	start := time.Now()
	err := job.Run()
	timelog.Row{Label: label, Phase: timelog.Job, Elapsed: time.Since(start), Success: err == nil}.Log(os.Stdout, os.Stderr)
	return err
}

// Total logs the time since start, for a whole pipeline:
//
//	LABEL total_time_ms=152847 total_time_s=152.847
func Total(label string, start time.Time) {
	timelog.Row{Label: label, Phase: timelog.Total, Elapsed: time.Since(start), Success: true}.Log(os.Stdout, os.Stderr)
}
