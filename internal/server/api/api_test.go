package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/windrow-project/windrow"
)

const instances = "/v1/projects/default/instances"

func TestEveryMethodHasARouteAndARole(t *testing.T) {
	exposed := map[string]bool{"Close": true}
	for _, r := range projectRoutes() {
		if exposed[r.name()] = true; r.role.Check() != nil || r.summary == "" {
			t.Errorf("%s lacks a role or a summary", r.name())
		}
		if r.shareable && (r.verb != http.MethodGet || !strings.Contains(r.path, "/instances/{")) {
			t.Errorf("%s is open to share links, but does not read one instance", r.name())
		}
	}
	for _, methods := range []reflect.Type{reflect.TypeFor[windrow.Client](), reflect.TypeFor[windrow.Courier]()} {
		for method := range methods.Methods() {
			if !exposed[method.Name] {
				t.Errorf("%s has no line in routes.go", method.Name)
			}
		}
	}
}

func TestEveryRouteRefusesTheWrongKey(t *testing.T) {
	f := newFixture(t)
	below := map[windrow.Role]string{writer: f.key("default", reader), runner: f.key("default", writer), admin: f.key("default", runner)}
	foreign := f.key("hr", runner)
	for _, r := range projectRoutes() {
		line := r.verb + " " + regexp.MustCompile(`{\w+}`).ReplaceAllString(strings.Replace(r.path, "{project}", "default", 1), "0")
		if got := f.request(line); got.status != http.StatusUnauthorized && got.status != http.StatusTooManyRequests {
			t.Errorf("%s with no key: %d", line, got.status)
		}
		f.expect(http.StatusForbidden, line, bearer(foreign)...)
		if key := below[r.role]; key != "" {
			f.expect(http.StatusForbidden, line, bearer(key)...)
		}
	}
}

func TestOnlyHealthAndSignInNeedNoKey(t *testing.T) {
	f := newFixture(t)
	key := f.key("default", reader)
	f.expect(200, "GET /healthz")
	f.expect(200, "GET /signin")
	for _, path := range []string{"/metrics", "/v1/openapi.json", "/v1/session"} {
		f.expect(401, "GET "+path)
		f.expect(401, "GET "+path, bearer(key+"x")...)
		f.expect(200, "GET "+path, bearer(key)...)
	}
	if to := f.expect(303, "GET /projects/default/jobs").header.Get("Location"); to != "/signin?next=%2Fprojects%2Fdefault%2Fjobs" {
		t.Errorf("a page sent a stranger to %s", to)
	}
	for range 100 * refusedRate {
		if f.request("GET /v1/session").status == http.StatusTooManyRequests {
			f.expect(200, "GET /v1/session", bearer(key)...)
			return
		}
	}
	t.Error("requests with no key were never slowed")
}

func TestSessions(t *testing.T) {
	f := newFixture(t)
	cookieOf := func(a answer) []string {
		cookie := must(http.ParseSetCookie(a.header.Get("Set-Cookie")))
		if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
			t.Errorf("the cookie is %v", cookie)
		}
		return []string{"Cookie", cookie.Name + "=" + cookie.Value}
	}
	replaced, token := must(f.host.Keys.FirstLink(t.Context(), "default")), must(f.host.Keys.FirstLink(t.Context(), "default"))
	first := cookieOf(f.expect(303, "GET /signin?token="+token))
	for _, spent := range []string{replaced, token} {
		if again := f.expect(303, "GET /signin?token="+spent); again.header.Get("Set-Cookie") != "" {
			t.Error("a spent link signed in")
		}
	}
	if must(f.host.Keys.FirstLink(t.Context(), "default")) != "" {
		t.Error("a later start has a link too")
	}
	if body := f.expect(200, "GET /v1/session", first...).body; !strings.Contains(body, `"role":"admin","projects":["default","hr"]`) {
		t.Error(body)
	}

	submit := "POST " + instances + ` {"sql": {"text": "SHOW TABLES"}}`
	f.expect(200, submit, append(first, "Sec-Fetch-Site", "same-origin")...)
	f.expect(403, submit, append(first, "Sec-Fetch-Site", "same-site")...)
	f.expect(403, submit, append(first, "Origin", "https://elsewhere.example")...)
	f.expect(204, "DELETE /v1/session", first...)
	f.expect(401, "GET /v1/session", first...)

	key := f.key("hr", reader)
	f.expect(401, `POST /v1/session {"key": "`+key+`x"}`)
	revoked := cookieOf(f.expect(200, `POST /v1/session {"key": "`+key+`"}`))
	expiring := cookieOf(f.expect(200, `POST /v1/session {"key": "`+f.key("hr", reader)+`"}`))
	if body := f.expect(200, "GET /v1/session", revoked...).body; !strings.Contains(body, `"projects":["hr"]`) {
		t.Error(body)
	}
	must(f.host.Keys.Revoke(t.Context(), strings.Split(key, ":")[0]))
	f.expect(401, "GET /v1/session", revoked...)
	f.expect(200, "GET /v1/session", expiring...)
	f.ahead.Add(int64(15 * 24 * time.Hour))
	f.expect(401, "GET /v1/session", expiring...)
}

