package progressive

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/sql/settings"
)

// scanOf reads partitions that are given as their values between slashes.
func scanOf(partitions ...string) *plan.Scan {
	scan := &plan.Scan{Table: &schema.Table{PartitionColumns: make([]schema.Column, 1+strings.Count(partitions[0], "/"))}, Filter: plan.Bool(true)}
	for _, p := range partitions {
		scan.Partitions = append(scan.Partitions, schema.Partition{Values: strings.Split(p, "/")})
	}
	return scan
}

func TestCalendarReadsPartitionValues(t *testing.T) {
	for partition, want := range map[string]string{
		"20250107":         "2025-01-07 00:00:00",
		"2025-01-07/09":    "2025-01-07 09:00:00",
		"2025/1/7":         "2025-01-07 00:00:00",
		"eu/20250107/9/05": "2025-01-07 09:05:00",
		"202501/20250107":  "2025-01-07 00:00:00",
		"202501070905":     "2025-01-07 09:05:00",
		"20250107/north":   "2025-01-07 00:00:00",
		"20251307":         "",
		"1234":             "",
	} {
		scan, got := scanOf(partition), ""
		if c := calendarOf(scan, nil); len(c) > 0 {
			got = c.time(scan.Partitions[0].Values).Format(time.DateTime)
		}
		if got != want {
			t.Errorf("%s is read as %q, and not %q", partition, got, want)
		}
	}
}

func TestCoverComputesLeastAndThenMergesLeast(t *testing.T) {
	days := scanOf("20250101/00", "20250101/12", "20250102/00", "20250103/00", "20250104/00", "20250105/00")
	l := windowOver(days, settings.Progressive{}).Layout()
	for name, c := range map[string]struct{ kept, want []Span }{
		"a day's hours are computed as one": {nil, []Span{{0, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 6}}},
		"a roll-up stands for its days":     {[]Span{{0, 2}, {2, 3}, {3, 4}, {2, 4}, {4, 5}}, []Span{{0, 2}, {2, 4}, {4, 5}, {5, 6}}},
		"the longest may be the wrong one":  {[]Span{{0, 4}, {0, 3}, {3, 6}}, []Span{{0, 3}, {3, 6}}},
	} {
		if got := l.Cover(Span{0, 6}, c.kept); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
