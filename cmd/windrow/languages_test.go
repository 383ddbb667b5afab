package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/windrow-project/windrow"
)

var shardCount = flag.Int("shards", 8, "how many shards the example of each language runs")

// inject fails the first attempt of every seventh shard by hiding its input, and
// kills the first two attempts of every fifth after they have done their work.
const inject = `
[ $((WINDROW_SHARD_ID % 7)) = 0 ] && [ $WINDROW_ATTEMPT = 0 ] && cd /
"$@" || exit
[ $((WINDROW_SHARD_ID % 5)) != 0 ] || [ $WINDROW_ATTEMPT = 2 ] || kill -9 $$
`

func TestShardExamples(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	examples, built := filepath.Join(repo, "examples/shards"), t.TempDir()
	t.Setenv("PYTHONPATH", filepath.Join(repo, "sdk/python"))
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	for _, language := range []struct {
		name, tool     string
		build, command []string
	}{
		{"shell", "sh", nil, []string{"sh", examples + "/count_lines.sh"}},
		{"python", "python3", nil, []string{"python3", examples + "/count_lines.py"}},
		{"go", "go", []string{"build", "-o", built, examples + "/countlines"}, []string{built + "/countlines"}},
		{"java", "javac", []string{"-d", built, "-sourcepath", repo + "/sdk/java", repo + "/sdk/java/windrow/shard/Launcher.java", examples + "/CountLines.java"},
			[]string{"java", "-XX:TieredStopAtLevel=1", "-cp", built, "windrow.shard.Launcher", "CountLines"}},
	} {
		t.Run(language.name, func(t *testing.T) {
			if _, err := exec.LookPath(language.tool); err != nil {
				t.Skip(err)
			}
			if language.build != nil {
				output(t, ".", language.tool, language.build...)
			}
			runWithFailures(t, language.command)
		})
	}
}

func runWithFailures(t *testing.T, command []string) {
	dir := t.TempDir()
	t.Setenv("WINDROW_HOME", filepath.Join(dir, "home"))
	var parameters strings.Builder
	var lines, attempts int
	for id := range *shardCount {
		name := fmt.Sprintf("part %d.txt", id)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.Repeat("line\n", id)), 0o600); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&parameters, "%d=%s\n", id, name)
		lines += id
		switch attempts++; {
		case id%5 == 0:
			attempts += 2
		case id%7 == 0:
			attempts++
		}
	}
	output(t, dir, "windrow", append([]string{"shard", "--params", parameters.String(), "--", "sh", "-c", inject, "sh"}, command...)...)

	var shown struct {
		windrow.Status
		Workers []windrow.Worker
	}
	if err := json.Unmarshal(output(t, dir, "windrow", "show", "--json"), &shown); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(shown.Counters, shown.Stages[0].Attempts.Launched, shown.Workers[3].Text)
	if want := fmt.Sprintf("map[Input:map[files:%d lines:%d]] %d reading part 3.txt\n", *shardCount, lines, attempts); got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if log := string(output(t, dir, "windrow", "logs", "last", "--worker", "3")); !strings.HasSuffix(log, "<==\nshard 3: part 3.txt has 3 lines\n") {
		t.Errorf("the log is %q", log)
	}
}

func output(t *testing.T, dir, program string, args ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, stderr.String())
	}
	return out
}
