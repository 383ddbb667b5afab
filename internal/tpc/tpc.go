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

// Data is generated tables, as the scripts that declare the same Parquet files to each system.
type Data struct{ DuckDB, Windrow string }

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

// Generate writes the suite's tables at a scale factor, each as a folder of dir, an absolute path.
func (s Suite) Generate(ctx context.Context, dir string, scale float64) (data Data, err error) {
	scratch, err := os.MkdirTemp("", s.Name)
	if err != nil {
		return data, err
	}
	defer os.RemoveAll(scratch)
	db, err := sql.Open("duckdb", filepath.Join(scratch, "generated.db"))
	if err != nil {
		return data, err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, fmt.Sprintf("CALL %s(sf = %v)", s.generator, scale)); err != nil {
		return data, err
	}
	tables, err := pairs(ctx, db, `
		SELECT table_name, string_agg(column_name || ' ' || data_type.replace('VARCHAR', 'STRING').replace('INTEGER', 'INT'), ', ' ORDER BY ordinal_position)
		FROM information_schema.columns GROUP BY table_name ORDER BY table_name`)
	if err != nil {
		return data, err
	}
	for _, table := range tables {
		name, columns := table.key, table.value
		folder := filepath.Join(dir, name)
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return data, err
		}
		file := ducksql.Quote(filepath.Join(folder, "data.parquet"))
		if _, err := db.ExecContext(ctx, "COPY "+name+" TO "+file); err != nil {
			return data, err
		}
		data.DuckDB += fmt.Sprintf("CREATE VIEW %s AS FROM read_parquet(%s);\n", name, file)
		data.Windrow += fmt.Sprintf("CREATE EXTERNAL TABLE %s (%s) STORED AS PARQUET LOCATION %q;\n", name, columns, folder)
	}
	return data, nil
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
