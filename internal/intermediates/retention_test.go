package intermediates

import (
	"testing"
	"time"
)

func TestWhichClaimReplacesWhich(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2025, 1, n, 0, 0, 0, 0, time.UTC) }
	claim := func(from, to, at int) Claim { return Claim{From: day(from), To: day(to), At: day(at)} }
	older := claim(11, 17, 18)
	for name, c := range map[string]struct {
		newer    Claim
		replaces bool
	}{
		"a rerun":                         {claim(11, 17, 18), true},
		"the next night":                  {claim(12, 18, 19), true},
		"a window that grows":             {claim(11, 18, 19), true},
		"the next run of a weekly job":    {claim(18, 24, 25), true},
		"a longer window":                 {claim(1, 18, 19), false},
		"a backfill":                      {claim(4, 10, 18), false},
		"a backfill of a growing window":  {claim(11, 12, 18), false},
		"the week that it is compared to": {claim(19, 25, 19), false},
		"any, once its job has stopped":   {claim(1, 2, 60), true},
	} {
		if got := c.newer.replaces(older); got != c.replaces {
			t.Errorf("%s: replaces = %v", name, got)
		}
	}
}
