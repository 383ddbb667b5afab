package bind_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/windrow-project/windrow/internal/sql/bind"
	"github.com/windrow-project/windrow/internal/sql/emit"
	"github.com/windrow-project/windrow/internal/sql/optimize"
	"github.com/windrow-project/windrow/internal/sql/parser"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/sql/settings"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// ladder is a catalog of the table t, and of views v0, v1, … that each read the one before twice.
type ladder struct{ bind.Catalog }

func (ladder) Table(project, name string) (*schema.Table, error) {
	table := &schema.Table{Project: project, Name: name, Columns: []schema.Column{{Name: "a", Type: types.Bigint}}}
	var level int
	if _, err := fmt.Sscanf(name, "v%d", &level); err != nil || level == 0 {
		table.PartitionColumns = []schema.Column{{Name: "ds", Type: types.String}}
		return table, nil
	}
	table.View = &schema.View{Query: fmt.Sprintf("SELECT a FROM v%d UNION ALL SELECT a FROM v%[1]d", level-1), Sources: []string{"a"}}
	return table, nil
}

// compile takes a query to the engine's SQL, and returns the bytes that it allocated on the way:
// a measure of work that, unlike time, is the same on every run.
func compile(text string) (uint64, error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	query, err := parser.Query(text)
	if err != nil {
		return 0, err
	}
	flags, ids := settings.Default(time.UTC), &plan.IDs{}
	node, err := bind.New(ladder{}, flags, "p", time.Time{}, ids).Query(query)
	if err != nil {
		return 0, err
	}
	emit.Query(optimize.Rewrite(node, ids), &flags)
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, nil
}

// repeat joins n copies of text, with # as the copy's number and @ as the next.
func repeat(n int, text, separator string) string {
	copies := make([]string, n)
	for i := range copies {
		copies[i] = strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i+1)).Replace(text)
	}
	return strings.Join(copies, separator)
}

func TestWorkGrowsWithTheQuery(t *testing.T) {
	const linear, quadratic = 8, 20 // what four times the size may cost
	for name, c := range map[string]struct {
		size   int
		growth uint64
		query  func(n int) string
	}{
		"IN list": {2000, linear, func(n int) string { return "SELECT a FROM t WHERE a IN (" + repeat(n, "#", ",") + ")" }},
		"CASE":    {500, linear, func(n int) string { return "SELECT CASE a " + repeat(n, "WHEN # THEN @", " ") + " END FROM t" }},
		"keys": {300, linear, func(n int) string {
			return fmt.Sprintf("SELECT %s FROM t GROUP BY %[1]s ORDER BY %[1]s", repeat(n, "a + #", ","))
		}},
		"aggregates": {300, linear, func(n int) string { return "SELECT " + repeat(n, "SUM(IF(a = #, 1, 0))", ",") + " FROM t" }},
		"branches":   {200, linear, func(n int) string { return repeat(n, "SELECT a + # FROM t", " UNION ALL ") }},
		"nested CASE operands": {50, quadratic, func(n int) string {
			return "SELECT " + strings.Repeat("CASE ", n) + "a" + strings.Repeat(" WHEN 1 THEN 2 WHEN 2 THEN 1 END", n) + " FROM t"
		}},
		"chained CTEs": {50, quadratic, func(n int) string {
			return "WITH c0 AS (SELECT a FROM t), " + repeat(n, "c@ AS (SELECT a + 1 AS a FROM c# WHERE a > 0)", ",") + fmt.Sprint(" SELECT * FROM c", n)
		}},
		"joins by day": {10, quadratic, func(n int) string {
			return "SELECT 1 FROM t t0 " + repeat(n, "JOIN t t@ ON t@.ds = t0.ds AND t@.ds > '2025'", " ") + " WHERE t0.ds > '2025'"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			small, err := compile(c.query(c.size))
			if err != nil {
				t.Fatal(err)
			}
			if large, err := compile(c.query(4 * c.size)); err != nil || large > c.growth*small {
				t.Errorf("allocated %d bytes, and %d at four times the size (%v)", small, large, err)
			}
		})
	}
}

func TestDoublingIsRefused(t *testing.T) {
	if _, err := compile("SELECT * FROM v8"); err != nil {
		t.Errorf("256 reads of one table: %v", err)
	}
	for query, want := range map[string]string{
		"SELECT * FROM v60":  "the statement is too large",
		"SELECT * FROM v500": "nested at most 100 deep",
		strings.Repeat("SELECT *, * FROM (", 60) + "SELECT 1" + strings.Repeat(")", 60): "at most 20000 columns",
	} {
		if _, err := compile(query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", query, err, want)
		}
	}
}
