package functions_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/windrow-project/windrow/internal/engine/duck"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/emit"
	"github.com/windrow-project/windrow/internal/sql/functions"
)

var sweep = flag.Int("sweep", 6, "how many made-up calls of each function to run")

var samples = []string{
	"NULL", "NULL", "TRUE", "2Y", "1", "0", "-3L", "0.5", "CAST(1.5 AS FLOAT)", "1.25BD", "CAST(7 AS DECIMAL)",
	"'dd'", "'1'", "''", "'2024-03-01 01:02:03'", "CAST('ab' AS CHAR(3))", "CAST('ab' AS BINARY)", `JSON '{"a":1}'`,
	"DATE '2024-03-01'", "GETDATE()", "CURRENT_TIMESTAMP()", "CAST(GETDATE() AS TIMESTAMP_NTZ)", "INTERVAL '1' DAY",
	"ARRAY()", "ARRAY(1, NULL)", "ARRAY('a')", "ARRAY(ARRAY(0.5))", "ARRAY(STRUCT('k', 1.5BD))", "MAP()", "MAP('k', 2L)", "STRUCT(1, NULL)",
	"x -> x", "x -> NULL", "(x, y) -> y", "(x, y) -> TRUE", "(x, y, z) -> z",
}

// Whatever the table accepts, the engine must accept too, and give the type that the table promised.
func TestEveryAcceptedCallRuns(t *testing.T) {
	s, random := newSession(t), rand.New(rand.NewPCG(3, 4))
	pick := func() string { return samples[random.IntN(len(samples))] }
	// try runs the first few that bind of the calls that next makes up.
	try := func(runs int, next func() string) {
		for tries := 0; tries < 60*runs && runs > 0; tries++ {
			s.flags.Strict, s.flags.Hive, s.flags.Types2 = random.IntN(4) == 0, random.IntN(4) == 0, random.IntN(8) > 0
			if _, err := s.flags.Set("odps.sql.timezone", []string{"UTC", "Asia/Shanghai"}[random.IntN(2)]); err != nil {
				t.Fatal(err)
			}
			sql := "SELECT " + next()
			if node, err := s.bind(sql); err == nil {
				runs--
				if _, err := s.run(node); err != nil && !isAboutData(err) {
					t.Errorf("%s (strict %t, Hive %t): %.300v", sql, s.flags.Strict, s.flags.Hive, err)
				}
			}
		}
	}
	for _, f := range functions.All() {
		if f.Topic == "Tables and partitions" {
			continue
		}
		signatures := f.Signatures()
		try(*sweep, func() string {
			args := make([]string, max(0, strings.Count(signatures[random.IntN(len(signatures))], ", ")+2-random.IntN(3)))
			for i := range args {
				args[i] = pick()
			}
			call := f.Name + "(" + strings.Join(args, ", ") + ")"
			switch {
			case f.Name == "cast" || f.Name == "safe_cast":
				return f.Name + "(" + pick() + " AS " + s.typeOf(pick()) + ")"
			case f.Name == "[]":
				return pick() + "[" + pick() + "]"
			case f.Operator:
				return pick() + " " + f.Name + " " + pick()
			case f.Kind == functions.Window:
				return call + " OVER (ORDER BY 1)"
			case f.Kind == functions.Table:
				return "COUNT(*) FROM (SELECT " + call + ") t"
			}
			return call
		})
	}
	try(20**sweep, func() string { return "CAST(" + pick() + " AS " + s.typeOf(pick()) + ")" })
}

func (s *session) typeOf(sql string) string {
	node, err := s.bind("SELECT " + sql)
	if err != nil {
		return "STRING"
	}
	return node.Output()[0].Type.String()
}

func isAboutData(err error) bool {
	var failure *duck.Error
	return errors.As(err, &failure) && failure.Diagnostic.Code != diag.Internal && duck.IsDataError(err)
}

func TestNestedCallsGrowLinearly(t *testing.T) {
	s := newSession(t)
	s.flags.Strict = true
	for _, c := range []struct{ inner, call, want string }{
		{"1.0", "1 / (%s)", "1.0"},
		{"1", "LEAST(NULLIF(%s, 2), 3)", "1"},
		{"1", "DECODE(%s, 2, 3, 4, 5, 1)", "1"},
		{"'a'", "CONCAT_WS('', %s, '')", `"a"`},
		{"ARRAY(1)", "SLICE(ARRAY_DISTINCT(%s), 1, 1)", "[1]"},
	} {
		const depth = 30
		sql := c.inner
		for range depth {
			sql = fmt.Sprintf(c.call, sql)
		}
		node, err := s.bind("SELECT " + sql)
		if err != nil {
			t.Fatal(err)
		}
		if size := len(emit.Query(node, &s.flags)); size > 1000*depth {
			t.Fatalf("%s nested %d deep is spelt in %d bytes", c.call, depth, size)
		}
		if got, err := s.run(hideConstants(node)); got != c.want {
			t.Errorf("%s: got %s, %v", c.call, got, err)
		}
	}
}

func TestRandomArgumentIsDrawnOnce(t *testing.T) {
	// Were the argument drawn again after the test, some results would be 0.
	const sql = "MIN(NULLIF(FLOOR(RAND() * 2), 0)) FROM (SELECT EXPLODE(SEQUENCE(1, 1000))) t"
	if got, ok := newSession(t).check(sql, "1"); !ok {
		t.Error(got)
	}
}
