package parser

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// In testdata, blank lines separate cases. A case is its input, a line of "=>", and what that gives.
const arrow = "\n=>\n"

func cases(t testing.TB, path string) []string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n\n")
}

func TestTrees(t *testing.T) {
	for name, parse := range map[string]func(string) (any, error){
		"expressions": func(text string) (any, error) { return Expr(text) },
		"statements":  func(text string) (any, error) { return Parse(text) },
		"errors":      func(text string) (any, error) { return Parse(text) },
	} {
		path := filepath.Join("testdata", name+".txt")
		var rewritten []string
		for _, c := range cases(t, path) {
			input, want, _ := strings.Cut(c, arrow)
			tree, err := parse(input)
			got := dump(reflect.ValueOf(tree))
			if err != nil {
				got = diag.Render(err)
			}
			if (err != nil) != (name == "errors") || got != want && !*update {
				t.Errorf("%s: %s\n got: %s\nwant: %s", path, input, got, want)
			}
			rewritten = append(rewritten, input+arrow+got)
		}
		if *update {
			if err := os.WriteFile(path, []byte(strings.Join(rewritten, "\n\n")+"\n"), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// dump spells a tree without its spans and zero fields.
func dump(v reflect.Value) string {
	switch n := v.Interface().(type) {
	case ast.Ident:
		return n.Name
	case ast.Name:
		return n.String()
	case ast.Type:
		return n.Type.String()
	case *ast.Column:
		return strings.ReplaceAll(strings.Trim(dump(reflect.ValueOf(n.Parts)), "[]"), ", ", ".")
	case *ast.TableName:
		return n.Name.String()
	case *ast.Literal:
		return [...]string{ast.Null: "NULL", ast.Boolean: n.Value, ast.Integer: n.Value,
			ast.String: fmt.Sprintf("%q", n.Value), ast.Typed: fmt.Sprintf("%s%q", n.Type, n.Value)}[n.Kind]
	case *ast.Binary:
		return fmt.Sprintf("(%s %s %s)", dump(reflect.ValueOf(n.Left)), n.Op, dump(reflect.ValueOf(n.Right)))
	case string:
		return fmt.Sprintf("%q", n)
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return dump(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			if !field.Anonymous && !value.IsZero() {
				parts = append(parts, field.Name+":"+dump(value))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v)
}

func TestFilesAsSaved(t *testing.T) {
	const clean = "-- note\nSET a.b = c;\nSELECT 'x\ny', (1) FROM t;\n"
	want, _ := Parse(clean)
	for name, text := range map[string]string{
		"byte-order mark":     "\uFEFF" + clean,
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"no-break spaces":     strings.Replace(clean, " FROM ", "\u00A0FROM\u3000", 1),
		"full-width":          strings.NewReplacer(",", "，", ";", "；", "(", "（", ")", "）").Replace(clean),
		"GBK only in comment": "-- \xb2\xe2\xca\xd4\n" + clean,
	} {
		got, err := Parse(text)
		if err != nil || len(got) != 2 || dump(reflect.ValueOf(got)) != dump(reflect.ValueOf(want)) {
			t.Errorf("%s: got %s, %v", name, dump(reflect.ValueOf(got)), err)
		}
	}
	if _, err := Parse("SELECT '\xb2\xe2\xca\xd4'"); err == nil || !strings.Contains(err.Error(), "not valid UTF-8") {
		t.Errorf("a GBK string gave %v", err)
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	const n = 1_000_000
	for _, text := range []string{
		"SELECT " + strings.Repeat("(", n),
		strings.Repeat("(", n),
		"SELECT * FROM " + strings.Repeat("(", n),
		"SELECT " + strings.Repeat("f(", n),
		"SELECT " + strings.Repeat("NOT ", n),
		"SELECT 1" + strings.Repeat("+1", n),
		"SELECT a" + strings.Repeat("[0]", n),
		"SELECT " + strings.Repeat("(", 100) + "1" + strings.Repeat(strings.Repeat("+1", 100)+")", 100),
		"SELECT CAST(1 AS " + strings.Repeat("ARRAY<", n),
		"SELECT 1 FROM t" + strings.Repeat(",t", n),
		"SELECT 1 FROM t" + strings.Repeat(" LATERAL VIEW f() v", n/10),
		"SELECT 1 GROUP BY " + strings.Repeat("GROUPING SETS (", n),
		"SELECT 1" + strings.Repeat(" UNION SELECT 1 EXCEPT SELECT 1", n/10),
		strings.Repeat("IF (a) ", n),
		strings.Repeat("EXPLAIN ", n),
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), "nested more than") {
			t.Errorf("%.40s…: got %v", text, err)
		}
	}
	if _, err := Parse(strings.Repeat(" ", MaxSize+1)); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("an oversized script gave %v", err)
	}
}

func longScripts(n int) map[string]string {
	return map[string]string{
		"or":         "SELECT 1 WHERE a = 0" + strings.Repeat(" OR a = 1", n),
		"union":      "SELECT 0" + strings.Repeat(" UNION ALL SELECT 1", n),
		"in":         "SELECT a IN (0" + strings.Repeat(", 'x'", n) + ")",
		"values":     "INSERT INTO t VALUES (0)" + strings.Repeat(", (1)", n),
		"case":       "SELECT CASE" + strings.Repeat(" WHEN a THEN 1", n) + " END",
		"statements": strings.Repeat("SET a=b; SELECT a FROM t;\n", n),
	}
}

func TestLongListsStayFlat(t *testing.T) {
	for name, text := range longScripts(20 * MaxDepth) {
		if _, err := Parse(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func BenchmarkLongScripts(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		for name, text := range longScripts(n) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					if _, err := Parse(text); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestSurvey(t *testing.T) {
	statements, errs := Survey("SELECT 1 +;\nCREATE TABLE ${p}.t_${d} LIFECYCLE ${n} AS SELECT ${x} LIMIT ${n};\nDROP t;")
	if len(statements) != 1 || len(errs) != 2 || errs[0].Line != 1 || errs[1].Line != 3 {
		t.Errorf("got %d statements and %v", len(statements), errs)
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"statements", "errors", "expressions"} {
		for _, c := range cases(f, filepath.Join("testdata", name+".txt")) {
			input, _, _ := strings.Cut(c, arrow)
			if name == "expressions" {
				input = "SELECT " + input
			}
			f.Add(input)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		Survey(text)
		if _, _, err := Fill(text, Parameters{Values: map[string]string{"d": text}}); err != nil {
			diag.Render(err)
		}
		statements, err := Parse(text)
		if err != nil {
			if located, ok := errors.AsType[*diag.Error](err); !ok || located.Line == 0 || diag.Render(err) == "" {
				t.Fatalf("an error with no place: %v", err)
			}
		}
		for _, statement := range statements {
			whole := statement.Pos()
			ast.Inspect(statement, func(n ast.Node) bool {
				if s := n.Pos(); s.Start < whole.Start || s.Start >= s.End || s.End > whole.End {
					t.Fatalf("%T has the span %v in a statement with %v", n, s, whole)
				}
				return true
			})
			again, err := Parse(text[whole.Start:whole.End])
			if err != nil || len(again) != 1 || dump(reflect.ValueOf(again[0])) != dump(reflect.ValueOf(statement)) {
				t.Fatalf("%q reads differently by itself: %v", text[whole.Start:whole.End], err)
			}
		}
	})
}
