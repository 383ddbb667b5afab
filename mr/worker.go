package mr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/windrow-project/windrow/internal/mapreduce/spec"
	"github.com/windrow-project/windrow/internal/mapreduce/task"
)

// What Init was given, and the program as Init found it: before any change of folder, or a rebuild.
var (
	declared []AnyJob
	self     spec.Program
	selfErr  error
)

// Init declares all the jobs that the program may run. Call it once, at the start of main, or of
// TestMain in a test. It panics if a job is not valid.
//
// Windrow starts its workers from the same executable, with the same arguments and in the same
// folder. In a worker, Init runs tasks and never returns. So what comes before Init, such as parsing
// flags, happens in every worker, and what comes after it happens only once.
func Init(jobs ...AnyJob) {
	if declared != nil {
		panic("mr: Init was called twice; pass all the program's jobs to one call")
	}
	for i, job := range jobs {
		if err := job.check(); err != nil {
			panic(err)
		}
		if find(jobs[:i], job.name()) != nil {
			panic("mr: two jobs are named " + job.name())
		}
	}
	declared = slices.Clone(jobs)
	if version, isWorker := os.LookupEnv(spec.WorkerVariable); isWorker {
		if err := serve(version); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	self, selfErr = describeSelf()
}

func describeSelf() (spec.Program, error) {
	executable, err := os.Executable()
	if err != nil {
		return spec.Program{}, err
	}
	info, err := os.Stat(executable)
	if err != nil {
		return spec.Program{}, err
	}
	dir, err := os.Getwd()
	return spec.Program{Executable: executable, Size: info.Size(), Modified: info.ModTime(), Args: os.Args[1:], Dir: dir}, err
}

func find(jobs []AnyJob, name string) AnyJob {
	if i := slices.IndexFunc(jobs, func(job AnyJob) bool { return job.name() == name }); i >= 0 {
		return jobs[i]
	}
	return nil
}

// serve is the worker's side of the protocol that [spec.Version] describes.
func serve(version string) error {
	theirs, _ := strconv.Atoi(version)
	if err := spec.CheckVersion(spec.Version, theirs); err != nil {
		return err
	}
	// Programs that a mapper starts are not workers.
	os.Unsetenv(spec.WorkerVariable)
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)
	os.Stdout = os.Stderr // one log, in order

	assignments, updates := json.NewDecoder(os.NewFile(3, "assignments")), json.NewEncoder(os.NewFile(4, "updates"))
	send := func(update spec.Update) {
		if updates.Encode(update) != nil {
			os.Exit(1) // windrow has gone
		}
	}
	for {
		var assignment spec.Assignment
		if err := assignments.Decode(&assignment); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		started := cpuTime()
		if err := attempt(assignment, send); err != nil {
			return err
		}
		fmt.Fprint(os.Stderr, spec.EndOfLog)
		send(spec.Update{Done: true, CPU: cpuTime() - started})
	}
}

func attempt(assignment spec.Assignment, send func(spec.Update)) (err error) {
	job := find(declared, assignment.Job)
	if job == nil {
		return fmt.Errorf("this worker has no job named %s: the program must pass the same jobs to mr.Init every time", assignment.Job)
	}
	reporter := &Reporter{params: assignment.Params}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%spanic: %v", userFrames(), p)
		}
		if err != nil && reporter.where != nil {
			err = fmt.Errorf("%w\n(%s)", err, reporter.where())
		}
	}()
	return task.Run(context.Background(), assignment.Task, send, func(a *task.Attempt) error {
		reporter.attempt = a
		err := job.work(a, reporter)
		if err == nil {
			reporter.where = nil
		}
		return err
	})
}

// userFrames lists the calls that led to a panic, innermost last, since a failure shows only the
// last lines of the log.
func userFrames() (text string) {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		name := frame.Function
		if !strings.HasPrefix(name, "runtime.") && !strings.Contains(name, "/windrow/mr.") && !strings.Contains(name, "/windrow/internal/") {
			text = fmt.Sprintf("%s (%s:%d)\n", name, frame.File, frame.Line) + text
		}
	}
	return text
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
