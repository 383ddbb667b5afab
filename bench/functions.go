package main

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/windrow-project/windrow/internal/engine/duck"
	"github.com/windrow-project/windrow/internal/engine/kernels"
	"github.com/windrow-project/windrow/internal/sql/bind"
	"github.com/windrow-project/windrow/internal/sql/ducksql"
	"github.com/windrow-project/windrow/internal/sql/emit"
	"github.com/windrow-project/windrow/internal/sql/functions"
	"github.com/windrow-project/windrow/internal/sql/optimize"
	"github.com/windrow-project/windrow/internal/sql/parser"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/settings"
)

//go:embed functions.txt
var functionCalls string

// The columns that the calls read, each with its type and its value in row r.
var functionColumns = []struct{ name, sqlType, value string }{
	{"i", "BIGINT", "r"},
	{"j", "BIGINT", "(hash(r) % 100000)::BIGINT"},
	{"g", "BIGINT", "(hash(r + 1) % 1000)::BIGINT"},
	{"x", "DOUBLE", "hash(r + 2) % 999983 / 1000"},
	{"m", "DECIMAL(15,2)", "((hash(r + 3) % 50000)::BIGINT * 0.01)::DECIMAL(15, 2)"},
	{"t", "DATETIME", "make_timestamp((1600000000 + hash(r + 4) % 100000000)::BIGINT * 1000000)"},
	{"ts", "STRING", "t::VARCHAR"},
	{"n", "STRING", "(hash(r + 5) % 10000000)::VARCHAR"},
	{"s", "STRING", "'/shop/p' || g || '?ref=' || j"},
	{"kv", "STRING", "'a=' || g || ',b=' || j || ',c=x'"},
	{"js", "STRING", "to_json({id: r, user: {name: 'u' || j, age: g}, tags: ['new', n]})::VARCHAR"},
	{"a", "ARRAY<BIGINT>", "[g % 10, j % 10, r % 10, g % 7]"},
	{"p", "MAP<STRING,BIGINT>", "map(['a', 'b'], [g, j])"},
}

// benchFunctions times each built-in function beside its nearest equivalent in DuckDB, slowest first.
// Both sides run in this process, read the same uncompressed Parquet file and hash their results.
// The results are not compared, since the two differ by design; the function table's tests check them.
func benchFunctions(b *bench) error {
	rows := b.scaled(10_000_000)
	s := functionSuite{engine: duck.New(duck.Options{Register: kernels.Register, Reach: []string{b.dir}})}
	defer s.engine.Close()
	var err error
	if s.file, err = b.input(fmt.Sprintf("functions-%d.parquet", rows), func(path string) error { return s.generate(path, rows) }); err != nil {
		return err
	}
	var timings []functionTiming
	for line := range strings.Lines(functionCalls) {
		if call, native, ok := strings.Cut(strings.TrimSpace(line), " | "); ok && b.wanted.MatchString(call) {
			timing, err := s.time(call, native)
			if err != nil {
				return fmt.Errorf("%s: %w", call, err)
			}
			timings = append(timings, timing)
		}
	}
	reportFunctions(timings, rows)
	return nil
}

type functionSuite struct {
	engine *duck.Engine
	file   string
}

type functionTiming struct {
	call            string
	windrow, duckDB time.Duration
}

func (t functionTiming) ratio() float64 { return float64(t.windrow) / float64(t.duckDB) }

func (s functionSuite) generate(path string, rows int) error {
	var values, renamed []string
	for i, c := range functionColumns {
		values, renamed = append(values, c.value+" AS "+c.name), append(renamed, fmt.Sprint("c", i))
	}
	_, err := s.engine.Exec(context.Background(), duck.Query{SQL: fmt.Sprintf(
		"COPY (FROM (SELECT %s FROM range(%d) v(r)) v(%s)) TO %s (FORMAT parquet, COMPRESSION uncompressed)",
		strings.Join(values, ", "), rows, strings.Join(renamed, ", "), ducksql.Quote(path))})
	return err
}

// time takes the lesser CPU time of two runs of each side.
func (s functionSuite) time(call, native string) (functionTiming, error) {
	timing := functionTiming{call: call, windrow: math.MaxInt64, duckDB: math.MaxInt64}
	var names []string
	for _, c := range functionColumns {
		names = append(names, c.name)
	}
	clauses := " v(" + strings.Join(names, ", ") + ")"
	name, _, _ := strings.Cut(call, "(")
	if f, ok := functions.Lookup(name); ok && f.Kind == functions.Aggregate {
		clauses += " GROUP BY g"
	} else if ok && f.Kind == functions.Window {
		clauses += " WINDOW w AS (PARTITION BY g ORDER BY i)"
	}
	compiled, err := s.compile(call, clauses)
	if err != nil {
		return timing, err
	}
	sides := map[*time.Duration]string{&timing.windrow: compiled, &timing.duckDB: "SELECT " + native + " FROM " + ducksql.Quote(s.file) + clauses}
	for range 2 {
		for least, sql := range sides {
			before := ownCPU()
			if _, err := s.engine.All(context.Background(), duck.Query{SQL: "SELECT bit_xor(hash(*COLUMNS(*))) FROM (" + sql + ")"}); err != nil {
				return timing, err
			}
			*least = min(*least, ownCPU()-before)
		}
	}
	return timing, nil
}

// compile binds a call against a row of NULLs, and then puts the file in that row's place.
func (s functionSuite) compile(call, clauses string) (string, error) {
	var nulls []string
	for _, c := range functionColumns {
		nulls = append(nulls, "CAST(NULL AS "+c.sqlType+")")
	}
	query, err := parser.Query("SELECT " + call + " FROM VALUES (" + strings.Join(nulls, ", ") + ")" + clauses)
	if err != nil {
		return "", err
	}
	flags, ids := settings.Default(time.UTC), &plan.IDs{}
	node, err := bind.New(nil, flags, "", time.Now(), ids).Query(query)
	if err != nil {
		return "", err
	}
	var fromFile func(plan.Node) plan.Node
	fromFile = func(n plan.Node) plan.Node {
		if row, ok := n.(*plan.Values); ok {
			return &plan.Files{Paths: []string{s.file}, Columns: row.Columns}
		}
		return plan.MapInputs(n, fromFile)
	}
	return emit.Query(optimize.Rewrite(fromFile(node), ids), &flags), nil
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func reportFunctions(timings []functionTiming, rows int) {
	slices.SortStableFunc(timings, func(a, b functionTiming) int { return cmp.Compare(b.ratio(), a.ratio()) })
	table("Call", "Windrow's CPU a row", "DuckDB's CPU a row", "Windrow's over DuckDB's")
	perRow := func(d time.Duration) string { return fmt.Sprintf("%.1f ns", float64(d)/float64(rows)) }
	logs, slow := 0.0, 0
	for _, t := range timings {
		row("`"+t.call+"`", perRow(t.windrow), perRow(t.duckDB), ratio(t.windrow, t.duckDB))
		if logs += math.Log(t.ratio()); t.ratio() > 2 {
			slow++
		}
	}
	fmt.Printf("\n%d calls on %d rows, in UTC: the geometric mean is %.2fx, and %d are above 2x.\n",
		len(timings), rows, math.Exp(logs/float64(len(timings))), slow)
}
