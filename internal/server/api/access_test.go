package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/windrow-project/windrow"
)

// TestAccess runs testdata/access.txt, each line of which is PROJECT/ROLE | SQL | what it shows or fails with.
func TestAccess(t *testing.T) {
	f := newFixture(t)
	clients := map[string]windrow.Client{}
	for line := range strings.Lines(strings.ReplaceAll(string(must(os.ReadFile("testdata/access.txt"))), "$DIR", t.TempDir())) {
		parts := strings.Split(strings.TrimSpace(line), " | ")
		if len(parts) < 3 {
			continue
		}
		who, want := strings.TrimSpace(parts[0]), parts[2]
		if clients[who] == nil {
			project, role, _ := strings.Cut(who, "/")
			clients[who] = f.dial(project, windrow.Role(role))
		}
		got, err := query(clients[who], parts[1])
		switch got = strings.Join(append([]string{"ok"}, strings.Fields(got)...), " "); {
		case errors.Is(err, windrow.ErrDenied):
			got = "denied"
		case err != nil:
			_, got, _ = strings.Cut(err.Error(), " - ")
		}
		if got != want {
			t.Errorf("%s: got %q (%v)", strings.TrimSpace(line), got, err)
		}
	}
}

func TestOtherProjectsStayOutOfSight(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	owner, stranger := f.dial("hr", writer), f.dial("default", writer)
	must(query(owner, "CREATE TABLE pay AS SELECT 1 n; CREATE TABLE staff AS SELECT 1 n"))
	must(query(f.dial("hr", admin), "GRANT SELECT ON TABLE staff TO PROJECT default"))
	theirs := must(owner.Submit(ctx, windrow.SQL("SELECT * FROM pay")))
	must(theirs.Wait(ctx))
	if tables := must(stranger.Tables(ctx, "hr")); len(tables) != 1 || tables[0].Name != "staff" {
		t.Errorf("the tables in sight are %v", tables)
	}
	for name, err := range map[string]error{
		"Status":  errOf(stranger.Status(ctx, theirs.ID)),
		"Result":  errOf(stranger.Result(ctx, theirs.ID, 0)),
		"Record":  errOf(stranger.Record(ctx, theirs.ID)),
		"Workers": errOf(stranger.Workers(ctx, theirs.ID, windrow.WorkerFilter{})),
		"Log":     errOf(stranger.Log(ctx, windrow.LogID{Instance: theirs.ID})),
		"Rerun":   errOf(stranger.Rerun(ctx, theirs.ID, windrow.RerunOptions{})),
		"Share":   errOf(stranger.Share(ctx, theirs.ID, 1)),
		"Kill":    stranger.Kill(ctx, theirs.ID),
	} {
		if !errors.Is(err, windrow.ErrNotFound) {
			t.Errorf("%s: %v", name, err)
		}
	}

	file := filepath.Join(t.TempDir(), "n.csv")
	run := func(r windrow.Request) error { return errOf(must(stranger.Submit(ctx, r)).Wait(ctx)) }
	admins := must(f.dial("default", admin).Submit(ctx, windrow.SQL("SELECT * FROM hr.pay")))
	for _, c := range []struct {
		err  error
		want string
	}{
		{run(windrow.Request{Export: &windrow.ExportJob{Table: "hr.pay", File: file}}), "cannot be resolved"},
		{run(windrow.Request{Export: &windrow.ExportJob{Table: "hr.staff", File: file}}), "<nil>"},
		{run(windrow.Request{Load: &windrow.LoadJob{Target: "copy", Create: true, Files: []string{file}}}), "<nil>"},
		{run(windrow.Request{Load: &windrow.LoadJob{Target: "hr.staff", Files: []string{file}}}), "permission denied"},
		{run(windrow.Request{Load: &windrow.LoadJob{Target: "hr.pay", Create: true, Files: []string{file}}}), "permission denied"},
		{run(windrow.Request{SQL: &windrow.SQLJob{Project: "hr", Text: "SELECT * FROM pay"}}), "permission denied"},
		{errOf(stranger.Stale(ctx, "hr.staff")), "permission denied"},
		{errOf(stranger.Result(ctx, admins.ID, 0)), "permission denied"},
	} {
		if !strings.Contains(fmt.Sprint(c.err), c.want) {
			t.Errorf("got %v, want %s", c.err, c.want)
		}
	}
}

