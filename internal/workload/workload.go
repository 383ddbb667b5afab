// Package workload is the reference event table and its nightly jobs, which the demo and the benchmark run.
package workload

import (
	"embed"
	"strconv"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/sql/ducksql"
)

// RowsPerDay is the reference size: 112 MB of Parquet.
const RowsPerDay = 5_000_000

// Declare creates the table events over the folder ${location}, which holds ds=yyyymmdd folders.
//
//go:embed events.sql
var Declare string

//go:embed day.duckdb.sql
var day string

//go:embed jobs
var jobs embed.FS

// Job returns a job's script. Its parameters are bizdate and days, and it writes the table of its own name.
func Job(name string) (string, error) {
	text, err := jobs.ReadFile("jobs/" + name + ".sql")
	return string(text), err
}

// Date is the partition value of a day, counting from 0.
func Date(number int) string {
	return time.Date(2025, 1, 1+number, 0, 0, 0, 0, time.UTC).Format("20060102")
}

// Generate returns the statement, in DuckDB's dialect, that writes a day's events to a file.
func Generate(number, rows int, path string) string {
	query := strings.NewReplacer("{day}", strconv.Itoa(number), "{rows}", strconv.Itoa(rows)).Replace(day)
	return "COPY (" + query + ") TO " + ducksql.Quote(path) + " (FORMAT parquet)"
}
