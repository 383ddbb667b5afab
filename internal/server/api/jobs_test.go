package api

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/windrow-project/windrow"
)

// define reads a workflow named job.
func define(t *testing.T, yaml string) windrow.Definition {
	path := filepath.Join(t.TempDir(), "job.yaml")
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	return must(windrow.ReadWorkflow(path)).Definition
}

// expectRun waits for a run to succeed or, given a reason, to fail with it.
func (f *fixture) expectRun(c windrow.Client, run windrow.Run, reason string) windrow.Run {
	f.t.Helper()
	run, _ = c.WaitRun(f.t.Context(), run.ID)
	if (run.State == windrow.Success) != (reason == "") || !strings.Contains(run.Error, reason) {
		f.t.Errorf("the run is %s with %q, want %q", run.State, run.Error, reason)
	}
	return run
}

// fired moves the clock on a day, and returns the run that a daily job gets for it.
func (f *fixture) fired(c windrow.Client) windrow.Run {
	newest := func() (run windrow.Run) {
		if last := must(c.Job(f.t.Context(), "job")).Last; last != nil {
			run = *last
		}
		return run
	}
	before := newest()
	for f.ahead.Add(int64(24 * time.Hour)); newest().ID == before.ID; {
		time.Sleep(20 * time.Millisecond)
	}
	return newest()
}

func TestARevokedKeysJobsFailUntilTheyAreAppliedAgain(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	author, successor := f.dial("default", runner), f.dial("default", runner)
	job := define(t, "schedule: {every: 24h}\nsteps: [{name: s, command: ['true']}]")
	key := must(author.PutJob(ctx, job)).Author
	f.expectRun(successor, f.fired(successor), "")
	must(f.host.Keys.Revoke(ctx, key))
	failed := f.expectRun(successor, f.fired(successor), "key "+key+" has been revoked")
	must(successor.PutJob(ctx, job))
	f.expectRun(successor, must(successor.RetryRun(ctx, failed.ID)), "")
	f.expectRun(successor, f.fired(successor), "")
}

func TestRunningAnothersSQLLendsItNoRights(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	const code, denied = "SELECT TRANSFORM (1) USING 'cat' AS (a)", "takes the runner role"
	low, high := f.dial("default", writer), f.dial("default", admin)

	job := define(t, `steps: [{name: s, sql: "`+code+`"}]`)
	must(low.PutJob(ctx, job))
	f.expectRun(high, must(high.StartRun(ctx, windrow.RunRequest{Job: "job"})), denied)
	f.expectRun(high, must(high.Backfill(ctx, windrow.BackfillRequest{Job: "job", From: "20250101", To: "20250101"})).Runs[0], denied)
	unfiled := f.expectRun(low, must(low.StartRun(ctx, windrow.RunRequest{Definition: &job})), denied)
	f.expectRun(high, must(high.RetryRun(ctx, unfiled.ID)), denied)

	// The job is the admin's, and the parameters are the writer's.
	must(high.PutJob(ctx, define(t, "params: {q: SELECT 1}\nsteps: [{name: s, sql: 'SELECT * FROM (${q}) t'}]")))
	request := windrow.RunRequest{Job: "job", Params: map[string]string{"q": code}}
	f.expectRun(high, must(high.StartRun(ctx, request)), "")
	run := f.expectRun(low, must(low.StartRun(ctx, request)), denied)
	f.expectRun(high, must(high.RetryRun(ctx, run.ID)), denied)
	f.expectRun(high, must(high.StartRun(ctx, windrow.RunRequest{Job: "job", Resume: true})), denied)

	instance := must(low.Submit(ctx, windrow.SQL(code)))
	_, _ = instance.Wait(ctx)
	if _, err := must(high.Rerun(ctx, instance.ID, windrow.RerunOptions{})).Wait(ctx); !errors.Is(err, windrow.ErrDenied) {
		t.Error("an admin reran a writer's TRANSFORM:", err)
	}
}

func TestAWriterCannotTakeOverARunnersRun(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	owner := f.dial("default", runner)
	f.expectRun(owner, must(owner.StartRun(ctx, windrow.RunRequest{Definition: new(define(t, "steps: [{name: s, command: ['false']}]"))})), "step s")
	request := windrow.RunRequest{Definition: new(define(t, "steps: [{name: s, sql: SELECT 1}]")), Resume: true}
	if _, err := f.dial("default", writer).StartRun(ctx, request); !errors.Is(err, windrow.ErrDenied) {
		t.Error("got", err)
	}
}

func TestAResultStaysDataInTheNextStepsSQL(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	c := f.dial("default", admin)
	must(query(c, `CREATE TABLE names AS SELECT "O'Hara \\" s`))
	run := func(sql, reason string) windrow.Run {
		job := define(t, fmt.Sprintf("steps: [{name: a, sql: SELECT s FROM names}, {name: b, needs: a, sql: %q}]", sql))
		return f.expectRun(c, must(c.StartRun(ctx, windrow.RunRequest{Definition: &job})), reason)
	}
	if got := run("SELECT '${a.result}'", "").Steps[1].Result; got != `O'Hara \` {
		t.Errorf("it arrived as %q", got)
	}
	run("SELECT ${a.result}", "put it in quotes")
}

func TestAStepCanWaitForAGrantedTable(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	owner, c := f.dial("hr", admin), f.dial("default", writer)
	must(query(owner, "CREATE TABLE pay (n BIGINT) PARTITIONED BY (ds STRING); INSERT INTO pay PARTITION (ds='1') VALUES (7)"))
	request := windrow.RunRequest{Definition: new(define(t, "steps: [{name: s, wait: {partition: hr.pay/ds=1}}]"))}
	f.expectRun(c, must(c.StartRun(ctx, request)), "permission denied")
	must(query(owner, "GRANT SELECT ON TABLE pay TO PROJECT default"))
	f.expectRun(c, must(c.StartRun(ctx, request)), "")
}

func TestProgramsGetOnlyTheirOwnSecrets(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	c, stranger := f.dial("default", runner), f.dial("hr", runner)
	if err := c.PutSecret(ctx, "TOKEN", "correct-horse"); err != nil {
		t.Fatal(err)
	}
	job := define(t, `steps:
  - {name: given, secrets: [TOKEN], command: 'test "$TOKEN" && echo "reporter:result:$TOKEN" >&2'}
  - {name: other, needs: given, command: 'test -z "$TOKEN"'}
  - {name: fails, needs: other, secrets: [TOKEN], command: 'echo "out $TOKEN"; echo "reporter:status:$TOKEN" >&2; echo "err $TOKEN" >&2; exit 1'}`)
	run := f.expectRun(c, must(c.StartRun(ctx, windrow.RunRequest{Definition: &job})), "err ***")
	id := run.Steps[2].Instances[0]
	stage, key := must(c.Status(ctx, id)).Stages[0].Name, bearer(f.key("default", reader))
	for _, path := range []string{
		"/v1/projects/default/runs/" + run.ID, instances + "/" + id, instances + "/" + id + "/workers?stage=" + stage, instances + "/" + id + "/log?stage=" + stage,
	} {
		if body := f.expect(200, "GET "+path, key...).body; strings.Contains(body, "correct-horse") || !strings.Contains(body, "***") {
			t.Errorf("%s shows %s", path, body)
		}
	}
	if _, err := stranger.StartRun(ctx, windrow.RunRequest{Definition: &job}); !strings.Contains(fmt.Sprint(err), "has no secret TOKEN") {
		t.Error("another project used the secret:", err)
	}
}
