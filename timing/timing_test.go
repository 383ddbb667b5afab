package timing_test

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/windrow-project/windrow/timing"
)

func Example() {
	defer timing.Total("nightly", time.Now())
	for _, step := range []string{"extract", "report"} {
		if err := timing.Run(exec.Command("./"+step+".sh"), step); err != nil {
			log.Print(err)
			return
		}
	}
}

func TestPipeline(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("WINDROW_TIMING_FILE", "")
	t.Setenv("CIRCLENET_TIMING_FILE", " ")
	start, failure := time.Now(), errors.New("failure")
	if err := timing.Run(exec.Command("true"), "first"); err != nil {
		t.Error(err)
	}
	if err := timing.Run(timing.Func(func() error { return failure }), "second"); !errors.Is(err, failure) {
		t.Errorf("got %v, want the job's error", err)
	}
	timing.Total("all", start)

	log, err := os.ReadFile("task_times.csv")
	want := regexp.MustCompile(`^timestamp,label,phase,time_ms,time_s,success\n.+,first,job,.+,1\n.+,second,job,.+,0\n.+,all,total,.+,1\n$`)
	if err != nil || !want.Match(log) {
		t.Errorf("%v:\n%s", err, log)
	}
}