func TestShareLinks(t *testing.T) {
	f := newFixture(t)
	c := f.dial("default", reader)
	shared, other := must(c.Submit(t.Context(), windrow.SQL("SHOW TABLES"))).ID, must(c.Submit(t.Context(), windrow.SQL("SHOW TABLES"))).ID
	page := strings.TrimPrefix(must(c.Share(t.Context(), shared, 2)).URL, f.url)
	token := page[strings.Index(page, "?"):]
	f.expect(200, "GET "+page)
	for _, path := range []string{"", "/wait", "/record", "/workers"} {
		f.expect(200, "GET "+instances+"/"+shared+path+token)
	}
	f.expect(404, "GET "+instances+"/"+shared+"/log"+token+"&stage=M1&instance="+other)
	for _, line := range []string{"GET /" + other, "GET ", "GET /" + shared + "/results/0", "POST /" + shared + "/kill", "POST /" + shared + "/share"} {
		f.expect(401, strings.Replace(line, " ", " "+instances, 1)+token)
	}
	f.expect(401, "GET "+instances+"/"+shared+strings.Replace(token, ".1", ".2", 1))
	f.expect(401, "GET /v1/projects/hr/instances/"+shared+token)
	f.ahead.Add(int64(2 * time.Hour))
	f.expect(401, "GET "+instances+"/"+shared+token)
	f.expect(303, "GET "+page)
}

func TestSubmissionIsIdempotentAndListsArePaged(t *testing.T) {
	f := newFixture(t)
	c := f.dial("default", writer)
	must(query(c, "CREATE TABLE t (n BIGINT)"))
	request := windrow.SQL("INSERT INTO t VALUES (1)")
	request.Key = "once"
	ids := make([]string, 8)
	var all sync.WaitGroup
	for i := range ids {
		all.Go(func() { ids[i] = must(c.Submit(t.Context(), request)).ID })
	}
	all.Wait()
	must(c.Wait(t.Context(), ids[0]))
	if got := must(query(c, "SELECT COUNT(*) n FROM t")); got != "n\n1\n" || len(slices.Compact(ids)) != 1 {
		t.Errorf("instances %v left %q", ids, got)
	}
	if load := f.host.Load(); load.Running+load.Waiting != 0 {
		t.Errorf("slots are still held: %+v", load)
	}
	first := must(c.List(t.Context(), windrow.Filter{Limit: 2}))
	if rest := must(c.List(t.Context(), windrow.Filter{Before: first[1].ID})); first[1].ID != ids[0] || len(rest) != 2 {
		t.Errorf("the pages are %v and %v", first, rest)
	}
}

func TestBadRequests(t *testing.T) {
	f := newFixture(t)
	key := bearer(f.key("default", writer))
	for _, c := range []struct {
		status     int
		line, want string
	}{
		{400, "POST " + instances + ` {"sql": {"txt": ""}}`, `unknown field \"txt\"`},
		{400, "POST " + instances + ` {"sql": {}} {}`, "goes on after"},
		{400, "POST " + instances + ` {"sql": {}, "load": {}}`, "more than one job"},
		{400, "POST " + instances, "has no job"},
		{400, "POST " + instances + "?sql=1", "as a JSON body"},
		{400, "GET " + instances + "?limit=-1", "a whole number"},
		{400, "GET " + instances + "?limit=10001", "up to 10000"},
		{400, "GET " + instances + "?state=FAILED", `no parameter \"state\"`},
		{400, "POST /v1/projects/default/jobs " + `{"workflow": {"name": "a", "steps": [{"name": "s", "sql": "SELECT 1", "needs": ["x"]}]}}`, `"path":"steps.0.needs`},
		{404, "GET " + instances + "/none", "no such instance"},
		{404, "GET /v1/instances", "no route"},
		{413, "POST " + instances + ` {"name": "` + strings.Repeat("x", 20<<20) + `"}`, "too large"},
	} {
		if got := f.expect(c.status, c.line, key...); !strings.Contains(got.body, c.want) {
			t.Errorf("%.100s: %s lacks %s", c.line, got.body, c.want)
		}
	}
}

