package workflow_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/windrow-project/windrow"
)

const (
	noteDate = "steps: [{name: a, command: echo $WINDROW_BIZDATE >> dates}]"
	// held does not end until there is a file named go.
	held = "steps: [{name: a, command: 'until test -e go; do sleep 0.02; done'}]"
)

func TestCronFiresOnceAcrossRestarts(t *testing.T) {
	r := newRig(t)
	r.apply("schedule: {cron: 0 2 * * *, timezone: GMT+1}\n" + noteDate)
	r.tickAt("2026-01-01 00:59:59")
	r.expect("")
	r.tickAt("2026-01-01 01:00:00")
	r.expect("01T02:00 SUCCESS")
	r.restart()
	r.tickAt("2026-01-01 01:00:01")
	r.set("2026-01-02 01:00:30")
	r.apply("description: changed while a firing is due\nschedule: {cron: 0 2 * * *, timezone: GMT+1}\n" + noteDate)
	r.tickAt("2026-01-02 01:00:30")
	r.expect("01T02:00 SUCCESS, 02T02:00 SUCCESS")
	r.equal(r.read("dates"), "20251231 20260101")
}

func TestMissedFirings(t *testing.T) {
	for policy, want := range map[string]string{
		"latest": "01T02:00 MISSED, 02T02:00 MISSED, 03T02:00 SUCCESS",
		"all":    "01T02:00 SUCCESS, 02T02:00 SUCCESS, 03T02:00 SUCCESS",
		"skip":   "01T02:00 MISSED, 02T02:00 MISSED, 03T02:00 MISSED",
	} {
		t.Run(policy, func(t *testing.T) {
			r := newRig(t)
			r.apply("schedule: 0 2 * * *\noverlap: replace\nmissed: " + policy + "\n" + noteDate)
			r.tickAt("2026-01-03 09:00:00")
			r.expect(want)
			if policy == "skip" {
				_, err := r.RetryRun(t.Context(), r.runs()[1].ID)
				r.check(err)
				r.expect("01T02:00 MISSED, 02T02:00 SUCCESS, 03T02:00 MISSED")
				r.tickAt("2026-01-04 02:00:20")
				r.expect("01T02:00 MISSED, 02T02:00 SUCCESS, 03T02:00 MISSED, 04T02:00 SUCCESS")
			}
		})
	}
}

func TestLongAbsenceLeavesABoundedRecord(t *testing.T) {
	r := newRig(t)
	r.apply("schedule: {every: 1s}\n" + noteDate)
	r.tickAt("2026-01-02 00:00:00")
	runs := r.runs()
	oldest, err := r.Runs(t.Context(), windrow.RunFilter{Before: runs[0].ID})
	r.check(err)
	r.equal(len(oldest), 1)
	r.equal(oldest[0].Error, "no scheduler was running, for this firing or the 85399 after it")
	r.equal(runs[0].Scheduled.Format("15:04:05"), "23:43:21")
}

func TestOverlap(t *testing.T) {
	for policy, want := range map[string][2]string{
		"overlap: queue":   {"01T00:01 RUNNING, 01T00:02 WAITING", "01T00:01 SUCCESS, 01T00:02 SUCCESS"},
		"overlap: skip":    {"01T00:01 RUNNING, 01T00:02 SKIPPED", "01T00:01 SUCCESS, 01T00:02 SKIPPED"},
		"overlap: replace": {"01T00:01 CANCELLED, 01T00:02 RUNNING", "01T00:01 CANCELLED, 01T00:02 SUCCESS"},
		"concurrency: 2":   {"01T00:01 RUNNING, 01T00:02 RUNNING", "01T00:01 SUCCESS, 01T00:02 SUCCESS"},
	} {
		t.Run(policy, func(t *testing.T) {
			r := newRig(t)
			r.apply("schedule: {every: 1m}\n" + policy + "\n" + held)
			r.tickAt("2026-01-01 00:01:00")
			r.tickAt("2026-01-01 00:02:00")
			r.expect(want[0])
			r.write("go", "")
			r.expect(want[1])
		})
	}
}

func TestFixedDelayCountsFromTheEnd(t *testing.T) {
	r := newRig(t)
	r.apply("schedule: {delay: 1m}\n" + held)
	r.tickAt("2026-01-01 00:01:00")
	r.tickAt("2026-01-01 00:10:00")
	r.write("go", "")
	r.expect("01T00:01 SUCCESS")
	r.tickAt("2026-01-01 00:10:59")
	r.tickAt("2026-01-01 00:11:00")
	r.expect("01T00:01 SUCCESS, 01T00:11 SUCCESS")
}

func TestOnce(t *testing.T) {
	r := newRig(t)
	const job = "schedule: {at: 2026-01-01 08:30}\n" + noteDate
	r.apply(job)
	r.tickAt("2026-01-01 08:30:00")
	r.apply(job)
	r.tickAt("2026-01-02 08:30:00")
	r.expect("01T08:30 SUCCESS")
	if _, err := r.PutJob(t.Context(), *r.define("schedule: {at: 2026-01-02 08:00}\n" + noteDate)); err == nil || !strings.Contains(err.Error(), "no firing after now") {
		t.Errorf("a time that has passed gave %v", err)
	}
}

func TestPauseResumeAndDelete(t *testing.T) {
	r := newRig(t)
	r.apply("schedule: 0 2 * * *\n" + held)
	r.check(r.PauseJob(t.Context(), "job", true))
	r.apply("schedule: 0 3 * * *\n" + held)
	r.tickAt("2026-01-05 12:00:00")
	r.check(r.PauseJob(t.Context(), "job", false))
	r.tickAt("2026-01-06 03:00:00")
	r.tickAt("2026-01-07 03:00:00")
	r.expect("06T03:00 RUNNING, 07T03:00 WAITING")
	r.check(r.DeleteJob(t.Context(), "job"))
	r.tickAt("2026-01-08 03:00:00")
	r.expect("06T03:00 CANCELLED, 07T03:00 CANCELLED")
}

func TestTwoSchedulersFireEachRunOnce(t *testing.T) {
	r := newRig(t)
	r.apply("schedule: 0 2 * * *\nsteps: [{name: a, command: mkdir alone && echo $WINDROW_BIZDATE >> dates && rmdir alone}]")
	_, other := r.open()
	var want []string
	for day := '2'; day <= '9'; day++ {
		r.set("2026-01-0" + string(day-1) + " 02:00:00")
		var both sync.WaitGroup
		for _, daemon := range []*windrow.Daemon{r.daemon, other} {
			both.Go(func() {
				if err := daemon.Tick(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		both.Wait()
		want = append(want, "0"+string(day-1)+"T02:00 SUCCESS")
	}
	r.expect(strings.Join(want, ", "))
	r.equal(r.read("dates"), "20251231 20260101 20260102 20260103 20260104 20260105 20260106 20260107")
}
