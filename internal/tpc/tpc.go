// Package tpc makes the data and the queries of TPC-H and TPC-DS, for tests and benchmarks. Both
// come from DuckDB's extensions when they are needed, so the repository holds none of their text.
package tpc

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2" // the driver

	"github.com/windrow-project/windrow/internal/sql/ducksql"
)

// A Suite is one of the two benchmarks.
type Suite struct {
	Name      string // of its DuckDB extension
	generator string
}

// The suites.
var (
	H  = Suite{"tpch", "dbgen"}
	DS = Suite{"tpcds", "dsdgen"}
)

// A Query is one of a suite's queries, in both dialects.
type Query struct {
	Number          int
	DuckDB, Windrow string
}

// A Table is generated data, with the statements that declare its one Parquet file to each system.
type Table struct{ Name, DuckDB, Windrow string }

// Queries lists the suite's queries.
func (s Suite) Queries(ctx context.Context) (queries []Query, err error) {
	db, err := sql.Open("duckdb", "")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	texts, err := pairs(ctx, db, "SELECT query_nr, query FROM "+s.Name+"_queries() ORDER BY query_nr")
	if err != nil {
		return nil, err
	}
	for i, text := range texts {
		translated, err := translate(text.value)
		if err != nil {
			return nil, fmt.Errorf("%s query %s: %w", s.Name, text.key, err)
		}
		queries = append(queries, Query{Number: i + 1, DuckDB: text.value, Windrow: translated})
	}
	return queries, nil
}

// Generate writes the suite's tables at a scale factor, each as a folder of dir.
func (s Suite) Generate(ctx context.Context, dir string, scale float64) error {
	db, err := sql.Open("duckdb", "")
	if err != nil {
		return err
	}
	defer db.Close()
	tables, err := pairs(ctx, db, fmt.Sprintf("CALL %s(sf = %v); SELECT table_name, '' FROM duckdb_tables()", s.generator, scale))
	if err != nil {
		return err
	}
	for _, table := range tables {
		folder := filepath.Join(dir, table.key)
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		if _, err := db.ExecContext(ctx, "COPY "+table.key+" TO "+dataFile(folder)); err != nil {
			return err
		}
	}
	return nil
}

func dataFile(folder string) string { return ducksql.Quote(filepath.Join(folder, "data.parquet")) }

// Tables lists what Generate wrote to dir, an absolute path.
func Tables(ctx context.Context, dir string) (tables []Table, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("duckdb", "")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	typeNames := strings.NewReplacer("VARCHAR", "STRING", "INTEGER", "INT")
	for _, entry := range entries {
		name, folder := entry.Name(), filepath.Join(dir, entry.Name())
		columns, err := pairs(ctx, db, "SELECT column_name, column_type FROM (DESCRIBE FROM "+dataFile(folder)+")")
		if err != nil {
			return nil, err
		}
		var definitions []string
		for _, c := range columns {
			definitions = append(definitions, c.key+" "+typeNames.Replace(c.value))
		}
		tables = append(tables, Table{
			Name:    name,
			DuckDB:  fmt.Sprintf("CREATE VIEW %s AS FROM %s;\n", name, dataFile(folder)),
			Windrow: fmt.Sprintf("CREATE EXTERNAL TABLE %s (%s) STORED AS PARQUET LOCATION %q;\n", name, strings.Join(definitions, ", "), folder),
		})
	}
	return tables, nil
}

type pair struct{ key, value string }

func pairs(ctx context.Context, db *sql.DB, query string) (list []pair, err error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() && err == nil {
		var p pair
		err = rows.Scan(&p.key, &p.value)
		list = append(list, p)
	}
	return list, errors.Join(err, rows.Err())
}
