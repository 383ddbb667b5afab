package emit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ducksql"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// fileIndex is the engine's virtual column that says which of a reader's files a row is from.
const fileIndex = "file_index"

func (e *emitter) files(n *plan.Files) *block {
	if len(n.Paths) == 0 {
		return e.empty(n.Columns)
	}
	return e.relation("read_parquet("+pathList(n.Paths)+", hive_partitioning = false)", n.Columns)
}

func (e *emitter) scan(n *plan.Scan) *block {
	var paths []string
	var owners []schema.Partition // of each path
	for _, partition := range n.Partitions {
		for _, file := range partition.Files {
			paths, owners = append(paths, file.Path), append(owners, partition)
		}
	}
	if len(paths) == 0 {
		return e.empty(n.Output())
	}
	from, stored := e.reader(n.Table, paths)
	return &block{from: from, items: each(n.Columns, func(c plan.ScanColumn) item {
		if c.Partition {
			return item{partitionValue(owners, c), e.name(c.Column)}
		}
		return item{stored(c.Index), e.name(c.Column)}
	})}
}

// partitionValue looks the value up by file, since it is in neither the file nor its path.
func partitionValue(owners []schema.Partition, c plan.ScanColumn) string {
	values := each(owners, func(p schema.Partition) string { return p.Values[c.Index] })
	text := ducksql.Quote(values[0])
	if slices.ContainsFunc(values, func(v string) bool { return v != values[0] }) {
		text = "[" + commas(values, ducksql.Quote) + "][CAST(" + fileIndex + " AS BIGINT) + 1]"
	}
	return cast(text, c.Column.Type)
}

// reader returns the table function that reads a table's files, and what selects each column from it.
func (e *emitter) reader(t *schema.Table, paths []string) (from string, stored func(index int) string) {
	numbered := func(index int) string { return "f" + strconv.Itoa(index) }
	if t.External != nil && t.External.Format == "csv" {
		return csvReader(t, paths, numbered), func(index int) string { return e.fromText(numbered(index), t.Columns[index].Type) }
	}
	from = "read_parquet(" + pathList(paths) + ", hive_partitioning = false"
	hidesFileIndex := slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return c.Name == fileIndex })
	if t.External == nil && !t.Evolved && !hidesFileIndex {
		return from + ")", func(index int) string { return ducksql.Ident(t.Columns[index].Name) }
	}
	// Each file is matched to the declared columns by itself. Left alone, the engine would make
	// them all fit the first, and a partition's values would depend on what is read with it.
	entries := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		key := strconv.Itoa(c.ID)
		if t.External != nil {
			key = ducksql.Quote(c.Name)
		}
		entries[i] = fmt.Sprintf("%s: {name: '%s', type: %s, default_value: NULL}", key, numbered(i), ducksql.Quote(ducksql.Type(c.Type)))
	}
	return from + ", schema = MAP {" + strings.Join(entries, ", ") + "})", numbered
}

func csvReader(t *schema.Table, paths []string, name func(index int) string) string {
	columns := make([]string, len(t.Columns))
	for i := range columns {
		columns[i] = name(i) + ": 'VARCHAR'"
	}
	option := func(key, fallback string) string {
		if value, set := t.External.Options[key]; set {
			return ducksql.Quote(value)
		}
		return ducksql.Quote(fallback)
	}
	return fmt.Sprintf(`read_csv(%s, hive_partitioning = false, auto_detect = false, columns = {%s}, delim = %s, skip = %s, header = false, nullstr = [%s, '\N'], allow_quoted_nulls = false)`,
		pathList(paths), strings.Join(columns, ", "), option("field.delim", ","), option("skip.header.line.count", "0"), option("serialization.null.format", ""))
}

// fromText converts a CSV field. A bad one is an error whatever the strict mode, as it is in a load.
func (e *emitter) fromText(field string, to types.Type) string {
	if !to.Is(types.KindDatetime, types.KindTimestamp) {
		return cast(field, to)
	}
	strict := *e.settings
	strict.Strict = true
	text := plan.Column{Type: types.String}
	inner := &emitter{settings: &strict, names: map[plan.ColumnID]string{text.ID: field}}
	return inner.expr(&plan.Call{Name: plan.Cast, Args: []plan.Expr{text.Ref()}, Result: to})
}

func pathList(paths []string) string {
	return "[" + commas(paths, func(path string) string { return ducksql.Quote(ducksql.Pattern(path)) }) + "]"
}
