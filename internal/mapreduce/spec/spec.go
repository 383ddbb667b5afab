// Package spec describes MapReduce jobs and their tasks as plain data, which passes between
// users' programs, the coordinator and the workers.
package spec

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/windrow-project/windrow/internal/mapreduce/textio"
)

// Defaults for the zero values below.
const (
	DefaultMemory      = 64 << 20
	DefaultSilence     = 10 * time.Minute
	DefaultMaxAttempts = 4
)

// Request is one submission: a job, or a chain in which each job reads the output of the last.
type Request struct {
	Name      string           `json:"name"`
	Dir       string           `json:"dir"` // what relative paths start from
	Input     []string         `json:"input"`
	Recursive bool             `json:"recursive,omitempty"`
	Splitting textio.Splitting `json:"splitting,omitzero"`

	Output    string       `json:"output"`
	Overwrite bool         `json:"overwrite,omitempty"`
	Codec     textio.Codec `json:"codec,omitempty"`
	Lazy      bool         `json:"lazy,omitempty"` // makes no part file for a task without output

	Memory  int           `json:"memory,omitempty"`     // of each attempt's shuffle, in bytes
	Silence time.Duration `json:"silence_ns,omitempty"` // negative for no limit
	Jobs    []Job         `json:"jobs"`
}

// Job is one map and reduce. It has either a Program or Streaming.
type Job struct {
	Reduces int    `json:"reduces"` // 0 for a map-only job
	Map     Policy `json:"map,omitzero"`
	Reduce  Policy `json:"reduce,omitzero"`

	Program   *Program   `json:"program,omitempty"`
	Streaming *Streaming `json:"streaming,omitempty"`
}

// Policy says how the tasks of one phase are attempted.
type Policy struct {
	MaxAttempts     int  `json:"max_attempts,omitempty"` // the first try included
	NoBackups       bool `json:"no_backups,omitempty"`
	ToleratePercent int  `json:"tolerate_percent,omitempty"` // of tasks that may fail for good
}

// Program is a job inside a user's Go program.
type Program struct {
	Executable string `json:"executable"`
	// Size and Modified tell whether the executable is still the one that was submitted.
	Size     int64             `json:"size"`
	Modified time.Time         `json:"modified"`
	Args     []string          `json:"args,omitempty"`
	Dir      string            `json:"dir"`
	Job      string            `json:"job"`
	Params   map[string]string `json:"params,omitempty"`
}

// Task is everything that one attempt needs to know of its data.
type Task struct {
	Index   int           `json:"index"`
	Attempt int           `json:"attempt"`
	Split   *textio.Split `json:"split,omitempty"`    // a map's input
	MapRuns []string      `json:"map_runs,omitempty"` // a reduce's input
	Maps    int           `json:"maps"`
	Reduces int           `json:"reduces"`
	Memory  int           `json:"memory"`

	Scratch string       `json:"scratch"` // the attempt's own folder, where a map leaves its runs
	Output  string       `json:"output"`  // the attempt's own folder of files to commit
	Codec   textio.Codec `json:"codec,omitempty"`
	Lazy    bool         `json:"lazy,omitempty"`

	ReportEvery time.Duration `json:"report_every_ns"`
}

// CheckText refuses text that is not UTF-8, which would not reach the tasks unchanged.
func CheckText(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%.200q is not UTF-8 text, as a job's paths, commands and settings must be", text)
		}
	}
	return nil
}
