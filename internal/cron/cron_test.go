package cron

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
)

func zone(t testing.TB, name string) *time.Location {
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return location
}

// brief leaves out the year 2026, zero seconds and, in UTC, midnight and the zone.
func brief(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	text := strings.TrimSuffix(strings.TrimPrefix(t.Format(time.DateTime), "2026-"), ":00")
	if t.Location() == time.UTC {
		return strings.TrimSuffix(text, " 00:00")
	}
	return text + t.Format(" MST")
}

func vectors(t testing.TB, visit func(after time.Time, expression, want string)) {
	text, err := os.ReadFile("testdata/firings.txt")
	if err != nil {
		t.Fatal(err)
	}
	var after time.Time
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == "after" {
			if after, err = time.Parse(time.RFC3339, words[1]); err != nil {
				t.Fatal(err)
			}
			after = after.In(zone(t, words[2]))
		} else if expression, want, found := strings.Cut(strings.TrimSpace(line), " | "); found && line[0] != '#' {
			visit(after, expression, want)
		}
	}
}

func TestFirings(t *testing.T) {
	vectors(t, func(at time.Time, expression, want string) {
		e, err := Parse(expression)
		if message, wrong := strings.CutPrefix(want, "error: "); wrong || err != nil {
			if !wrong || err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("%s: got error %v, want %s", expression, err, want)
			}
			return
		}
		var got []string
		for range strings.Split(want, ", ") {
			at = e.Next(at)
			got = append(got, brief(at))
		}
		if got := strings.Join(got, ", "); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	})
}

func TestDailyTimeFiresOnceOnEveryDay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago"} {
		for range 20 {
			clock := time.Date(2026, 1, 1, random.IntN(4), random.IntN(60), 0, 0, zone(t, name))
			e, err := Parse(clock.Format("04 15 * * *"))
			if err != nil {
				t.Fatal(err)
			}
			for at := clock; at.Year() == 2026; {
				next := e.Next(at)
				if next.YearDay() != at.YearDay()%365+1 {
					t.Fatalf("%s: after %v comes %v", clock.Format("15:04"), at, next)
				}
				at = next
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	vectors(f, func(after time.Time, expression, _ string) { f.Add(expression, uint32(after.Unix())) })
	newYork := zone(f, "America/New_York")
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		e, err := Parse(text)
		if err != nil {
			return
		}
		after := time.Unix(int64(seconds), 0).In(newYork)
		next := e.Next(after)
		if !next.IsZero() && (!next.After(after) || !e.Next(next.Add(-time.Second)).Equal(next)) {
			t.Errorf("%q: after %v comes %v, but after the second before that comes %v", text, after, next, e.Next(next.Add(-time.Second)))
		}
	})
}
