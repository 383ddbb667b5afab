package sqltest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/windrow-project/windrow"
)

type modelRow struct{ k, v, part int }

// TestMutationsMatchAModel makes random changes to a partitioned table and to a list in memory.
func TestMutationsMatchAModel(t *testing.T) {
	t.Parallel()
	h, random := newHome(t), rand.New(rand.NewPCG(1, 2))
	must(t, h.run(t, windrow.SQLJob{Text: "CREATE TABLE t (k INT, v INT) PARTITIONED BY (part INT) TBLPROPERTIES ('transactional'='true')"}).err)
	var model []modelRow
	for range 30 {
		var sql string
		sql, model = mutate(random, model)
		o := h.run(t, windrow.SQLJob{Text: sql + "; SELECT * FROM t"})
		must(t, o.err)
		var want []string
		for _, r := range model {
			want = append(want, fmt.Sprintf("%d | %d | %d", r.k, r.v, r.part))
		}
		slices.Sort(want)
		if got := o.results[0].format(false, false); !slices.Equal(got, want) {
			t.Fatalf("after %s\n got %q\nwant %q", sql, got, want)
		}
	}
}

// mutate returns a random statement, and the rows that it should leave.
func mutate(random *rand.Rand, rows []modelRow) (sql string, after []modelRow) {
	const keys, values, parts = 8, 10, 3
	bound, part := random.IntN(values), random.IntN(parts)
	var source []modelRow
	var tuples []string
	for _, k := range random.Perm(keys)[:3] {
		r := modelRow{k, random.IntN(values), random.IntN(parts)}
		source, tuples = append(source, r), append(tuples, fmt.Sprintf("(%d, %d, %d)", r.k, r.v, r.part))
	}
	switch random.IntN(4) {
	case 0:
		return "INSERT INTO t PARTITION (part) VALUES " + strings.Join(tuples, ", "), append(rows, source...)
	case 1:
		for i, r := range rows {
			if r.v < bound {
				rows[i].k, rows[i].v = r.v, r.k
			}
		}
		return fmt.Sprintf("UPDATE t SET k = v, v = k WHERE v < %d", bound), rows
	case 2:
		return fmt.Sprintf("DELETE FROM t WHERE v >= %d AND part <> %d", bound, part),
			slices.DeleteFunc(rows, func(r modelRow) bool { return r.v >= bound && r.part != part })
	}
	for _, r := range rows {
		match := slices.IndexFunc(source, func(s modelRow) bool { return s.k == r.k })
		if match >= 0 && source[match].v > bound {
			r.v = source[match].v
		} else if match >= 0 && r.part == part {
			continue
		}
		after = append(after, r)
	}
	for _, s := range source {
		if !slices.ContainsFunc(rows, func(r modelRow) bool { return r.k == s.k }) {
			after = append(after, s)
		}
	}
	return fmt.Sprintf(`MERGE INTO t USING VALUES %s s(k, v, part) ON t.k = s.k
		WHEN MATCHED AND s.v > %d THEN UPDATE SET v = s.v
		WHEN MATCHED AND t.part = %d THEN DELETE
		WHEN NOT MATCHED THEN INSERT *`, strings.Join(tuples, ", "), bound, part), after
}
