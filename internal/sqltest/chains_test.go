package sqltest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/windrow-project/windrow"
)

// Long chains reach the engine in groups, which must keep the logic of three values.
func TestLongChainsOfConditions(t *testing.T) {
	chain := func(operator, term string) string {
		terms := make([]string, 3000)
		for i := range terms {
			terms[i] = fmt.Sprintf(term, i)
		}
		return strings.Join(terms, " "+operator+" ")
	}
	o := newHome(t).run(t, windrow.SQLJob{Text: fmt.Sprintf(
		"SELECT %s, %s FROM VALUES (NULL), (0), (200), (2999), (3000) v(n) ORDER BY n", chain("AND", "n <> %d"), chain("OR", "n = %d"))})
	must(t, o.err)
	if got, want := fmt.Sprint(o.results[0].rows), "[[<nil> <nil>] [false true] [false true] [false true] [true false]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
