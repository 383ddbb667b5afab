// Command peer is DuckDB as its own users run it from Go: the standard driver, with its default
// settings. It runs the SQL on standard input and prints the last statement's rows.
package main

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"log"
	"os"

	_ "github.com/duckdb/duckdb-go/v2"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	script, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	db, err := sql.Open("duckdb", "")
	if err != nil {
		return err
	}
	rows, err := db.Query(string(script))
	if err != nil {
		return err
	}
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	out := bufio.NewWriter(os.Stdout)
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		separator := ""
		for _, value := range values {
			fmt.Fprint(out, separator, value)
			separator = "\t"
		}
		fmt.Fprintln(out)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return out.Flush()
}
