// Package transfer moves rows between tables and users' files.
//
// The engine's readers and writers do the bulk of the work. Go reads a file only to find its
// header, to rewrite one that the engine cannot take as it is, and to say where a fault lies.
package transfer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/schema"
)

// Format is a kind of file.
type Format string

// The formats. Hive is text with no header and no quoting, \001 between fields and \N for NULL.
const (
	CSV       Format = "csv"
	TSV       Format = "tsv"
	Hive      Format = "hive"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
	XLSX      Format = "xlsx"
)

// Dialect says how a file is written. What is left empty is inferred.
type Dialect struct {
	Format    Format `json:"format,omitempty"`
	Delimiter string `json:"delimiter,omitempty"` // one character; \t and \001 may be spelt so
	NoHeader  bool   `json:"no_header,omitempty"`
	Null      string `json:"null,omitempty"` // text that stands for NULL
}

func (d *Dialect) checkDialect() error {
	if d.Format = Format(strings.ToLower(string(d.Format))); d.Format == "json" {
		d.Format = JSONLines
	}
	if !slices.Contains([]Format{"", CSV, TSV, Hive, JSONLines, Parquet, XLSX}, d.Format) {
		return fmt.Errorf("--format cannot be %q: it accepts csv, tsv, hive, jsonl, parquet or xlsx", d.Format)
	}
	switch d.Delimiter {
	case `\t`, "tab":
		d.Delimiter = "\t"
	case `\001`, `\x01`, `\u0001`:
		d.Delimiter = "\x01"
	}
	if len(d.Delimiter) > 1 || strings.ContainsAny(d.Delimiter, "\"\r\n\x00") {
		return fmt.Errorf(`--delimiter cannot be %q: it accepts one ASCII character, \t or \001`, d.Delimiter)
	}
	if strings.ContainsAny(d.Null, "\"\r\n,\t"+d.Delimiter) {
		return fmt.Errorf("--null cannot be %q, which holds a quote, a delimiter or a line break", d.Null)
	}
	return nil
}

// delimiter is the one that is given, or that the format implies, or "".
func (d Dialect) delimiter() string {
	return cmp.Or(d.Delimiter, map[Format]string{TSV: "\t", Hive: "\x01"}[d.Format])
}

// An assignment is one entry of --partition. With no value it only names a column.
type assignment struct{ column, value string }

// parsePartition reads ds=20250101,hh=01. A value that holds a comma goes between quotes.
func parsePartition(spec string) (list []assignment, err error) {
	for rest := spec; rest != ""; rest = strings.TrimPrefix(rest, ",") {
		end := strings.IndexAny(rest+",", "=,")
		a := assignment{column: columnName(rest[:end])}
		var assigned bool
		if rest, assigned = strings.CutPrefix(rest[end:], "="); assigned {
			a.value, rest = cutValue(rest)
		}
		if a.column == "" || assigned && a.value == "" || slices.ContainsFunc(list, func(b assignment) bool { return b.column == a.column }) {
			return nil, fmt.Errorf("--partition cannot be %q: write each column once, as in ds=20250101,hh=01", spec)
		}
		list = append(list, a)
	}
	return list, nil
}

func cutValue(text string) (value, rest string) {
	if text != "" && (text[0] == '\'' || text[0] == '"') {
		if end := strings.Index(text[1:]+",", text[:1]+","); end >= 0 {
			return text[1 : 1+end], text[2+end:]
		}
	}
	end := strings.IndexByte(text+",", ',')
	return text[:end], text[end:]
}

// partitionValues returns the value that --partition gives each partition column, or "".
func partitionValues(t *schema.Table, list []assignment) ([]string, error) {
	values, names := make([]string, len(t.PartitionColumns)), namesOf(t.PartitionColumns)
	for _, a := range list {
		i := slices.Index(names, a.column)
		if i < 0 {
			return nil, fmt.Errorf("--partition names %s, but the partition columns of table %s are: %s", a.column, t.FullName(), cmp.Or(strings.Join(names, ", "), "none"))
		}
		values[i] = a.value
	}
	return values, nil
}

// columnName is the form in which a heading is compared with columns' names.
func columnName(heading string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.Trim(heading, "\uFEFF\u200B")), "_"))
}

func namesOf(columns []schema.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = columnName(c.Name)
	}
	return names
}
