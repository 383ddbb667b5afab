package mr_test

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/windrow-project/windrow/mr"
)

const framework = "Map-Reduce Framework"

func mustRun(t *testing.T, plan *mr.Plan) mr.Result {
	t.Helper()
	result, err := plan.RunContext(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantCounters(t *testing.T, result mr.Result, group string, want map[string]int64) {
	t.Helper()
	for name, n := range want {
		if got := result.Counters[group][name]; got != n {
			t.Errorf("%s: got %d, want %d", name, got, n)
		}
	}
}

func wantText(t *testing.T, got any, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%q is missing from:\n%.2000v", want, got)
		}
	}
}

func addresses(t *testing.T) string {
	t.Helper()
	data := os.Getenv("WINDROW_TEST_DATA")
	if data == "" {
		t.Skip("WINDROW_TEST_DATA is not set")
	}
	return filepath.Join(data, "sotu_1790_1840.txt")
}

func TestWordCountOfTheAddresses(t *testing.T) {
	for _, memory := range []int{0, 64 << 10} {
		config := mr.Config{Input: []string{addresses(t)}, Output: filepath.Join(t.TempDir(), "out"), Memory: memory, Log: io.Discard}
		result := mustRun(t, wordCount.With(config))
		wantCounters(t, result, framework, map[string]int64{
			"Map input records": 51, "Map input bytes": 1609932, "Map output records": 268868, "Combine input records": 268868,
			"Reduce input groups": 16071, "Reduce output records": 16071,
		})
		wantText(t, readParts(config.Output), "\nthe\t24469\n", "\nof\t16935\n", "\nto\t9813\n", "\nand\t8511\n", "\nin\t5029\n")
	}
}

