package tabular

import (
	"strings"
	"testing"

	"github.com/windrow-project/windrow/internal/sql/types"
	"github.com/windrow-project/windrow/internal/sql/value"
)

func render(t *testing.T, format Format, columns []types.Field, rows ...[]any) string {
	var out strings.Builder
	if err := format(&out, columns, value.Listed(rows)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	columns := []types.Field{{Name: "名", Type: types.String}, {Name: "n", Type: types.Bigint}, {Name: "n", Type: types.Array(types.String)}}
	rows := [][]any{{"北京", int64(-10), []any{"a", nil}}, {"", nil, nil}, {"=1+\x1b\n\"", int64(2), []any{}}, {"-1.5", nil, nil}}
	for want, format := range map[string]Format{`
+------------+------+------------+
| 名         | n    | n          |
+------------+------+------------+
| 北京       |  -10 | ["a",null] |
|            | NULL | NULL       |
| =1+\x1b\n" |    2 | []         |
| -1.5       | NULL | NULL       |
+------------+------+------------+
`: Table, `
{"名":"北京","n":-10,"n2":["a",null]}
{"名":"","n":null,"n2":null}
{"名":"=1+\u001b\n\"","n":2,"n2":[]}
{"名":"-1.5","n":null,"n2":null}
`: JSON,
		"\n名,n,n\n北京,-10,\"[\"\"a\"\",null]\"\n\"\",,\n\"'=1+\x1b\n\"\"\",2,[]\n-1.5,,\n": CSV(false),
		"\n名,n,n\n北京,-10,\"[\"\"a\"\",null]\"\n\"\",,\n\"=1+\x1b\n\"\"\",2,[]\n-1.5,,\n":  CSV(true),
	} {
		if got := "\n" + render(t, format, columns, rows...); got != want {
			t.Errorf("got%swant%s", got, want)
		}
	}
}

func TestTablePages(t *testing.T) {
	columns := []types.Field{{Name: "s", Type: types.String}}
	if got, want := render(t, Table, columns), "+---+\n| s |\n+---+\n"; got != want {
		t.Errorf("with no rows: got\n%s", got)
	}
	var rows [][]any
	for range 2 * pageRows {
		rows = append(rows, []any{"a"})
	}
	box := "+---+\n| s |\n+---+\n" + strings.Repeat("| a |\n", len(rows)) + "+---+\n"
	if render(t, Table, columns, rows...) != box {
		t.Error("pages of one width are not in one box")
	}
	if render(t, Table, columns, append(rows, []any{"abc"})...) != box+"+-----+\n| s   |\n+-----+\n| abc |\n+-----+\n" {
		t.Error("a wider page does not start a new box")
	}
}
