package timelog

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// trendRuns is the most runs on each side of a trend's comparison.
const trendRuns = 10

// Summary describes the runs of one label and phase. Its times are of the successful runs, in milliseconds.
type Summary struct {
	Label   string  `json:"label"`
	Phase   string  `json:"phase"`
	Count   int     `json:"count"`
	Failed  int     `json:"failed"`
	Mean    float64 `json:"mean_ms"`
	Median  float64 `json:"median_ms"`
	Slowest float64 `json:"slowest_ms"`
	// Trend is the change in the median from earlier runs to the latest: 0.1 is 10% slower.
	// It is nil if there is nothing to compare.
	Trend *float64 `json:"trend"`

	times []float64
}

// Summarize reads a timing log, and returns its summaries in order of label.
func Summarize(log string) ([]*Summary, error) {
	records, columns := newReader(log), layout(strings.Split(header, ","))
	summaries, byKey := []*Summary{}, map[[2]string]*Summary{}
	for {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		// A header can come again: JobTimer's writers race to write it, and logs get joined end to end.
		if names, ok := parseHeader(record); ok {
			columns = names
			continue
		}
		if strings.TrimSpace(strings.Join(record, "")) == "" {
			continue
		}
		row, ms, err := columns.parse(record)
		if err != nil {
			line, _ := records.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		key := [2]string{row.Label, row.Phase}
		s := byKey[key]
		if s == nil {
			s = &Summary{Label: row.Label, Phase: row.Phase}
			byKey[key], summaries = s, append(summaries, s)
		}
		s.Add(ms, row.Success)
	}
	for _, s := range summaries {
		s.Compute()
	}
	slices.SortFunc(summaries, func(a, b *Summary) int { return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.Phase, b.Phase)) })
	return summaries, nil
}

// newReader splits fields as the header does, since a spreadsheet may have saved the log with another separator.
func newReader(log string) *csv.Reader {
	records := csv.NewReader(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(log)))
	records.FieldsPerRecord, records.LazyQuotes = -1, true
	if i := strings.IndexAny(log, ",;\t"); i >= 0 {
		records.Comma = rune(log[i])
	}
	return records
}

// layout is the names of a log's columns.
type layout []string

func parseHeader(record []string) (names layout, ok bool) {
	for _, name := range record {
		names = append(names, strings.ToLower(strings.TrimSpace(name)))
	}
	return names, !slices.ContainsFunc([]string{"label", "phase", "time_ms", "success"}, func(name string) bool { return !slices.Contains(names, name) })
}

func (l layout) parse(record []string) (row Row, ms float64, err error) {
	extra, label := len(record)-len(l), slices.Index(l, "label")
	if extra < 0 {
		return row, 0, fmt.Errorf("%.80q does not have the columns %s", strings.Join(record, ","), strings.Join(l, ","))
	}
	// JobTimer does not quote a label that holds commas.
	record = slices.Replace(record, label, label+extra+1, strings.Join(record[label:label+extra+1], ","))
	field := func(name string) string { return strings.TrimSpace(record[slices.Index(l, name)]) }
	row = Row{Label: field("label"), Phase: field("phase"), Success: field("success") == "1"}
	whole, err := strconv.ParseUint(field("time_ms"), 10, 53)
	switch {
	case row.Phase != Job && row.Phase != Total:
		return row, 0, fmt.Errorf("the phase is %.40q, not job or total: want the columns %s", row.Phase, header)
	case err != nil:
		return row, 0, fmt.Errorf("time_ms is %.40q, not a whole number", field("time_ms"))
	case !row.Success && field("success") != "0":
		return row, 0, fmt.Errorf("success is %.40q, not 1 or 0", field("success"))
	}
	return row, float64(whole), nil
}

// Add counts a run, which came after those before it.
func (s *Summary) Add(ms float64, success bool) {
	if s.Count++; success {
		s.times = append(s.times, ms)
	}
}

// Compute fills in the figures, once all of the runs have been added.
func (s *Summary) Compute() {
	n := len(s.times)
	if s.Failed = s.Count - n; n == 0 {
		return
	}
	for _, ms := range s.times {
		s.Mean += ms
	}
	s.Mean, s.Median, s.Slowest = s.Mean/float64(n), median(s.times), slices.Max(s.times)
	if k := min(n/2, trendRuns); k > 0 {
		if before := median(s.times[n-2*k : n-k]); before > 0 {
			s.Trend = new(median(s.times[n-k:])/before - 1)
		}
	}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