func TestPipelineExample(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.Command("go", "run", "../examples/pipeline", addresses(t), dir)
	cmd.Env = append(os.Environ(), "WINDROW_TIMING_FILE="+filepath.Join(dir, "times.csv"), "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wantText(t, string(out), "Words=268384", "Reduce output records=9119")
	wantText(t, readParts(filepath.Join(dir, "top")), "1\tthe\t26070\n2\tof\t16995\n3\tto\t10018\n")

	times, _ := os.ReadFile(filepath.Join(dir, "times.csv"))
	var rows []string
	for line := range strings.Lines(string(times)) {
		rows = append(rows, strings.Join(strings.Split(line, ",")[1:3], " "))
	}
	if got, want := strings.Join(rows, ", "), "label phase, tokenize job, count job, rank job, pipeline total"; got != want {
		t.Errorf("got rows %s, want %s", got, want)
	}
}

// regroup uses every hook at once. Its lines are GROUP:NUMBER VALUE.
var regroup = &mr.Job[[]string]{
	Name: "regroup",
	Map: func(in *mr.Input, out *mr.Output[[]string], _ *mr.Reporter) error {
		for line := range in.Lines() {
			key, value, _ := strings.Cut(line, " ")
			out.Emit(key, []string{value})
		}
		return nil
	},
	Combine:   func(a, b []string) []string { return append(a, b...) },
	Reducers:  3,
	Partition: func(group string, reducers int) int { return len(group) % reducers },
	Group:     groupOf,
	Compare:   largestFirst,
	Reduce: func(in *mr.Groups[[]string], out *mr.Writer, _ *mr.Reporter) error {
		for group, values := range in.All() {
			if group == "b" {
				continue
			}
			for key, list := range values.WithKeys() {
				for _, value := range list {
					out.Write(group, key, value)
				}
			}
		}
		return nil
	},
}

func groupOf(key string) string { return key[:strings.IndexByte(key, ':')] }

// largestFirst finds 7 and 07 equal.
func largestFirst(a, b string) int {
	x, _ := strconv.Atoi(a[len(groupOf(a))+1:])
	y, _ := strconv.Atoi(b[len(groupOf(b))+1:])
	return y - x
}

func TestHooksEqualAStableSort(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	groups := []string{"", "a", "a\x00", "a\x00\x00b", "a!", "b", "a-group-with-a-long-name"}
	var records [][2]string
	var input strings.Builder
	for range 20_000 {
		key := fmt.Sprintf("%s:%0*d", groups[rng.IntN(len(groups))], rng.IntN(4), rng.IntN(150))
		records = append(records, [2]string{key, strconv.Itoa(rng.IntN(3))})
		fmt.Fprintln(&input, key, records[len(records)-1][1])
	}
	slices.SortStableFunc(records, func(a, b [2]string) int {
		return cmp.Or(strings.Compare(groupOf(a[0]), groupOf(b[0])), largestFirst(a[0], b[0]), strings.Compare(a[0], b[0]))
	})
	want := make([]string, 3)
	for _, r := range records {
		if group := groupOf(r[0]); group != "b" {
			want[len(group)%3] += group + "\t" + r[0] + "\t" + r[1] + "\n"
		}
	}

	config := withInput(input.String())
	config.Memory, config.SplitSize = 64<<10, 50_000
	result := mustRun(t, regroup.With(config))
	if !slices.Equal(readParts(config.Output), want) {
		t.Error("the output differs from the model")
	}
	wantCounters(t, result, framework, map[string]int64{"Reduce input groups": int64(len(groups))})
}

type total struct {
	sum   float64
	count int
}

// sums has values of a fixed size, which are merged as they are emitted.
var sums = &mr.Job[total]{
	Name: "sums",
	Map: func(in *mr.Input, out *mr.Output[total], _ *mr.Reporter) error {
		for line := range in.Lines() {
			out.Emit(line[:1], total{float64(len(line)) / 2, 1})
		}
		return nil
	},
	Combine: func(a, b total) total { return total{a.sum + b.sum, a.count + b.count} },
}

func TestValuesAreCombinedAsTheyCome(t *testing.T) {
	config := withInput(strings.Repeat("a\na\nabc\nb\n", 10_000))
	config.Memory = 64 << 10
	result := mustRun(t, sums.With(config))
	wantText(t, readParts(config.Output), "[a\t{25000 30000}\nb\t{5000 10000}\n]")
	wantCounters(t, result, framework, map[string]int64{"Combine input records": 40_000, "Spilled Records": 4})
}

func TestOutputIsReplacedOnlyOnRequest(t *testing.T) {
	config := withInput("a\n")
	mustRun(t, wordCount.With(config))
	wantText(t, wordCount.With(config).Run(), "Output directory "+config.Output+" already exists")

	config.Overwrite, config.Compression = true, ".gz"
	mustRun(t, wordCount.With(config))
	if files, _ := filepath.Glob(config.Output + "/*"); len(files) != 2 || filepath.Base(files[1]) != "part-00000.gz" {
		t.Errorf("got %v", files)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	config := withInput("")
	undeclared := *wordCount
	wantText(t, undeclared.With(config).Run(), "job wordcount was not passed to mr.Init")
	wantText(t, (&mr.Job[int]{Name: "x"}).With(config).Run(), "job x: it has no Map")
	wantText(t, (&mr.Job[int]{Name: "x", Map: wordCount.Map, MapOnly: true, Reducers: 2}).With(config).Run(), "a MapOnly job cannot have")
	wantText(t, wordCount.With(mr.Config{Output: "x", Log: io.Discard}).Run(), "the job has no input")
	wantText(t, wordCount.With(mr.Config{Memory: 256}).Run(), "Memory is in bytes")
	wantText(t, wordCount.With(mr.Config{Params: map[string]string{"city": "\xb1\xb1"}}).Run(), "is not UTF-8 text")
	wantText(t, wordCount.With(mr.Config{Timeout: 30}).Run(), "time.Second")

	submit := exec.Command("windrow", "mr-submit")
	submit.Stdin = strings.NewReader(`{"version": 999, "request": []}`)
	out, _ := submit.Output()
	wantText(t, string(out), "the program speaks version 999")

	t.Setenv("PATH", t.TempDir())
	wantText(t, wordCount.With(config).Run(), "not on PATH", "go install ./cmd/windrow")
}
