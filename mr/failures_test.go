package mr_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/windrow-project/windrow/mr"
)

// troubled does what each line of its input says. A line that ends in "once" troubles only the first attempt.
var troubled = &mr.Job[int]{
	Name: "troubled",
	Map: func(in *mr.Input, out *mr.Output[int], r *mr.Reporter) error {
		for line := range in.Lines() {
			r.IncrCounter("Test", "Lines", 1)
			out.Emit(line, os.Getpid())
			trouble, once := strings.CutSuffix(line, " once")
			if once && r.Attempt() > 0 {
				continue
			}
			if err := cause(trouble, r); err != nil {
				return err
			}
		}
		return nil
	},
	Reduce: func(in *mr.Groups[int], out *mr.Writer, _ *mr.Reporter) error {
		for line, pids := range in.All() {
			for pid := range pids.All() {
				out.Write(line, fmt.Sprint(pid))
			}
			if line == "reread" {
				for range pids.All() {
					out.Write("again")
				}
			}
		}
		return nil
	},
}

func cause(trouble string, r *mr.Reporter) error {
	switch trouble {
	case "error":
		return errors.New("a bad record")
	case "panic":
		panic("a bug")
	case "exit":
		os.Exit(0)
	case "crash":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "print":
		fmt.Printf("task %d was here", r.Task())
	case "spin":
		for n := 0; ; n++ {
			_ = n
		}
	case "ponder":
		for range 200 {
			r.Progress()
			time.Sleep(10 * time.Millisecond)
		}
	case "dawdle":
		for {
			r.SetStatus(fmt.Sprint("dawdling in ", os.Getpid()))
			time.Sleep(10 * time.Millisecond)
		}
	}
	return nil
}

// troubles makes a map task of each line.
func troubles(t *testing.T, lines ...string) mr.Config {
	t.Helper()
	config := withInput("")
	config.Input, config.SplitSize = []string{t.TempDir()}, 1<<20
	for i, line := range lines {
		if err := os.WriteFile(filepath.Join(config.Input[0], fmt.Sprint(i)), []byte(line), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return config
}

func windrow(args ...string) string {
	out, _ := exec.Command("windrow", args...).CombinedOutput()
	return string(out)
}

func TestEachTaskCountsOnceHoweverItFailed(t *testing.T) {
	t.Parallel()
	config := troubles(t, "error once", "panic once", "exit once", "crash once", "fine")
	config.NoBackups = true
	result := mustRun(t, troubled.With(config))
	wantCounters(t, result, "Test", map[string]int64{"Lines": 5})
	wantCounters(t, result, framework, map[string]int64{"Map input records": 5, "Reduce output records": 5})
	wantCounters(t, result, "Job Counters", map[string]int64{"Launched map tasks": 9, "Failed map tasks": 4})
}

func TestFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	for trouble, wanted := range map[string][]string{
		"error":  {"M1_job_0 worker 0", "/0:0+10", "after 2 attempts", "code 1", "mr.test", "a bad record", "(at byte 5 of "},
		"panic":  {"panic: a bug", "mr_test.cause (", "failures_test.go:"},
		"exit":   {"exited before it finished its task"},
		"crash":  {"signal SIGKILL"},
		"reread": {"R2_1_job_0 worker 0", "can be read only once", `(at key "reread")`},
	} {
		config := troubles(t, "fine\n"+trouble)
		config.MaxAttempts = 2
		wantText(t, troubled.With(config).Run(), wanted...)
		if left, _ := os.ReadDir(filepath.Dir(config.Output)); len(left) != 1 {
			t.Errorf("%s: more than the input was left: %v", trouble, left)
		}
	}
}

func TestSilentLoopIsKilledButProgressIsNot(t *testing.T) {
	t.Parallel()
	config := troubles(t, "spin once", "ponder")
	config.Timeout, config.NoBackups = time.Second, true
	result := mustRun(t, troubled.With(config))
	wantCounters(t, result, "Test", map[string]int64{"Lines": 2})
	wantText(t, windrow("show", result.ID, "--json"), "no progress was reported for 1s")
}

func TestStragglerIsOvertaken(t *testing.T) {
	t.Parallel()
	result := mustRun(t, troubled.With(troubles(t, "dawdle once", "fine")))
	wantCounters(t, result, "Test", map[string]int64{"Lines": 2})
	wantCounters(t, result, "Job Counters", map[string]int64{"Launched map tasks": 3, "Killed map tasks": 1, "Failed map tasks": 0})
}

func TestWorkersAreReusedAndKeepTheirLogsApart(t *testing.T) {
	t.Parallel()
	config := troubles(t, strings.Fields(strings.Repeat("print ", 12))...)
	result := mustRun(t, troubled.With(config))
	pids := map[string]bool{}
	for line := range strings.Lines(readParts(config.Output)[0]) {
		pids[line] = true
	}
	if len(pids) > 2 {
		t.Errorf("two slots took %d processes", len(pids))
	}
	for _, worker := range []string{"0", "5", "11"} {
		log := windrow("logs", result.ID, "--stage", "M1_job_0", "--worker", worker)
		if strings.Count(log, "was here") != 1 || !strings.Contains(log, "task "+worker+" was here") {
			t.Errorf("worker %s logged %q", worker, log)
		}
	}
}

func TestCancellingKillsTheJob(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	pid := 0
	go func() {
		defer cancel()
		for ctx.Err() == nil && pid == 0 {
			time.Sleep(100 * time.Millisecond)
			_, status, _ := strings.Cut(windrow("show", "last"), "dawdling in ")
			_, _ = fmt.Sscan(status, &pid)
		}
	}()
	result, err := troubled.With(troubles(t, "dawdle")).RunContext(ctx)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	wantText(t, windrow("show", result.ID), "CANCELLED")
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the worker is still there: %v", err)
	}
}
