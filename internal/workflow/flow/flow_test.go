package flow

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"
)

func read(t *testing.T, text string) (*Source, error) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("w.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read("w.yaml")
}

func wrongFiles(t testing.TB) []txtar.File {
	archive, err := txtar.ParseFile("testdata/errors.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files
}

func TestWrongFiles(t *testing.T) {
	for _, file := range wrongFiles(t) {
		if _, err := read(t, string(file.Data)); err == nil || !strings.HasPrefix(err.Error(), file.Name) {
			t.Errorf("got  %v\nwant %s", err, file.Name)
		}
	}
}

const sample = `params: {code: 007, city: 北京}
steps:
  - &first
    name: a
    timeout: 90s
    command: [echo, no, null, 1.10, "${code}", "$${code}"]
  - <<: *first
    name: b
`

func TestFilesAsUsersSaveThem(t *testing.T) {
	command := Command{"echo", "no", "null", "1.10", "${code}", "$${code}"}
	want := Workflow{Name: "w", Inputs: Inputs{Params: map[string]string{"code": "007", "city": "北京"}}, Steps: []Step{
		{Name: "a", Timeout: Duration(90 * time.Second), Command: command}, {Name: "b", Timeout: Duration(90 * time.Second), Command: command},
	}}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), utf16, "---\n" + sample + "---\n", strings.TrimSpace(sample)} {
		if got, err := read(t, text); err != nil || !reflect.DeepEqual(got.Workflow, want) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
	step, err := want.Fill(0, time.Now(), nil, nil)
	if got := strings.Join(step.Command, " "); got != "echo no null 1.10 007 ${code}" || err != nil {
		t.Errorf("the command was filled as %s, %v", got, err)
	}
}

func TestPeriodsAcrossDaylightSaving(t *testing.T) {
	for _, c := range []struct{ cron, zone, from, to, want string }{
		{"30 2 * * *", "America/New_York", "20260306", "20260308", "[07 02:30 EST 08 03:00 EDT 09 02:30 EDT]"},
		{"30 * * * *", "America/New_York", "2026030701", "2026030703", "[08 01:30 EST 08 03:30 EDT]"},
		{"", "Europe/Paris", "2026032801", "2026032803", "[29 01:00 CET 29 03:00 CEST]"},
		{"", "America/Santiago", "20260904", "20260906", "[05 00:00 -04 06 01:00 -03 07 00:00 -03]"},
		{"0 2 * * MON", "GMT+5:30", "20260103", "20260104", "[04 00:00 GMT+5:30 05 02:00 GMT+5:30]"},
	} {
		timetable, err := Schedule{Cron: c.cron, TimeZone: c.zone}.Timetable(time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		times, err := timetable.Range(c.from, c.to, 10)
		var got []string
		for _, at := range times {
			got = append(got, at.Format("02 15:04 MST"))
		}
		if fmt.Sprint(got) != c.want || err != nil {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func FuzzWorkflow(f *testing.F) {
	f.Add(sample)
	for _, file := range wrongFiles(f) {
		f.Add(string(file.Data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		w := Workflow{Name: "w"}
		d := decoder{lines: map[string]int{}, keys: map[reflect.Type]map[string][]int{}}
		if d.document(text, &w) != nil || w.Check() != nil {
			return
		}
		_, _ = w.Fill(0, time.Now(), nil, nil) // it may refuse, but not panic
		var stored Workflow
		if encoded, err := json.Marshal(w); err != nil || json.Unmarshal(encoded, &stored) != nil || stored.Check() != nil {
			t.Errorf("it is no longer valid once stored: %s, %v", encoded, err)
		}
	})
}
