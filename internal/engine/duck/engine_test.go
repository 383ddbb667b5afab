package duck

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	bindings "github.com/duckdb/duckdb-go-bindings"

	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/ducksql"
	"github.com/windrow-project/windrow/internal/sql/value"
)

func newEngine(t *testing.T, options Options) *Engine {
	e := New(options)
	t.Cleanup(e.Close)
	return e
}

func one(t *testing.T, e *Engine, q Query) any {
	t.Helper()
	rows, err := e.All(t.Context(), q)
	if err != nil {
		t.Fatalf("%s: %v", q.SQL, err)
	}
	return rows[0][0]
}

func TestValues(t *testing.T) {
	e := newEngine(t, Options{})
	for sql, want := range map[string]any{
		"NULL":                                   nil,
		"NULL::INT":                              nil,
		"true":                                   true,
		"-3::TINYINT":                            int64(-3),
		"1.5::FLOAT":                             float32(1.5),
		"-0.050::DECIMAL(9,3)":                   value.Decimal("-0.05"),
		"100::DECIMAL(38,18)":                    value.Decimal("100"),
		"-12345678901234567890.5::DECIMAL(38,2)": value.Decimal("-12345678901234567890.5"),
		"'twelve bytes'":                         "twelve bytes",
		"'thirteen byte'":                        "thirteen byte",
		"''::BLOB":                               []byte{},
		"DATE '1969-12-31'":                      time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC),
		"TIMESTAMP_NS '2024-03-01 01:02:03.000000004'": time.Date(2024, 3, 1, 1, 2, 3, 4, time.UTC),
		"INTERVAL 14 MONTH":                            value.Interval{Months: 14},
		"[[1], NULL, [NULL]]":                          []any{[]any{int64(1)}, nil, []any{nil}},
		"MAP {'a': {'x': 1, 'y': NULL}}":               value.Map{{Key: "a", Value: value.Struct{int64(1), nil}}},
	} {
		if got := one(t, e, Query{SQL: "SELECT " + sql}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s = %#v, want %#v", sql, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	e := newEngine(t, Options{})
	for sql, want := range map[string]diag.Code{
		"error('ODPS-0123031:Partition exception - no value')": diag.Partition,
		"9223372036854775807 + secret":                         diag.Overflow,
		"('x' || secret)::INT":                                 diag.IllegalCast,
		"(secret * 300)::TINYINT":                              diag.Overflow,
		"regexp_matches('a', '(' || secret)":                   diag.Regexp,
		"(SELECT * FROM range(2))":                             diag.InvalidArguments,
		"no_such_function(secret)":                             diag.Internal,
	} {
		_, err := e.All(t.Context(), Query{SQL: "SELECT " + sql + " FROM range(1, 3) t(secret)"})
		failure, ok := errors.AsType[*diag.Error](err)
		if !ok || failure.Code != want || strings.Contains(err.Error(), "secret") || IsDataError(err) == (want == diag.Internal) {
			t.Errorf("%s: got %v, want %v", sql, err, want)
		}
	}
}

func TestRowsStream(t *testing.T) {
	e := newEngine(t, Options{})
	rows, err := e.Query(t.Context(), Query{SQL: "SELECT if(i < 3000000, i, error('late')) FROM range(1000000000000) t(i)"})
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	var n int64
	for ; rows.Next(); n++ {
		if rows.Values()[0] != n {
			t.Fatalf("row %d is %v", n, rows.Values())
		}
	}
	if n == 0 || !IsDataError(rows.Err()) {
		t.Errorf("got %d rows and then %v, want some rows and then the error", n, rows.Err())
	}
}

func TestProgressAndCancellation(t *testing.T) {
	e := newEngine(t, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := e.Exec(ctx, Query{SQL: "SELECT max(hash(i)) FROM range(100000000000) t(i)", Progress: func(done float64) {
		if done > 0 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	one(t, e, Query{SQL: "SELECT 1"})
}

func TestConfinement(t *testing.T) {
	home, outside := t.TempDir(), t.TempDir()
	file := filepath.Join(outside, "it's.txt")
	if err := os.WriteFile(file, []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}
	e := newEngine(t, Options{Reach: []string{home}})
	read := "SELECT content FROM read_text(" + ducksql.Quote(file) + ")"
	for _, step := range []struct {
		query   Query
		allowed bool
	}{
		{Query{Project: "a", SQL: "COPY (SELECT 1) TO " + ducksql.Quote(home+"/x.parquet")}, true},
		{Query{Project: "a", SQL: read}, false},
		{Query{Project: "a", SQL: read, Reach: []string{outside}}, true},
		{Query{Project: "b", SQL: read}, false},
		{Query{Project: "b", SQL: read, Reach: []string{file}}, true},
		{Query{Project: "b", SQL: "COPY (SELECT 1) TO " + ducksql.Quote(outside+"/x.parquet")}, false},
	} {
		if _, err := e.Exec(t.Context(), step.query); (err == nil) != step.allowed {
			t.Errorf("%+v: got %v", step, err)
		}
	}
}

func TestProjectsShareMemory(t *testing.T) {
	for _, limit := range []int64{0, 1 << 30} {
		e := newEngine(t, Options{MemoryLimit: limit})
		ask := Query{Project: "a", SQL: "SELECT parse_formatted_bytes(current_setting('memory_limit'))::DOUBLE"}
		alone := one(t, e, ask).(float64)
		other, err := e.Query(t.Context(), Query{Project: "b", SQL: "SELECT 1"})
		if err != nil {
			t.Fatal(err)
		}
		shared := one(t, e, ask).(float64)
		other.Close()
		if again := one(t, e, ask).(float64); shared > alone*0.55 || again < alone*0.95 {
			t.Errorf("limit %d: %v alone, %v shared, then %v", limit, alone, shared, again)
		}
	}
}

func TestSpill(t *testing.T) {
	sort := Query{SQL: "SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY hash(i)) n FROM range(6000000) t(i))"}
	if _, err := newEngine(t, Options{MemoryLimit: 48 << 20}).Exec(t.Context(), sort); err == nil || !strings.Contains(err.Error(), "out of memory") {
		t.Errorf("with nowhere to spill: got %v", err)
	}
	if got := one(t, newEngine(t, Options{MemoryLimit: 48 << 20, SpillDir: func() (string, error) { return t.TempDir(), nil }}), sort); got != int64(6000000) {
		t.Errorf("got %v", got)
	}
}

func TestFunctionsAreRegisteredOnUse(t *testing.T) {
	var asked []string
	e := newEngine(t, Options{Register: func(conn bindings.Connection, name string) error {
		asked = append(asked, name)
		_, err := execute(conn, "CREATE MACRO "+name+"(x) AS x + 1")
		return err
	}})
	for range 2 {
		one(t, e, Query{SQL: "SELECT windrow_next(windrow_next(1)), 'windrow_home'"})
	}
	if !reflect.DeepEqual(asked, []string{"windrow_next"}) {
		t.Errorf("registered %v", asked)
	}
}

func TestMachineTimeZoneIsIgnored(t *testing.T) {
	t.Setenv("TZ", "America/New_York")
	got := one(t, newEngine(t, Options{}), Query{SQL: "SELECT CAST(TIMESTAMPTZ '2024-03-01 00:00:00+00' AS TIMESTAMP)"})
	if want := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
