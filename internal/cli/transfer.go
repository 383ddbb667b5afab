package cli

import (
	"github.com/spf13/cobra"

	"github.com/windrow-project/windrow"
)

func (a *app) loadCommand() *cobra.Command {
	load := &windrow.LoadJob{Stdin: a.stdin}
	request := windrow.Request{Load: load}
	cmd := &cobra.Command{
		Use:   "load TABLE FILE... [--partition ds=20250101[,hh=01]] [--overwrite | --append]",
		Short: "Load CSV, TSV, JSON Lines, Parquet or xlsx files into a table",
		Long: `Load CSV, TSV, JSON Lines, Parquet or xlsx files, gzipped or not, into a table.

FILE is a file, a pattern, a folder, a tree of ds=... folders, or - for standard input.
Columns are matched by their headings. Partition values come from the file's own
columns or folders, unless --partition gives them. Every row is loaded, or none.

Rows are appended. Those that a partition already holds from an earlier load are
refused without --overwrite or --append, so that a retry cannot double a day.`,
		Example: `  windrow load flights flights.csv
  windrow load sales 'drop/*.csv.gz' --partition ds=20250101 --overwrite
  windrow load stores stores.xlsx --create
  cat part-* | windrow load events - --partition ds=20250101`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			load.Target, load.Files = args[0], args[1:]
			_, err := a.runJob(cmd.Context(), request, nil)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&load.Into, "partition", "", "put every row in the partition `COLUMN=VALUE[,...]`; with --create, a bare COLUMN partitions by the file's own")
	flags.BoolVar(&load.Overwrite, "overwrite", false, "replace the partitions that the files touch")
	flags.BoolVar(&load.Append, "append", false, "append even rows that were loaded before")
	flags.BoolVar(&load.Create, "create", false, "make the table from the files, if it does not exist")
	flags.BoolVar(&load.IgnoreUnknown, "ignore-unknown", false, "leave out columns that the table lacks")
	flags.BoolVar(&load.AllowMissing, "allow-missing", false, "fill columns that a file lacks with their default, or NULL")
	flags.BoolVar(&load.NoQuotes, "no-quotes", false, "take quotes as ordinary characters")
	flags.StringVar(&load.Encoding, "encoding", "", "the `NAME` of the text's encoding, such as gbk (default utf-8)")
	flags.StringVar(&load.Sheet, "sheet", "", "the `NAME` of a workbook's sheet")
	flags.StringVar(&load.Decimal, "decimal", "", "the decimal `MARK`: with . 1,234 is 1234, and with , it is 1.234")
	flags.StringVar(&load.DateOrder, "date-order", "", "the `ORDER` of 03/04/2025: dmy or mdy")
	flags.BoolVar(&load.Round, "round", false, "round numbers to the digits that their column keeps")
	flags.StringVar(&load.TimeZone, "timezone", "", "the `ZONE` of times that give none (default the project's)")
	dialectFlags(cmd, &load.Dialect)
	jobFlags(cmd, &request)
	return cmd
}

func (a *app) exportCommand() *cobra.Command {
	export := &windrow.ExportJob{Stdout: a.stdout}
	request := windrow.Request{Export: export}
	var query windrow.SQLJob
	cmd := &cobra.Command{
		Use:   "export (TABLE [--partition ds=20250101] | --query TEXT) FILE",
		Short: "Write a table or a query to a CSV, TSV, JSON Lines, Parquet or xlsx file",
		Long: `Write a table or a query to a CSV, TSV, JSON Lines, Parquet or xlsx file.

The name's ending chooses the format, and .gz after it compresses text. FILE may be
- for standard output. It appears whole or not at all, and replaces one of that name.`,
		Example: `  windrow export week_delays --partition ds=20010107 week.xlsx
  windrow export --query 'SELECT origin, COUNT(*) n FROM flights GROUP BY origin' -
  windrow export flights flights/ --tree`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if export.File = args[len(args)-1]; len(args) == 2 {
				export.Table = args[0]
			}
			if query.Text != "" {
				export.Query = &query
			}
			_, err := a.runJob(cmd.Context(), request, nil)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&export.Partition, "partition", "", "only the partitions with these `COLUMN=VALUE[,...]`")
	flags.StringVar(&query.Text, "query", "", "write the rows of the SQL `TEXT`")
	scriptFlags(cmd, &query)
	flags.BoolVar(&export.Tree, "tree", false, "make FILE a folder of ds=... folders, by the table's partition columns (default format parquet)")
	flags.StringSliceVar(&export.PartitionBy, "partition-by", nil, "make a tree by these `COLUMNS`")
	flags.BoolVar(&export.Raw, "raw", false, "do not put ' before text that a spreadsheet would take for a formula")
	dialectFlags(cmd, &export.Dialect)
	jobFlags(cmd, &request)
	return cmd
}

func dialectFlags(cmd *cobra.Command, d *windrow.Dialect) {
	flags := cmd.Flags()
	flags.StringVar((*string)(&d.Format), "format", "", "the file's `FORMAT`: csv, tsv, hive, jsonl, parquet or xlsx")
	flags.StringVar(&d.Delimiter, "delimiter", "", "the `CHARACTER` between fields, such as ';', '\\t' or '\\001'")
	flags.BoolVar(&d.NoHeader, "no-header", false, "the file has no header, and its fields are in the table's order")
	flags.StringVar(&d.Null, "null", "", "the `TEXT` that stands for NULL")
}
