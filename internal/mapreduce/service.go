package mapreduce

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/windrow-project/windrow/internal/executor"
	"github.com/windrow-project/windrow/internal/mapreduce/spec"
	"github.com/windrow-project/windrow/internal/mapreduce/streaming"
	"github.com/windrow-project/windrow/internal/mapreduce/task"
	"github.com/windrow-project/windrow/internal/mapreduce/textio"
	"github.com/windrow-project/windrow/internal/mapreduce/worker"
)

const kind = "mapreduce"

// Service plans MapReduce requests, and handles their attempts.
type Service struct {
	workers     worker.Pool
	memoryLimit int64
}

// Register adds the handler of MapReduce attempts. memoryLimit, unless it is zero, is the bytes that one
// job's attempts must share.
func Register(handlers map[string]executor.Handler, memoryLimit int64) *Service {
	s := &Service{memoryLimit: memoryLimit}
	handlers[kind] = s.attempt
	return s
}

// sharedSpec is what every attempt of a job is told. A map's own spec is its split; a reduce has none.
type sharedSpec struct {
	spec.Job
	ID          string        `json:"id"`
	Maps        int           `json:"maps"`
	Memory      int           `json:"memory"`
	ReportEvery time.Duration `json:"report_every_ns"`

	Files   string       `json:"files"`   // holds a Streaming job's shipped files
	Scratch string       `json:"scratch"` // each attempt has a folder of its own in these two
	Output  string       `json:"output"`
	Codec   textio.Codec `json:"codec,omitempty"`
	Lazy    bool         `json:"lazy,omitempty"`
	// Published is false for the earlier jobs of a chain, whose output need not outlast a crash.
	Published bool `json:"published,omitempty"`
}

// result is what an attempt wrote. No two attempts share a path, so whichever the job model picks
// is the one that counts.
type result struct {
	Runs   string `json:"runs,omitempty"` // of a map that has reducers
	Output string `json:"output"`         // the folder to commit: a part file, and any that a script put beside it
}

// collect returns one path for each worker that succeeded.
func collect(results []json.RawMessage, path func(result) string) ([]string, error) {
	var paths []string
	for _, encoded := range results {
		if encoded == nil {
			continue
		}
		var r result
		if err := json.Unmarshal(encoded, &r); err != nil {
			return nil, err
		}
		paths = append(paths, path(r))
	}
	return paths, nil
}

func (s *Service) attempt(ctx context.Context, a executor.Attempt, reporter *executor.Reporter) (_ any, err error) {
	var shared sharedSpec
	var split *textio.Split
	if err := a.Decode(&shared, &split); err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%s.%d.%d", a.Stage, a.Worker, a.Number)
	t := spec.Task{
		Index: a.Worker, Attempt: a.Number, Split: split, Maps: shared.Maps, Reduces: shared.Reduces, Memory: shared.Memory,
		Scratch: filepath.Join(shared.Scratch, name), Output: filepath.Join(shared.Output, name),
		Codec: shared.Codec, Lazy: shared.Lazy, ReportEvery: shared.ReportEvery,
	}
	if split == nil {
		if t.MapRuns, err = collect(a.Upstream[0], func(r result) string { return r.Runs }); err != nil {
			return nil, err
		}
	}
	defer func() {
		if err != nil {
			os.RemoveAll(t.Scratch) // else the instance's end removes them
			os.RemoveAll(t.Output)
		}
	}()
	if err := errors.Join(os.MkdirAll(t.Scratch, 0o700), os.MkdirAll(t.Output, 0o777)); err != nil {
		return nil, err
	}
	if shared.Program != nil {
		err = s.workers.Run(ctx, a, shared.Program, t, reporter)
	} else {
		err = streaming.Run(ctx, streaming.Attempt{Job: shared.Streaming, JobID: shared.ID, Date: a.Date, Files: shared.Files, Task: t}, reporter)
	}
	if err == nil && shared.Published {
		err = syncTree(t.Output, regularFiles)
	}
	written := result{Output: t.Output}
	if split != nil && t.Reduces > 0 {
		written.Runs = task.RunsFile(t.Scratch)
	}
	return written, err
}
