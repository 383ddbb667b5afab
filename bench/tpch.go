package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"os/exec"
	"regexp"
	"strings"

	"github.com/windrow-project/windrow/internal/tpc"
)

// tpch times each query as a whole process, on the same Parquet files. Windrow reads them as
// external tables, and DuckDB through views of just the tables that the query names.
func tpch(b *bench) error {
	ctx := context.Background()
	dir, err := b.input(fmt.Sprintf("tpch-%v", b.scale), func(path string) error { return tpc.H.Generate(ctx, path, b.scale) })
	if err != nil {
		return err
	}
	tables, err := tpc.Tables(ctx, dir)
	if err != nil {
		return err
	}
	queries, err := tpc.H.Queries(ctx)
	if err != nil {
		return err
	}
	windrow := func(sql string) *exec.Cmd { return b.command("tpch", "sql", "--format", "csv", "-e", sql) }
	for _, t := range tables {
		if _, err := measure(windrow(t.Windrow)); err != nil {
			return err
		}
	}
	table("Query", "DuckDB CPU", "Windrow CPU", "Windrow / DuckDB", "DuckDB peak", "Windrow peak")
	var logSum, count float64
	for _, q := range queries {
		name := fmt.Sprintf("Q%d", q.Number)
		if !b.wanted.MatchString(name) {
			continue
		}
		views := ""
		for _, t := range tables {
			if regexp.MustCompile(`\b` + t.Name + `\b`).MatchString(q.DuckDB) {
				views += t.DuckDB
			}
		}
		ours, theirs, err := raceQuery(func() (*exec.Cmd, *exec.Cmd) { return windrow(q.Windrow), b.duckDB(views + q.DuckDB) })
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		row(name, millis(theirs.cpu), millis(ours.cpu), ratio(ours.cpu, theirs.cpu), megabytes(theirs.peak), megabytes(ours.peak))
		logSum, count = logSum+math.Log(ours.cpu.Seconds()/theirs.cpu.Seconds()), count+1
	}
	row("Geometric mean", "", "", fmt.Sprintf("%.2fx", math.Exp(logSum/count)), "", "")
	return nil
}

// raceQuery runs the two sides in turn, checks that they agree, and returns the cheapest run of each.
func raceQuery(commands func() (windrow, peer *exec.Cmd)) (ours, theirs usage, err error) {
	const rounds = 3
	for range rounds {
		windrow, peer := commands()
		got, err := cheapestRows(windrow, ',', &ours)
		if err != nil {
			return ours, theirs, err
		}
		want, err := cheapestRows(peer, '\t', &theirs)
		if err != nil {
			return ours, theirs, err
		}
		if err := tpc.Compare(got[1:], want); err != nil {
			return ours, theirs, err
		}
	}
	return ours, theirs, nil
}

// cheapestRows runs a command for its rows, and keeps its usage if that is the least so far.
func cheapestRows(cmd *exec.Cmd, separator rune, least *usage) ([][]string, error) {
	var stdout strings.Builder
	cmd.Stdout = &stdout
	used, err := measure(cmd)
	if err != nil {
		return nil, err
	}
	if least.cpu == 0 || used.cpu < least.cpu {
		*least = used
	}
	const midnight = " 00:00:00 +0000 UTC" // which the peer adds to a date
	reader := csv.NewReader(strings.NewReader(strings.ReplaceAll(stdout.String(), midnight, "")))
	reader.Comma = separator
	return reader.ReadAll()
}
