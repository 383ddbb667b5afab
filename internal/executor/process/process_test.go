package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/windrow-project/windrow/internal/executor"
)

func shell(script string) Command { return Command{Args: []string{"sh", "-c", script}} }

func TestStderrProtocol(t *testing.T) {
	const ignored = ": want reporter:counter:GROUP,NAME,AMOUNT or reporter:status:TEXT\n"
	long := strings.Repeat("x", 3*longLine)
	for _, c := range []struct{ stderr, counters, status, log string }{
		{stderr: "reporter:counter:g,n,2\nreporter:counter:g,n,+3\nreporter:counter:g,n,-1", counters: "g:map[n:4]"},
		{stderr: "reporter:counter: g , n ,1,, \r\n", counters: "g :map[ n :1]"},
		{stderr: "reporter:counter:g,n, 1\n", log: `windrow: ignored "reporter:counter:g,n, 1"` + ignored},
		{stderr: "reporter:counter:g,n\n", log: `windrow: ignored "reporter:counter:g,n"` + ignored},
		{stderr: "reporter:g,n,1\n", log: `windrow: ignored "reporter:g,n,1"` + ignored},
		{stderr: "reporter:status:  a: b \nnote\n", status: "a: b", log: "note\n"},
		{stderr: "reporter:status:" + strings.Repeat("é", 600), status: strings.Repeat("é", 512)},
		{stderr: " reporter:status:a\nReporter:status:a\n", log: " reporter:status:a\nReporter:status:a\n"},
		{stderr: "50%\rreporter:status:a\n\rreporter:status:b\n", status: "b", log: "50%\r"},
		{stderr: long + "reporter:status:a\nreporter:status:b\n", status: "b", log: long + "reporter:status:a\n"},
	} {
		path := t.TempDir() + "/stderr"
		if err := os.WriteFile(path, []byte(c.stderr), 0o600); err != nil {
			t.Fatal(err)
		}
		var log bytes.Buffer
		reporter := executor.NewReporter(&log)
		if err := Run(t.Context(), shell("cat "+path+" >&2"), reporter); err != nil {
			t.Fatal(err)
		}
		report, _ := reporter.Report()
		if fmt.Sprint(report.Counters) != "map["+c.counters+"]" || report.Text != c.status || log.String() != c.log {
			t.Errorf("%.60q: got %v, status %.60q, log %.200q", c.stderr, report.Counters, report.Text, log.String())
		}
	}
}

func FuzzStderr(f *testing.F) {
	f.Add("reporter:counter:g,n,1\r\nplain\rreporter:status:x")
	f.Fuzz(func(t *testing.T, text string) {
		var log bytes.Buffer
		newProcess(executor.NewReporter(&log)).stderrReader("")([]byte(text), false)
		if !strings.Contains(text, "reporter:") && strings.ReplaceAll(log.String(), "\r", "") != strings.ReplaceAll(text, "\r", "") {
			t.Errorf("logged %q", log.String())
		}
	})
}

func TestFailures(t *testing.T) {
	for want, command := range map[string]Command{
		"subprocess failed with code 3\n  command: sh -c \"seq 12 >&2; exit 3\"\n  last lines of stderr:\n    3\n    4\n    5\n    6\n    7\n    8\n    9\n    10\n    11\n    12": shell("seq 12 >&2; exit 3"),
		"subprocess was ended by signal SIGKILL\n  command: sh -c \"kill -9 $$\"":                                                                                                  shell("kill -9 $$"),
		"cannot start /dev/null: permission denied": {Args: []string{"/dev/null"}},
	} {
		p, err := Start(t.Context(), command, executor.NewReporter(io.Discard))
		if err == nil {
			err = p.Wait()
		}
		if err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("WINDROW_KEY", "id:secret")
	t.Setenv("WINDROW_CATALOG", "postgres://user:secret@localhost")
	t.Setenv("KEPT", "a")
	t.Setenv("REPLACED", "old")
	command := shell(`echo "$WINDROW_KEY|$WINDROW_CATALOG|$KEPT|$REPLACED"`)
	command.Env = []string{"REPLACED=new"}
	var log bytes.Buffer
	if err := Run(t.Context(), command, executor.NewReporter(&log)); err != nil || log.String() != "||a|new\n" {
		t.Errorf("got %q, %v", log.String(), err)
	}
}

// TestWholeGroupEnds has every process of a group hold a pipe, which so reaches its end only when all are gone.
func TestWholeGroupEnds(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		kill   bool
		want   string
	}{
		"by TERM":              {"sleep 600 & echo; wait", true, "signal SIGTERM"},
		"by KILL":              {"trap '' TERM; sleep 600 & echo; wait", true, "signal SIGKILL"},
		"child ignores TERM":   {"(trap '' TERM; echo; sleep 600) & wait", true, "signal SIGTERM"},
		"exit 0 is no success": {"trap 'exit 0' TERM; sleep 600 & echo; wait", true, "told to stop"},
		"left behind":          {"sleep 600 & echo", false, "<nil>"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ours, theirs, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer ours.Close()
			ctx, kill := context.WithCancel(t.Context())
			defer kill()
			command := shell(c.script)
			command.Stdout = theirs
			p, err := Start(ctx, command, executor.NewReporter(io.Discard))
			if err != nil {
				t.Fatal(err)
			}
			theirs.Close()
			if _, err := ours.Read(make([]byte, 1)); err != nil {
				t.Fatal(err)
			}
			if c.kill {
				kill()
			}
			if err := p.Wait(); !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
			if _, err := ours.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
				t.Errorf("got %v, want EOF", err)
			}
		})
	}
}
