package functions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/windrow-project/windrow/internal/engine/duck"
	"github.com/windrow-project/windrow/internal/engine/kernels"
	"github.com/windrow-project/windrow/internal/sql/bind"
	"github.com/windrow-project/windrow/internal/sql/ducksql"
	"github.com/windrow-project/windrow/internal/sql/emit"
	"github.com/windrow-project/windrow/internal/sql/functions"
	"github.com/windrow-project/windrow/internal/sql/parser"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/settings"
	"github.com/windrow-project/windrow/internal/sql/types"
	"github.com/windrow-project/windrow/internal/sql/value"
)

// A line of a file in testdata is "set key=value", "reset", or an example:
//
//	what follows SELECT => [TYPE] value as JSON
//	what follows SELECT => ODPS-code
//
// Each example runs as written, and again with its constants hidden from the spellings, many of
// which have a shorter way for constants.
func TestExamples(t *testing.T) {
	for name, text := range exampleFiles(t) {
		s := newSession(t)
		for i, line := range strings.Split(text, "\n") {
			sql, want, isExample := strings.Cut(line, " => ")
			if flag, isSet := strings.CutPrefix(line, "set "); isSet {
				key, value, _ := strings.Cut(flag, "=")
				if _, err := s.flags.Set(key, value); err != nil {
					t.Fatal(err)
				}
			} else if line == "reset" {
				s.flags = settings.Default(time.UTC)
			} else if isExample {
				if got, ok := s.check(sql, want); !ok {
					t.Errorf("%s:%d: %s\n got %s\nwant %s", name, i+1, sql, got, want)
				}
			}
		}
	}
}

func TestEveryFunctionHasAnExample(t *testing.T) {
	used := map[*functions.Function]bool{}
	for _, text := range exampleFiles(t) {
		for _, call := range regexp.MustCompile(`(\w+)\(`).FindAllStringSubmatch(text, -1) {
			f, _ := functions.Lookup(call[1])
			used[f] = true
		}
	}
	for _, f := range functions.All() {
		if !used[f] && !f.Operator && f.Topic != "Tables and partitions" {
			t.Errorf("%s has no example", f.Name)
		}
	}
}

func exampleFiles(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("testdata/*.txt")
	files := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[path] = string(text)
	}
	return files
}

type session struct {
	t      *testing.T
	engine *duck.Engine
	flags  settings.Settings
}

func newSession(t *testing.T) *session {
	s := &session{t: t, engine: duck.New(duck.Options{Register: kernels.Register}), flags: settings.Default(time.UTC)}
	t.Cleanup(s.engine.Close)
	return s
}

func (s *session) check(sql, want string) (got string, ok bool) {
	node, err := s.bind("SELECT " + sql)
	if err != nil {
		return err.Error(), strings.HasPrefix(err.Error(), want+":")
	}
	for i, node := range []plan.Node{node, hideConstants(node)} {
		got, err := s.run(node)
		if err != nil {
			got = err.Error()
		}
		if typed := node.Output()[0].Type.String() + " " + got; want != got && want != typed && (err == nil || !strings.HasPrefix(got, want+":")) {
			return typed + []string{"", ", with its constants hidden"}[i], false
		}
	}
	return want, true
}

func (s *session) bind(sql string) (plan.Node, error) {
	query, err := parser.Query(sql)
	if err != nil {
		return nil, err
	}
	return bind.New(nil, s.flags, "default", time.Date(2024, 3, 1, 20, 30, 0, 123456789, time.UTC), &plan.IDs{}).Query(query)
}

// run gives a query's one value as JSON, having checked that the engine holds it in the right type.
func (s *session) run(node plan.Node) (string, error) {
	t, sql := node.Output()[0].Type, emit.Query(node, &s.flags)
	rows, err := s.engine.All(s.t.Context(), duck.Query{SQL: fmt.Sprintf(
		`SELECT c0, replace(typeof(c0), '"NULL"', 'INTEGER'), typeof(CAST(NULL AS %s)) FROM (%s)`, ducksql.Type(t), sql)})
	switch {
	case err != nil:
		return "", err
	case len(rows) != 1:
		return "", fmt.Errorf("%d rows", len(rows))
	case rows[0][1] != rows[0][2]:
		return "", fmt.Errorf("the engine's type is %s, not %s", rows[0][1], rows[0][2])
	}
	return string(value.AppendJSON(nil, s.inZone(rows[0][0], t), t)), nil
}

func (s *session) inZone(v any, t types.Type) any {
	if instant, ok := v.(time.Time); ok && t.Is(types.KindDatetime, types.KindTimestamp) {
		return instant.In(s.flags.TimeZone)
	}
	return v
}

// hideConstants replaces each literal argument that need not be one by an expression that neither
// the function table nor the engine can see through.
func hideConstants(n plan.Node) plan.Node {
	fixed := map[string]int{"dateadd": 2, "datediff": 2, "datetrunc": 1, "datepart": 1, "interval": 1, ".": 1, "trans_array": 0}
	random := &plan.Call{Name: "rand", Args: []plan.Expr{plan.Bigint(0)}, Result: types.Double}
	never := &plan.Call{Name: plan.IsNull, Args: []plan.Expr{random}, Result: types.Boolean}
	var hide func(plan.Expr) plan.Expr
	hide = func(e plan.Expr) plan.Expr {
		e = plan.MapArgs(e, hide)
		if call, ok := e.(*plan.Call); ok {
			for i, arg := range call.Args {
				place, hasFixed := fixed[call.Name]
				if _, isLiteral := arg.(*plan.Literal); isLiteral && (!hasFixed || place != i) {
					call.Args[i] = &plan.Call{Name: plan.Case, Args: []plan.Expr{never, plan.Null(arg.Type()), arg}, Result: arg.Type()}
				}
			}
		}
		return e
	}
	if aggregate, ok := n.(*plan.Aggregate); ok && slices.ContainsFunc(aggregate.Items, func(item plan.AggItem) bool { return len(item.Call.Args) > 1 }) {
		return plan.MapInputs(n, hideConstants) // a percentile's share must stay constant
	}
	return plan.MapExprs(plan.MapInputs(n, hideConstants), hide)
}
