package mr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/mapreduce/spec"
	"github.com/windrow-project/windrow/internal/mapreduce/textio"
)

// Config says where and how jobs run. Only Input and Output are required.
type Config struct {
	// Input lists files, folders and globs. Names that start with _ or . are skipped, and files that
	// end in .gz, .bz2 or .deflate are decompressed.
	Input []string
	// Recursive reads the folders inside input folders, which are otherwise an error.
	Recursive bool
	// SplitSize is how many bytes of a file each mapper reads. The default is half of the input, up to 128 MiB.
	SplitSize int64

	// Output is a folder, which appears whole, with part files and _SUCCESS, once all has succeeded.
	Output string
	// Overwrite then replaces an existing folder, which is otherwise an error.
	Overwrite bool
	// Compression is the output's extension: ".gz", ".bz2" or ".deflate". The default is none.
	Compression string

	// Params are the values of [Reporter.Param].
	Params map[string]string

	// Memory is how many bytes each worker sorts in before it spills to disk. The default is 64 MiB.
	Memory int
	// Timeout is how long an attempt may be silent. The default is ten minutes; a negative one means for ever.
	Timeout time.Duration
	// MaxAttempts is how often a task may fail before the job does. The default is 4.
	MaxAttempts int
	// NoBackups stops a slow task from being raced by a second attempt, as tasks with side effects need.
	NoBackups bool

	// Log gets the job's progress and its counter report. The default is standard error.
	Log io.Writer
}

// Plan is jobs with their Config.
type Plan struct {
	jobs   Jobs
	config Config
}

// Result describes a run.
type Result struct {
	// ID names the instance to `windrow show` and `windrow logs`. It is empty if nothing was started.
	ID string
	// Counters are tallies by group and name, summed over a chain.
	Counters map[string]map[string]int64
}

// Run runs the plan and waits for it. With this method, a Plan can be timed by package timing.
func (p *Plan) Run() error {
	_, err := p.RunContext(context.Background())
	return err
}

// RunContext is like Run, but also returns the counters, and kills the job if ctx ends.
func (p *Plan) RunContext(ctx context.Context) (Result, error) {
	request, err := p.request()
	if err != nil {
		return Result{}, err
	}
	binary, err := exec.LookPath("windrow")
	if err != nil {
		return Result{}, fmt.Errorf("mr: jobs are run by the windrow command, which is not on PATH. "+
			"Install it from a clone of https://github.com/windrow-project/windrow with `go install ./cmd/windrow`, "+
			"and add `go env GOPATH`/bin to PATH (%w)", err)
	}
	cmd := exec.CommandContext(ctx, binary, spec.SubmitCommand)
	if cmd.Stderr = p.config.Log; cmd.Stderr == nil {
		cmd.Stderr = os.Stderr
	}
	receipt, err := submit(cmd, request)
	result := Result{receipt.ID, receipt.Counters}
	switch {
	case err == nil && receipt.Error == "":
		return result, nil
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case err != nil:
		return result, fmt.Errorf("mr: %s did not say how the job ended: %w", cmd, err)
	}
	return result, errors.New(receipt.Error)
}

// submit holds the command's input open while it runs, so the job ends with this program, however that ends.
func submit(cmd *exec.Cmd, request spec.Request) (receipt spec.Receipt, err error) {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return receipt, err
	}
	var stdout strings.Builder
	cmd.Stdout, cmd.Cancel = &stdout, stdin.Close
	if err := cmd.Start(); err != nil {
		return receipt, err
	}
	sendErr := json.NewEncoder(stdin).Encode(spec.Submission{Version: spec.Version, Request: request})
	if sendErr != nil {
		stdin.Close()
	}
	exitErr := cmd.Wait()
	if err := json.Unmarshal([]byte(stdout.String()), &receipt); err != nil {
		return receipt, errors.Join(exitErr, sendErr, err)
	}
	return receipt, nil
}

func (p *Plan) request() (spec.Request, error) {
	c := p.config
	if c.Timeout > 0 && c.Timeout < time.Millisecond {
		return spec.Request{}, fmt.Errorf("mr: a Timeout of %v is too short: multiply it by a unit, such as time.Second", c.Timeout)
	}
	if c.Memory > 0 && c.Memory < 64<<10 {
		return spec.Request{}, fmt.Errorf("mr: Memory is in bytes, and %d is less than the 64 KiB that it must be", c.Memory)
	}
	dir, err := os.Getwd()
	if err != nil {
		return spec.Request{}, err
	}
	texts := slices.Concat([]string{dir, c.Output, self.Executable, self.Dir}, c.Input, self.Args)
	if err := spec.CheckText(slices.AppendSeq(slices.AppendSeq(texts, maps.Keys(c.Params)), maps.Values(c.Params))...); err != nil {
		return spec.Request{}, fmt.Errorf("mr: %w", err)
	}
	request := spec.Request{
		Dir: dir, Input: c.Input, Recursive: c.Recursive, Splitting: textio.Splitting{MinSize: c.SplitSize, MaxSize: c.SplitSize},
		Output: c.Output, Overwrite: c.Overwrite, Codec: textio.Codec(c.Compression), Memory: c.Memory, Silence: c.Timeout,
	}
	var names []string
	for _, job := range p.jobs {
		if err := job.check(); err != nil {
			return request, err
		}
		if find(declared, job.name()) != job {
			return request, fmt.Errorf("mr: job %s was not passed to mr.Init, so workers could not find it", job.name())
		}
		described, program := job.describe(), self
		program.Job, program.Params = job.name(), c.Params
		policy := spec.Policy{MaxAttempts: c.MaxAttempts, NoBackups: c.NoBackups}
		described.Program, described.Map, described.Reduce = &program, policy, policy
		request.Jobs, names = append(request.Jobs, described), append(names, job.name())
	}
	request.Name = strings.Join(names, ", ")
	return request, selfErr
}
