package sqltest

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/windrow-project/windrow"
)

// A series is a table t, partitioned by ds, hh and perhaps mi, with a query over its window w.
type series struct {
	setup, query string
	files        map[string]string // public data to load first, by table
	turn         time.Time         // the end of a month, around which windows move
	byMinute     bool
}

// loadPublic loads one of the public data sets into a table, or skips the test.
func (h *home) loadPublic(t *testing.T, table, file string) {
	data := os.Getenv("WINDROW_TEST_DATA")
	if data == "" {
		t.Skip("set WINDROW_TEST_DATA to the folder of the public data sets")
	}
	load := windrow.LoadJob{Target: table, Files: []string{filepath.Join(data, file)}, Create: true, IgnoreUnknown: true}
	instance, err := h.client.Submit(t.Context(), windrow.Request{Load: &load})
	must(t, err)
	_, err = instance.Wait(t.Context())
	must(t, err)
}

var newYear = time.Date(2014, 1, 1, 0, 0, 0, 0, time.UTC)

var allSeries = map[string]series{
	// The readings end with 2013, so its first days stand in for those of 2014.
	"weather": {turn: newYear, files: map[string]string{"source": "nyc_weather_2013.csv"},
		setup: `
			CREATE TABLE t (origin STRING, temp DECIMAL(5,2), wind_dir BIGINT, precip DECIMAL(5,2)) PARTITIONED BY (ds STRING, hh STRING);
			INSERT INTO t PARTITION (ds, hh) SELECT origin, temp, wind_dir, precip, IF(ds < '20130104', REPLACE(ds, '2013', '2014'), ds), hh
			FROM source WHERE ds < '20130104' OR ds >= '20131220' OR ds LIKE '2013__15' AND hh = '12'`,
		query: "SELECT origin, AVG(temp), MAX(temp), SUM(precip), COUNT(DISTINCT wind_dir), MEDIAN(temp) FROM w GROUP BY origin"},
	"flights": {turn: time.Date(2001, 2, 1, 0, 0, 0, 0, time.UTC), files: map[string]string{"source": "flights_2001q1.csv", "airports": "airports.csv"},
		setup: `
			CREATE TABLE t (origin STRING, destination STRING, delay BIGINT) PARTITIONED BY (ds STRING, hh STRING);
			INSERT INTO t PARTITION (ds, hh) SELECT origin, destination, delay, ds, hh FROM source WHERE ds BETWEEN '20010120' AND '20010203'`,
		query: "SELECT state, COUNT(*), AVG(delay), COUNT(DISTINCT destination) FROM w JOIN airports ON origin = iata GROUP BY state"},
	"minutes": {turn: newYear, byMinute: true,
		setup: `CREATE TABLE t (v BIGINT) PARTITIONED BY (ds STRING, hh STRING, mi STRING);
			INSERT INTO t PARTITION (ds, hh, mi) SELECT n % 7, TO_CHAR(at, 'yyyymmdd'), TO_CHAR(at, 'hh'), TO_CHAR(at, 'mi') FROM (
				SELECT n, DATEADD(DATETIME '2014-01-01 00:00:00', IF(ABS(n) < 20, n, n * 300), 'mi') AS at
				FROM (SELECT EXPLODE(SEQUENCE(-60, 25)) AS n) numbers UNION ALL SELECT 1, DATETIME '2013-12-31 12:00:00') moments`,
		query: "SELECT COUNT(*), SUM(v), COUNT(DISTINCT v) FROM w"},
}

func TestPatterns(t *testing.T) {
	const day = 24 * time.Hour
	patterns := []struct {
		name  string
		step  time.Duration
		start func(end time.Time, step time.Duration) time.Time
	}{
		{"PASS_BY_HOUR:1", time.Hour, func(end time.Time, step time.Duration) time.Time { return end.Add(-11 * step) }},
		{"PASS_BY_HOUR_AND_DAY", time.Hour, func(end time.Time, _ time.Duration) time.Time { return end.Truncate(day).Add(-2 * day) }},
		{"PASS_BY_DAY", day, func(end time.Time, _ time.Duration) time.Time { return end.Add(-6 * day) }},
		{"INCREASING", day, func(time.Time, time.Duration) time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) }},
		{"INCREASING_IN_A_MONTH", day, func(end time.Time, _ time.Duration) time.Time { return end.AddDate(0, 0, 1-end.Day()) }},
		{"INCREASING_IN_A_YEAR", day, func(end time.Time, _ time.Duration) time.Time { return end.AddDate(0, 0, 1-end.YearDay()) }},
	}
	for name, s := range allSeries {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			for table, file := range s.files {
				h.loadPublic(t, table, file)
			}
			must(t, h.run(t, windrow.SQLJob{Text: s.setup}).err)
			for _, pattern := range patterns {
				must(t, h.client.DropCache(t.Context()))
				slide, step := s.slider(t, h, pattern.name), pattern.step
				if s.byMinute && step == time.Hour {
					step = time.Minute
				}
				for i := -3; i < 2; i++ {
					end := s.turn.Add(time.Duration(i) * step)
					slide(pattern.start(end, step), end, step)
				}
			}
		})
	}
}