func TestLineageAndTheCacheKeepToTheirProject(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	owner, c := f.dial("hr", admin), f.dial("default", writer)
	const sum = "SET odps.progressive.enable=true; SELECT SUM(n) s FROM hr.pay WHERE ds >= '1'"
	must(query(owner, `CREATE TABLE pay (n BIGINT) PARTITIONED BY (ds STRING); INSERT INTO pay PARTITION (ds='1') VALUES (7);
		GRANT SELECT ON TABLE pay TO PROJECT default`))
	must(query(c, "CREATE TABLE copy AS SELECT n FROM hr.pay WHERE ds >= '1';"+sum))
	if theirs, ours := must(owner.Cache(ctx)), must(c.Cache(ctx)); len(theirs) != 0 || len(ours) != 1 {
		t.Errorf("the owner's cache has %v, and the reader's %v", theirs, ours)
	}
	must(query(owner, "INSERT INTO pay PARTITION (ds='2') VALUES (8)"))
	for _, want := range []string{"hr.pay/ds=2", "a table of another project"} {
		if stale := must(c.Stale(ctx)); len(stale) != 1 || stale[0].Input != want {
			t.Errorf("got %v, want it stale by %s", stale, want)
		}
		must(query(owner, "REVOKE SELECT ON TABLE pay FROM PROJECT default"))
	}
}

func TestOnlyARunnerRunsCodeOrNamesPaths(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	key, path := bearer(f.key("default", writer)), filepath.Join(t.TempDir(), "x.csv")
	for _, job := range []string{
		`"shard": {"count": 1, "command": ["true"]}`,
		`"mapreduce": {}`,
		`"load": {"table": "t", "files": ["` + path + `"]}`,
		`"export": {"table": "t", "file": "` + path + `"}`,
		`"sql": {"text": "SELECT 1"}, "secrets": ["A"]`,
		`"sql": {"text": "SELECT 1", "key": "a"}`,
		`"export": {"query": {"text": "SELECT 1", "key": "a"}, "file": "a.csv", "download": true}`,
	} {
		f.expect(403, "POST "+instances+" {"+job+"}", key...)
	}
	var added windrow.Instance
	body := f.expect(200, "POST "+instances+` {"sql": {"text": "ADD FILE `+path+`"}}`, key...).body
	if err := json.Unmarshal([]byte(body), &added); err != nil || !strings.Contains(f.request("GET "+instances+"/"+added.ID+"/wait", key...).body, "takes the runner role") {
		t.Error("a writer named a file on the server:", err)
	}
	f.expect(403, "POST /v1/projects/default/jobs "+`{"workflow": {"name": "a", "steps": [{"name": "s", "command": ["true"]}]}}`, key...)

	owner, other, watcher := f.dial("default", runner), f.dial("default", writer), f.dial("default", reader)
	shards := must(owner.Submit(ctx, windrow.Request{Shard: &windrow.ShardJob{Count: 1, Command: []string{"true"}}}))
	insert := must(other.Submit(ctx, windrow.SQL("CREATE TABLE IF NOT EXISTS t AS SELECT 1 n")))
	must(shards.Wait(ctx))
	must(insert.Wait(ctx))
	for name, err := range map[string]error{
		"a writer reruns shards":     errOf(other.Rerun(ctx, shards.ID, windrow.RerunOptions{})),
		"a writer kills shards":      other.Kill(ctx, shards.ID),
		"a reader kills a writer's":  watcher.Kill(ctx, insert.ID),
		"a reader reruns a writer's": errOf(must(watcher.Rerun(ctx, insert.ID, windrow.RerunOptions{})).Wait(ctx)),
	} {
		if !errors.Is(err, windrow.ErrDenied) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if err := must(watcher.Submit(ctx, windrow.SQL("SELECT 1"))).Kill(ctx); err != nil {
		t.Error("a reader kills its own:", err)
	}
}

func errOf[T any](_ T, err error) error { return err }
