package windrow_test

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/windrow-project/windrow"
)

func failureOf(t *testing.T, client windrow.Client, text string) string {
	t.Helper()
	instance, err := client.Submit(t.Context(), windrow.SQL(text))
	if err == nil {
		_, err = instance.Wait(t.Context())
	}
	if err == nil {
		t.Fatalf("%s: no error", text)
	}
	return err.Error()
}

func TestGoFunctions(t *testing.T) {
	client := openForSQL(t, windrow.Options{Home: t.TempDir(), Functions: []windrow.Function{
		{Name: "Shout", Func: strings.ToUpper},
		{Name: "or_zero", Func: func(n *int64) int64 {
			if n == nil {
				return 0
			}
			return *n
		}},
		{Name: "lengths", Func: func(_ context.Context, words []string) map[string]int {
			lengths := map[string]int{}
			for _, word := range words {
				lengths[word] = len(word)
			}
			return lengths
		}},
		{Name: "next_noon", Func: func(t time.Time) time.Time {
			return time.Date(t.Year(), t.Month(), t.Day()+1, 12, 0, 0, 0, t.Location())
		}},
		{Name: "number", Func: strconv.Atoi},
		{Name: "tenth", Func: func(b []byte) bool { return b[9] == 0 }},
	}})
	for text, want := range map[string]any{
		"SELECT shout('a') FROM VALUES (1), (2) t(n) GROUP BY shout('a')": "A",
		"SELECT shout(NULL)":                        nil,
		"SELECT or_zero(NULL) + or_zero(2)":         int64(2),
		"SELECT TO_JSON(lengths(ARRAY('bb', 'a')))": `{"a":1,"bb":2}`,
		"SELECT lengths(ARRAY('a', NULL)) IS NULL":  true,
		"DESC FUNCTION lengths":                     "LENGTHS(ARRAY<STRING>) -> MAP<STRING,BIGINT>",
		"SHOW FUNCTIONS LIKE 'shou*'":               "shout",
		"SET odps.sql.timezone=Asia/Shanghai; SELECT CAST(next_noon(DATETIME '2024-03-01 01:00:00') AS STRING)": "2024-03-02 12:00:00",
	} {
		if got := firstValue(t, client, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, want %#v", text, got, want)
		}
	}
	for text, want := range map[string]string{"SELECT number('x')": "invalid syntax", "SELECT tenth(UNHEX('00'))": "index out of range"} {
		if got := failureOf(t, client, text); !strings.Contains(got, "ODPS-0123131") || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestUnfitGoFunctionsAreRefused(t *testing.T) {
	for _, f := range []windrow.Function{
		{Name: "concat", Func: strings.ToUpper}, {Name: "a b", Func: strings.ToUpper}, {Name: "f"},
		{Name: "f", Func: fmt.Sprint}, {Name: "f", Func: strings.Cut}, {Name: "f", Func: func(chan int) int { return 0 }},
	} {
		if _, err := windrow.Open(t.Context(), windrow.Options{Home: t.TempDir(), Functions: []windrow.Function{f}}); err == nil {
			t.Errorf("%s, a %T, was accepted", f.Name, f.Func)
		}
	}
}

func TestGoFunctionIsReusedOnlyUnderItsVersion(t *testing.T) {
	home := t.TempDir()
	runSQL(t, openForSQL(t, windrow.Options{Home: home}), `CREATE TABLE t (v BIGINT) PARTITIONED BY (ds STRING);
		INSERT INTO t PARTITION (ds) VALUES (0, '20250101'), (1, '20250101'), (0, '20250102'), (10, '20250102'), (0, '20250103'), (100, '20250103')`)
	for i, c := range []struct {
		version       string
		factor, calls int64
	}{{"", 2, 6}, {"", 2, 6}, {"1", 2, 6}, {"1", 2, 0}, {"2", 3, 6}} {
		var calls atomic.Int64
		scale := windrow.Function{Name: "scale", Version: c.version, Func: func(v int64) int64 { calls.Add(1); return c.factor * v }}
		client := openForSQL(t, windrow.Options{Home: home, Functions: []windrow.Function{scale}})
		got := firstValue(t, client, "SET odps.progressive.enable=true; SELECT SUM(scale(v)) FROM t WHERE ds BETWEEN '20250101' AND '20250103'")
		if got != 111*c.factor || calls.Load() != c.calls {
			t.Errorf("run %d: got %v in %d calls, want %d in %d", i, got, calls.Load(), 111*c.factor, c.calls)
		}
	}
}

// evaluating defines f(text) -> text for one script, from the statements of its body.
func evaluating(body string) string {
	return `CREATE TEMPORARY FUNCTION f AS 'm.F' USING
#CODE ('lang'='PYTHON', 'filename'='m')
import os, signal, sys, time
from odps.udf import annotate
@annotate("string->string")
class F:
    def evaluate(self, text):
        ` + body + "\n#END CODE;\n"
}

func TestPythonPrintsToTheLog(t *testing.T) {
	client := openForSQL(t, windrow.Options{Home: t.TempDir()})
	define := evaluating(`print("said", text, end=""); os.write(1, b"R\0\0\0\0\0\0\0\0"); return str(os.getpid())`)
	var workers []any
	for _, word := range []string{"first", "second"} {
		instance := runSQL(t, client, define+"SELECT f('"+word+"')")
		log, err := client.Log(t.Context(), windrow.LogID{Instance: instance.ID, Stage: "M1_job_1"})
		if err != nil {
			t.Fatal(err)
		}
		text, _ := io.ReadAll(log)
		if log.Close(); strings.Count(string(text), "said") != 1 || !strings.Contains(string(text), "said "+word) {
			t.Errorf("the log of the %s run holds %q", word, text)
		}
		workers = append(workers, firstValue(t, client, define+"SELECT f('')"))
	}
	if workers[0] != workers[1] {
		t.Errorf("the worker was not reused: %v", workers)
	}
}

func TestLostProcessFailsOnlyItsAttempt(t *testing.T) {
	client := openForSQL(t, windrow.Options{Home: t.TempDir()})
	risky := evaluating(`return {"exit": lambda: os._exit(7), "kill": lambda: os.kill(os.getpid(), signal.SIGKILL), "hang": lambda: time.sleep(600), "": str}[text]()`)
	for text, want := range map[string]string{
		risky + "SELECT f('exit')": "failed with code 7",
		risky + "SELECT f('kill')": "SIGKILL",
		risky + "SELECT f(''); SET odps.sql.udf.timeout=1; SELECT f('hang')": "stopped after 1s",
		"SET odps.sql.udf.timeout=1; SELECT TRANSFORM(1) USING 'sleep 600'":  "stopped after 1s",
	} {
		if got := failureOf(t, client, text); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
		if got := firstValue(t, client, risky+"SELECT f('')"); got != "" {
			t.Errorf("afterwards, got %v", got)
		}
	}
}

func TestKillEndsPrograms(t *testing.T) {
	client := openForSQL(t, windrow.Options{Home: t.TempDir()})
	for _, text := range []string{
		evaluating(`f = open(text, "w"); f.write(str(os.getpid())); f.close(); time.sleep(600)`) + "SELECT f('PIPE')",
		"SELECT TRANSFORM(1) USING 'printf $$ > PIPE; exec sleep 600'",
	} {
		pipe := filepath.Join(t.TempDir(), "pid")
		if err := syscall.Mkfifo(pipe, 0o600); err != nil {
			t.Fatal(err)
		}
		instance, err := client.Submit(t.Context(), windrow.SQL(strings.Replace(text, "PIPE", pipe, 1)))
		if err != nil {
			t.Fatal(err)
		}
		said, _ := os.ReadFile(pipe)
		pid, err := strconv.Atoi(string(said))
		if err := errors.Join(err, client.Kill(t.Context(), instance.ID)); err != nil {
			t.Fatal(err)
		}
		if _, err := instance.Wait(t.Context()); err == nil {
			t.Error("a killed instance succeeded")
		}
		if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
			t.Errorf("process %d is still there (%v)", pid, err)
		}
	}
}

func TestArchiveResource(t *testing.T) {
	dir := t.TempDir()
	file, err := os.Create(filepath.Join(dir, "lib.zip"))
	if err != nil {
		t.Fatal(err)
	}
	packer := zip.NewWriter(file)
	for name, text := range map[string]string{"shapes/__init__.py": "SIDES = 4", "data/b.txt": "b", "data/a.txt": "a"} {
		entry, _ := packer.Create(name)
		if _, err := io.WriteString(entry, text); err != nil {
			t.Fatal(err)
		}
	}
	source := `import sys
from odps.distcache import get_cache_archive
from odps.udf import annotate
sys.path.insert(0, "work/lib.zip")
import shapes
@annotate("->string")
class F:
    def evaluate(self):
        return str(shapes.SIDES) + "".join(file.read() for file in get_cache_archive("lib.zip", "data"))
`
	// As a Windows editor saves it.
	source = "\uFEFF" + strings.ReplaceAll(source, "\n", "\r\n")
	if err := errors.Join(packer.Close(), file.Close(), os.WriteFile(filepath.Join(dir, "m.py"), []byte(source), 0o600)); err != nil {
		t.Fatal(err)
	}
	client := openForSQL(t, windrow.Options{Home: t.TempDir()})
	text := fmt.Sprintf("ADD ARCHIVE '%s/lib.zip'; ADD PY '%[1]s/m.py'; CREATE FUNCTION f AS 'm.F' USING 'm.py,lib.zip'; SELECT f()", dir)
	if got := firstValue(t, client, text); got != "4ab" {
		t.Errorf("got %v", got)
	}
}

func TestPackedScriptTakesItsFilesAlong(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("note.txt", []byte("packed"), 0o600); err != nil {
		t.Fatal(err)
	}
	request, err := windrow.SQL("ADD FILE ./note.txt").Pack()
	if err := errors.Join(err, os.Remove("note.txt")); err != nil {
		t.Fatal(err)
	}
	client := openForSQL(t, windrow.Options{Home: t.TempDir()})
	instance, err := client.Submit(t.Context(), request)
	if err == nil {
		_, err = instance.Wait(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	if got := firstValue(t, client, "SELECT TRANSFORM(1) USING 'cat note.txt' RESOURCES 'note.txt' AS (text)"); got != "packed" {
		t.Errorf("got %v", got)
	}
}
