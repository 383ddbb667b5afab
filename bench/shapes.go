package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ducksql"
	"github.com/windrow-project/windrow/internal/workload"
)

// shapes has a query for each way in which a plan is split. It reads the window as events, a fixed
// dimension as items, and the day's snapshot of it as snapshot. The peer's text is given if it differs.
var shapes = []struct{ name, query, peer string }{
	{"variance", "SELECT item_id, STDDEV_POP(qty), CORR(qty, CAST(amount AS DOUBLE)) FROM events GROUP BY item_id", ""},
	{"arg_max", "SELECT item_id, MAX_BY(qty, user_id * 10 + qty), BOOL_OR(qty = 5) FROM events GROUP BY item_id", ""},
	{"collect_set", "SELECT item_id, ARRAY_JOIN(SORT_ARRAY(COLLECT_SET(channel)), ',') FROM events GROUP BY item_id",
		"SELECT item_id, array_to_string(list_sort(list(DISTINCT channel)), ',') FROM events GROUP BY item_id"},
	{"approx_distinct", "SELECT channel, APPROX_DISTINCT(user_id) FROM events GROUP BY channel", "SELECT channel, approx_count_distinct(user_id) FROM events GROUP BY channel"},
	{"median", "SELECT channel, MEDIAN(item_id), PERCENTILE(qty, 0.9) FROM events GROUP BY channel",
		"SELECT channel, median(item_id), quantile_cont(qty, 0.9) FROM events GROUP BY channel"},
	{"distinct_1_7_30", "SELECT channel, COUNT(DISTINCT IF(ds = '{today}', user_id, NULL)), COUNT(DISTINCT IF(ds >= '{week}', user_id, NULL)), " +
		"COUNT(DISTINCT user_id), COUNT(DISTINCT item_id) FROM events GROUP BY channel", ""},
	{"distinct_strings", "SELECT COUNT(DISTINCT CONCAT('u', user_id)) FROM events", ""},
	{"distinct_sparse_ids", "SELECT COUNT(DISTINCT user_id * 1000000007) FROM events", ""},
	{"several_keys", "SELECT item_id, channel, qty > 3, COUNT(*), SUM(amount) FROM events GROUP BY 1, 2, 3", ""},
	{"selective_filter", "SELECT channel, COUNT(*), SUM(amount) FROM events WHERE uri LIKE '%/p499?%' GROUP BY channel", ""},
	{"select_distinct", "SELECT DISTINCT channel, item_id FROM events", ""},
	{"grouping_sets", "SELECT channel, qty, COUNT(*), SUM(amount) FROM events GROUP BY CUBE (channel, qty)", ""},
	{"rank_of_totals", "SELECT item_id, RANK() OVER (ORDER BY SUM(amount) DESC) FROM events GROUP BY item_id HAVING COUNT(*) > 10", ""},
	{"top_3_a_key", "SELECT item_id, ds AS day, user_id FROM (SELECT item_id, ds, user_id, " +
		"ROW_NUMBER() OVER (PARTITION BY item_id ORDER BY ds DESC, user_id) n FROM events) t WHERE n <= 3", ""},
	{"join_dimension", "SELECT category, COUNT(*), SUM(amount) FROM events e JOIN items i ON e.item_id = i.item_id GROUP BY category", ""},
	{"join_snapshot", "SELECT category, COUNT(*), SUM(qty * price) FROM events e LEFT JOIN snapshot i ON e.item_id = i.item_id GROUP BY category", ""},
	{"anti_join", "SELECT channel, COUNT(*) FROM events e WHERE NOT EXISTS (SELECT 1 FROM snapshot i WHERE i.item_id = e.item_id AND price > 50) GROUP BY channel", ""},
	{"join_day_to_day", "SELECT a.channel, COUNT(*) FROM events a JOIN events b ON a.ds = b.ds AND a.user_id = b.user_id WHERE b.item_id < 10 GROUP BY a.channel", ""},
	{"union_all", "SELECT k, SUM(v) FROM (SELECT item_id k, qty v FROM events UNION ALL SELECT -qty, user_id FROM events) t GROUP BY k", ""},
	{"lateral_view", "SELECT part, COUNT(*) FROM events LATERAL VIEW EXPLODE(SPLIT(SPLIT_PART(uri, '?', 1), '/')) t AS part GROUP BY part",
		"SELECT part, count(*) FROM (SELECT unnest(string_split(split_part(uri, '?', 1), '/')) part FROM events) GROUP BY part"},
	{"filtered_rows", "SELECT user_id, amount, ds AS day FROM events WHERE uri LIKE '%/p499?%'", ""},
}

const itemsQuery = "SELECT i AS item_id, 'c' || i % 50 AS category, (i * 7) % 100 AS price FROM range(20000) t(i)"

func shapeJob(name, query, peer string) nightlyJob {
	back := func(days string) string {
		return "TO_CHAR(DATEADD(TO_DATE('${bizdate}', 'yyyymmdd'), 1 - " + days + ", 'dd'), 'yyyymmdd')"
	}
	script := fmt.Sprintf(`DROP TABLE IF EXISTS %[1]s; CREATE TABLE %[1]s AS
		WITH events AS (SELECT * FROM default.events WHERE ds BETWEEN %s AND '${bizdate}'),
			snapshot AS (SELECT * FROM snapshots WHERE ds = MAX_PT('snapshots'))
		SELECT *, '${bizdate}' AS ds FROM (%s) result`,
		name, back("${days}"), strings.NewReplacer("{today}", "${bizdate}", "'{week}'", back("7")).Replace(query))
	return nightlyJob{name: name, script: script, peer: cmp.Or(peer, query)}
}

func shapeSuite(b *bench) error {
	const days = 30
	items, err := b.input("items.parquet", func(path string) error {
		_, err := measure(b.duckDB("COPY (" + itemsQuery + ") TO " + ducksql.Quote(path)))
		return err
	})
	if err != nil {
		return err
	}
	table("Shape", "DuckDB CPU", "Windrow CPU", "CPU ratio", "Peak memory, DuckDB's", "Kept")
	for _, shape := range shapes {
		if !b.wanted.MatchString(shape.name) {
			continue
		}
		job := shapeJob(shape.name, shape.query, shape.peer)
		job.peer = fmt.Sprintf("WITH items AS (FROM %s), snapshot AS (FROM %[1]s) %s", ducksql.Quote(items), job.peer)
		s, err := b.slide(job, days, 2, b.scaled(workload.RowsPerDay))
		if err == nil {
			err = s.addDimensions(items)
		}
		if err != nil {
			return err
		}
		_, ours, theirs, err := s.compare(1)
		if err != nil {
			return err
		}
		row(shape.name, millis(theirs.cpu), millis(ours.cpu), ratio(theirs.cpu, ours.cpu), megabytes(ours.peak)+", "+megabytes(theirs.peak), megabytes(s.keptBytes()))
	}
	return nil
}

// addDimensions loads the items once, and again as a snapshot with each day that lands.
func (s *slide) addDimensions(items string) error {
	const columns = "(item_id BIGINT, category STRING, price BIGINT)"
	s.onLanding = func() error {
		_, err := measure(s.command(s.home, "load", "snapshots", items, "--partition", "ds="+s.today()))
		return err
	}
	if _, err := measure(s.command(s.home, "sql", "-e", "CREATE TABLE items "+columns+"; CREATE TABLE snapshots "+columns+" PARTITIONED BY (ds STRING)")); err != nil {
		return err
	}
	_, err := measure(s.command(s.home, "load", "items", items))
	return err
}