func TestWeekOfFlightsOverAQuarter(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	must(t, h.run(t, windrow.SQLJob{Text: `
		CREATE TABLE flights (origin STRING, delay BIGINT, distance BIGINT) PARTITIONED BY (ds STRING);
		CREATE TABLE week_delays (origin STRING, flights BIGINT, delay BIGINT, distance DOUBLE) PARTITIONED BY (ds STRING);
		CREATE TABLE recomputed LIKE week_delays`}).err)
	h.loadPublic(t, "flights", "flights_2001q1.csv")
	const nightly = `set odps.progressive.enable=${enable};
		set odps.progressive.range.query.input.partition.pattern=PASS_BY_DAY;
		INSERT OVERWRITE TABLE ${target} PARTITION (ds='${bizdate}')
		SELECT origin, COUNT(*), SUM(delay), AVG(distance) FROM flights
		WHERE ds >= TO_CHAR(DATEADD(TO_DATE('${bizdate}','yyyymmdd'),-6,'dd'),'yyyymmdd') AND ds <= '${bizdate}'
		GROUP BY origin`
	for day := range 90 {
		date := time.Date(2001, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(dayLayout)
		must(t, h.run(t, windrow.SQLJob{Text: nightly, Parameters: map[string]string{"bizdate": date, "enable": "false", "target": "recomputed"}}).err)
		o := h.run(t, windrow.SQLJob{Text: nightly, Parameters: map[string]string{"bizdate": date, "enable": "true", "target": "week_delays"}})
		if must(t, o.err); counters(o) != fmt.Sprintf("computed=1 reused=%d", min(day, 6)) {
			t.Fatalf("%s: %s", date, counters(o))
		}
	}
	all := func(table string) [][]any {
		return h.run(t, windrow.SQLJob{Text: "SELECT * FROM " + table + " ORDER BY ds, origin"}).results[0].rows
	}
	if !reflect.DeepEqual(all("week_delays"), all("recomputed")) {
		t.Error("the rows differ from a recompute's")
	}
	h.expect(t, "SELECT SUM(flights) FROM week_delays WHERE ds = '20010107'", "1575", "computed=0 reused=0")
}

// slider returns a function that runs the query on a window, and checks that it equals a recompute
// and computes exactly the partitions that no earlier window held.
func (s series) slider(t *testing.T, h *home, pattern string) func(start, end time.Time, step time.Duration) {
	seen := map[string]bool{}
	return func(start, end time.Time, step time.Duration) {
		moment, layout := "ds", "20060102"
		switch step {
		case time.Hour:
			moment, layout = "CONCAT(ds, hh)", "2006010215"
		case time.Minute:
			moment, layout = "CONCAT(ds, hh, mi)", "200601021504"
		}
		window := fmt.Sprintf("WITH w AS (SELECT * FROM t WHERE %s BETWEEN '%s' AND '%s') ", moment, start.Format(layout), end.Format(layout))
		levels := "ds, hh"
		if s.byMinute {
			levels += ", mi"
		}
		var fresh, old int
		for _, partition := range strings.Fields(lastShown(h.run(t, windrow.SQLJob{Text: window + "SELECT DISTINCT CONCAT(" + levels + ") AS p FROM w"}), false))[2:] {
			if seen[partition] {
				old++
			} else {
				fresh, seen[partition] = fresh+1, true
			}
		}
		job := windrow.SQLJob{Text: window + s.query, Settings: map[string]string{
			"odps.progressive.range.query.input.partition.pattern": pattern, "windrow.progressive.require.reuse": "true"}}
		plain, reused := h.run(t, job), h.run(t, withProgressive(job))
		must(t, plain.err)
		if got, want := lastShown(reused, false), lastShown(plain, false); got != want {
			t.Fatalf("%s: %s\n--- recomputed\n%s--- reused\n%s%v", pattern, job.Text, want, got, reused.err)
		}
		if got, want := counters(reused), fmt.Sprintf("computed=%d reused=%d", fresh, old); got != want {
			t.Errorf("%s: %s\ngot %s, want %s", pattern, job.Text, got, want)
		}
	}
}
