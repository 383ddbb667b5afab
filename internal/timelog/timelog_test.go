package timelog

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestFormats(t *testing.T) {
	t.Setenv("WINDROW_TIMING_FILE", filepath.Join(t.TempDir(), "times.csv"))
	now := time.Date(2026, 3, 1, 14, 23, 45, 120e6, time.UTC)
	for _, c := range []struct {
		row       Row
		line, csv string
	}{
		{Row{"count", Job, 45230 * time.Millisecond, false}, "count time_ms=45230 time_s=45.23", "count,job,45230,45.23,0"},
		{Row{"all", Total, 152847 * time.Millisecond, true}, "all total_time_ms=152847 total_time_s=152.847", "all,total,152847,152.847,1"},
		{Row{` a,"b"`, Job, 0, true}, ` a,"b" time_ms=0 time_s=0.0`, `" a,""b""",job,0,0.0,1`},
	} {
		var out strings.Builder
		c.row.Log(&out, &out)
		if csv := c.row.csv(now); out.String() != c.line+"\n" || csv != "2026-03-01T14:23:45.120,"+c.csv+"\n" {
			t.Errorf("got %q and %q, want %q and %q", out.String(), csv, c.line, c.csv)
		}
	}
}

// Each append opens the file for itself, so goroutines contend for the lock just as processes do.
func TestConcurrentAppends(t *testing.T) {
	for range 20 {
		t.Setenv("WINDROW_TIMING_FILE", filepath.Join(t.TempDir(), "times.csv"))
		var writers sync.WaitGroup
		for range 16 {
			writers.Go(func() { Row{"a", Job, time.Second, true}.Log(io.Discard, t.Output()) })
		}
		writers.Wait()
		data, err := os.ReadFile(Path())
		text := string(data)
		if err != nil || strings.LastIndex(text, header) != 0 || strings.Count(text, ",a,job,1000,1.0,1\n") != 16 {
			t.Fatalf("%v:\n%s", err, text)
		}
	}
}

func TestSummarizeSavedForms(t *testing.T) {
	for _, log := range []string{
		header + "\rt,a,job,5,0.005,1\rt,a,job,7,0.007,1\r",
		header + "\r\nt,a,job,5,0.005,1\r\n,,,,,\r\nt,a,job,7,0.007,1",
		"Success\ttime_ms\tnote\tphase\tlabel\n1\t5\tx\tjob\ta\n1\t7\t\tjob\ta\n",
		"t,a,job,5,0.005,1\nt,a,job,7,0.007,1\n",
	} {
		got, err := Summarize(log)
		if err != nil || len(got) != 1 || got[0].Label != "a" || got[0].Count != 2 || got[0].Mean != 6 {
			t.Errorf("%q: got %v, %v", log, got, err)
		}
	}
}

func FuzzSummarize(f *testing.F) {
	f.Add(header + "\n2026-03-01T14:23,\"a,b\",job,5,0.005,1\nt,a,b,job,7,0.007,0\n")
	f.Fuzz(func(t *testing.T, log string) {
		summaries, _ := Summarize(log)
		for _, s := range summaries {
			if s.Failed > s.Count || s.Median > s.Slowest {
				t.Errorf("%+v", s)
			}
		}
	})
}