func TestRowsAreTheSameEitherWay(t *testing.T) {
	f := newFixture(t)
	request := windrow.SQL(`SET odps.sql.timezone=America/New_York;
		SELECT 9223372036854775807, 1Y, CAST(0.1 AS FLOAT), CAST('NaN' AS DOUBLE), -1e300, 1.50BD, TRUE, NULL, '', 'a"\n中', UNHEX('00FF'),
			DATE '0001-01-01', FROM_UNIXTIME(1730611800), FROM_UNIXTIME(1730615400), TIMESTAMP '2024-01-02 03:04:05.123456789',
			INTERVAL '-3' DAY, JSON '{"a": 1}', ARRAY(ARRAY(1, NULL), NULL), MAP(1, NAMED_STRUCT('a', DATE '2024-01-01', 'b', 'x')), SLICE(ARRAY(1), 1, 0)`)
	var got [2][]any
	for i, c := range []windrow.Client{must(f.host.Client(t.Context(), "default")), f.dial("default", reader)} {
		rows := must(must(c.Submit(t.Context(), request)).Rows(t.Context()))
		for rows.Next() {
			got[i] = append(slices.Clone(rows.Values()), rows.Columns)
		}
		if rows.Err() != nil || len(got[i]) == 0 {
			t.Fatal("no row:", rows.Err())
		}
	}
	for i, want := range got[0] {
		if spell := func(v any) string { return fmt.Sprintf("%T %[1]v", v) }; spell(got[1][i]) != spell(want) {
			t.Errorf("column %d is %s, want %s", i, spell(got[1][i]), spell(want))
		}
	}
}

func TestResultsCanBeReadAgainInPages(t *testing.T) {
	f := newFixture(t)
	key := bearer(f.key("default", reader))
	var in windrow.Instance
	body := f.expect(200, "POST "+instances+` {"sql": {"text": "SELECT n, '=x' s FROM VALUES (1), (2), (3) t(n) ORDER BY n"}}`, key...).body
	if err := json.Unmarshal([]byte(body), &in); err != nil {
		t.Fatal(err)
	}
	results := "GET " + instances + "/" + in.ID + "/results/"
	for query, want := range map[string]string{
		"0?limit=1":              `"rows":[[1,"=x"]],"more":true}`,
		"0?offset=2&format=text": `"rows":[["3","=x"]],"more":false}`,
		"0?format=csv":           "n,s1,'=x2,'=x3,'=x",
	} {
		if got := strings.ReplaceAll(f.expect(200, results+query, key...).body, "\n", ""); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
	f.expect(404, results+"1", key...)
	if metrics := f.expect(200, "GET /metrics", key...).body; !strings.Contains(metrics, `windrow_instances_ended_total{status="SUCCESS"} 2`) {
		t.Error(metrics)
	}
}

func TestOpenAPIDefinesWhatItRefersTo(t *testing.T) {
	document := string(must(json.Marshal(openAPI(projectRoutes()))))
	for _, ref := range regexp.MustCompile(`"#/components/schemas/([^"]+)"`).FindAllStringSubmatch(document, -1) {
		if !strings.Contains(document, `"`+ref[1]+`":{"properties":`) {
			t.Errorf("%s is not defined", ref[1])
		}
	}
	for _, r := range projectRoutes() {
		parameters := string(must(json.Marshal(schemas{}.operation(r)["parameters"])))
		for _, name := range regexp.MustCompile(`{(\w+)}`).FindAllStringSubmatch(r.path, -1) {
			if !strings.Contains(parameters, `"in":"path","name":"`+name[1]+`"`) {
				t.Errorf("%s has no argument for %s", r.name(), name[0])
			}
		}
	}
}
