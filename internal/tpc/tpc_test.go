package tpc

import (
	"database/sql"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/windrow-project/windrow"
	"github.com/windrow-project/windrow/internal/sql/types"
	"github.com/windrow-project/windrow/internal/sql/value"
)

// checkoutVariable names a clone of github.com/duckdb/duckdb. With it set, both suites run at
// scale 1, which takes minutes, and TPC-DS is compared with the answers published there. They
// cannot be had from the extension, whose tpcds_answers() fails for want of those at scale 10.
const checkoutVariable = "WINDROW_TEST_DUCKDB_SOURCE"

func scale() float64 {
	if os.Getenv(checkoutVariable) != "" {
		return 1
	}
	return 0.01
}

func TestTPCH(t *testing.T) {
	run(t, H, 22, func(t *testing.T, peer *sql.DB, q Query) [][]string {
		var answer string
		must(t, peer.QueryRow("SELECT answer FROM tpch_answers() WHERE query_nr = ? AND scale_factor = ?", q.Number, scale()).Scan(&answer))
		return published(answer)
	})
}

// TestTPCDS by default compares with what DuckDB makes of the original queries on the same files.
func TestTPCDS(t *testing.T) {
	run(t, DS, 99, func(t *testing.T, peer *sql.DB, q Query) [][]string {
		checkout := os.Getenv(checkoutVariable)
		if checkout == "" {
			return computed(t, peer, q.DuckDB)
		}
		answer, err := os.ReadFile(filepath.Join(checkout, "extension/tpcds/dsdgen/answers/sf1", fmt.Sprintf("%02d.csv", q.Number)))
		must(t, err)
		return published(string(answer))
	})
}

func run(t *testing.T, suite Suite, count int, answer func(*testing.T, *sql.DB, Query) [][]string) {
	queries, err := suite.Queries(t.Context())
	must(t, err)
	if len(queries) != count {
		t.Fatalf("got %d queries, want %d", len(queries), count)
	}
	data, err := suite.Generate(t.Context(), t.TempDir(), scale())
	must(t, err)
	peer, err := sql.Open("duckdb", "")
	must(t, err)
	defer peer.Close()
	_, err = peer.Exec(data.DuckDB)
	must(t, err)
	client, err := windrow.Open(t.Context(), windrow.Options{Home: t.TempDir()})
	must(t, err)
	defer client.Close()
	submit(t, client, data.Windrow)
	for _, q := range queries {
		t.Run(fmt.Sprintf("%02d", q.Number), func(t *testing.T) {
			got, want := submit(t, client, q.Windrow), answer(t, peer, q)
			if len(got) != len(want) {
				t.Fatalf("got %d rows, want %d", len(got), len(want))
			}
			for i := range got {
				if !slices.EqualFunc(got[i], want[i], cell.matches) {
					t.Fatalf("row %d:\n got %v\nwant %v", i+1, got[i], want[i])
				}
			}
		})
	}
}

// A cell is one value of Windrow's result.
type cell struct {
	text string // empty for NULL, as in the published answers
	of   types.Type
}

func (c cell) String() string { return c.text }

// matches allows for the one thing in which the dialects' numbers differ: a quotient or a mean of
// decimals is here a DECIMAL, rounded to six places or more, and in DuckDB a DOUBLE.
func (c cell) matches(want string) bool {
	if want == "NULL" {
		want = ""
	}
	x, notGot := strconv.ParseFloat(c.text, 64)
	y, notWanted := strconv.ParseFloat(want, 64)
	if !c.of.IsNumeric() || notGot != nil || notWanted != nil {
		return c.text == want
	}
	tolerance := 1e-12 * math.Abs(y)
	if c.of.Scale >= 6 {
		tolerance += 1e-6
	}
	return math.Abs(x-y) <= tolerance
}

func submit(t *testing.T, client windrow.Client, script string) (table [][]cell) {
	t.Helper()
	instance, err := client.Submit(t.Context(), windrow.Request{SQL: &windrow.SQLJob{Text: script}})
	must(t, err)
	for rows, err := range instance.Results(t.Context()) {
		must(t, err)
		for rows.Next() {
			var row []cell
			for i, v := range rows.Values() {
				of := rows.Columns[i].Type
				row = append(row, cell{string(value.AppendText(nil, v, of)), of})
			}
			table = append(table, row)
		}
		must(t, rows.Err())
	}
	_, err = instance.Wait(t.Context())
	must(t, err)
	return table
}

// published reads an answer: a header, and then rows with bars between their values.
func published(answer string) (table [][]string) {
	for line := range strings.Lines(answer) {
		table = append(table, strings.Split(strings.TrimSuffix(line, "\n"), "|"))
	}
	return table[1:]
}

func computed(t *testing.T, peer *sql.DB, query string) (table [][]string) {
	rows, err := pairs(t.Context(), peer, "SELECT '', concat_ws('|', *COLUMNS(*)) FROM (SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), '') FROM ("+strings.TrimRight(query, "; \n")+"\n))")
	must(t, err)
	for _, row := range rows {
		table = append(table, strings.Split(row.value, "|"))
	}
	return table
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
