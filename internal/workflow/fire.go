package workflow

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/windrow-project/windrow/internal/catalog"
	"github.com/windrow-project/windrow/internal/job/status"
	"github.com/windrow-project/windrow/internal/workflow/flow"
)

const (
	// grace is how late a firing can be and not count as missed, unless the next one is due too.
	grace = time.Minute
	// maxBacklog bounds a job's waiting runs, and the rows that one absence of the scheduler leaves.
	maxBacklog = 1000
)

// fireDue records a run for each firing that has come.
func (e *Engine) fireDue(ctx context.Context, now time.Time) error {
	due, err := catalog.Column[string](ctx, e.db, `SELECT name FROM scheduled_jobs WHERE project = $1 AND next_firing <= $2`, e.host.Project, now.UnixMilli())
	if len(due) == 0 {
		return err
	}
	zone, err := e.zone(ctx)
	if err != nil {
		return err
	}
	for _, name := range due {
		err = errors.Join(err, e.db.Write(ctx, func(tx *sql.Tx) error {
			jobs, err := e.filedJobs(ctx, tx, `name = $2 AND next_firing <= $3`, name, now.UnixMilli())
			if len(jobs) == 0 { // another scheduler was quicker
				return err
			}
			return e.fire(ctx, tx, jobs[0], now, zone)
		}))
	}
	return err
}

func (e *Engine) fire(ctx context.Context, tx *sql.Tx, j *filedJob, now time.Time, zone *time.Location) error {
	w := j.Workflow
	timetable, err := w.Schedule.Timetable(zone)
	if err != nil {
		return err
	}
	first := time.UnixMilli(j.next.Int64).In(timetable.Zone)
	times, next, unlisted := []time.Time{first}, time.Time{}, 0
	if w.Schedule.Delay == 0 { // else the end of this run sets the next
		for next = timetable.Next(first); !next.IsZero() && !next.After(now); next = timetable.Next(next) {
			if times = append(times, next); len(times) > maxBacklog {
				times, unlisted = times[1:], unlisted+1
			}
		}
	}
	if err := e.setNext(tx, w.Name, next); err != nil {
		return err
	}
	like := record{Run: flow.Run{Job: w.Name, Trigger: flow.BySchedule, Label: w.Label}, digest: j.digest, lane: jobLane(w.Name), width: w.Concurrency}
	if unlisted > 0 {
		times = append([]time.Time{first}, times...)
	}
	for i, r := range newRecords(like, times...) {
		switch latest := i == len(times)-1; {
		case i == 0 && unlisted > 0:
			err = e.conclude(ctx, tx, r, flow.Missed, fmt.Sprintf("no scheduler was running, for this firing or the %d after it", unlisted-1))
		case w.Missed == flow.CatchUpAll && len(times) > 1:
			err = e.queue(ctx, tx, r, flow.Queue) // lest they skip or replace each other
		case latest && (w.Missed != flow.CatchUpNone || now.Sub(r.Scheduled) <= grace):
			err = e.queue(ctx, tx, r, w.Overlap)
		default:
			err = e.conclude(ctx, tx, r, flow.Missed, "no scheduler was running at its time")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// queue applies the overlap policy to a firing's run.
func (e *Engine) queue(ctx context.Context, tx *sql.Tx, r *record, overlap flow.Overlap) error {
	waiting, err := e.count(ctx, tx, r.lane, status.Waiting)
	running, runningErr := e.count(ctx, tx, r.lane, status.Running)
	switch full := waiting+running >= r.width; {
	case err != nil || runningErr != nil:
		return cmp.Or(err, runningErr)
	case full && overlap == flow.Skip:
		return e.conclude(ctx, tx, r, flow.Skipped, "an earlier run had not ended")
	case waiting >= maxBacklog:
		return e.conclude(ctx, tx, r, flow.Skipped, fmt.Sprintf("%d runs were already waiting", waiting))
	case full && overlap == flow.Replace:
		live, err := e.records(ctx, tx, unfinished+` AND lane = $2 AND NOT cancel_requested ORDER BY scheduled`, r.lane)
		if err := cmp.Or(err, e.cancel(ctx, tx, live[:max(len(live)-r.width+1, 0)], "a later firing replaced it")); err != nil {
			return err
		}
	}
	return e.save(tx, r)
}

// startDelay sets the next firing of a job with a fixed delay, whose scheduled run has ended.
func (e *Engine) startDelay(ctx context.Context, tx *sql.Tx, r *record) error {
	if r.Trigger != flow.BySchedule {
		return nil
	}
	jobs, err := e.filedJobs(ctx, tx, `name = $2 AND next_firing IS NULL AND NOT paused`, r.Job)
	if len(jobs) == 0 || jobs[0].Workflow.Schedule.Delay == 0 {
		return err
	}
	return e.setNext(tx, r.Job, e.now().Add(time.Duration(jobs[0].Workflow.Schedule.Delay)))
}
