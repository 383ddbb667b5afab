package streaming

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/windrow-project/windrow/internal/javafmt"
	"github.com/windrow-project/windrow/internal/mapreduce/shuffle"
)

// An aggregator is one of the functions of `-reducer aggregate`, at work on one key.
type aggregator interface {
	add(value string, count int64) error
	// partial returns values that stand for all those added, for a later aggregator.
	partial() []string
	result() string
}

func newAggregator(function string) aggregator {
	switch function {
	case "LongValueSum":
		return &longFold{0, func(sum, n, count int64) int64 { return sum + n*count }}
	case "LongValueMax":
		return &longFold{math.MinInt64, func(most, n, _ int64) int64 { return max(most, n) }}
	case "LongValueMin":
		return &longFold{math.MaxInt64, func(least, n, _ int64) int64 { return min(least, n) }}
	case "DoubleValueSum":
		return new(doubleSum)
	case "StringValueMax":
		return &stringExtreme{sign: 1}
	case "StringValueMin":
		return &stringExtreme{sign: -1}
	case "UniqValueCount":
		return uniqueValues{}
	case "ValueHistogram":
		return histogram{}
	}
	return nil
}

// aggregate reads records of the form Function:id→value. As a reducer it emits id→result; as a
// combiner it emits records of the same form.
func aggregate(in shuffle.Source, emit func(key, value string), final bool) error {
	for r := in.Next(); r != nil; {
		key := r.Key
		function, id, ok := strings.Cut(key, ":")
		a := newAggregator(function)
		if !ok || a == nil {
			return fmt.Errorf("aggregate: the key %.100q is not FUNCTION:ID; the functions are LongValueSum, LongValueMax, LongValueMin, "+
				"DoubleValueSum, StringValueMax, StringValueMin, UniqValueCount and ValueHistogram", key)
		}
		for ; r != nil && r.Key == key; r = in.Next() {
			if err := a.add(r.Value, r.Count); err != nil {
				return fmt.Errorf("aggregate: key %.100q: %w", key, err)
			}
		}
		if final {
			emit(id, a.result())
			continue
		}
		for _, value := range a.partial() {
			emit(key, value)
		}
	}
	return nil
}

func parseLong(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.100q is not a whole number of 64 bits", text)
	}
	return n, nil
}

type longFold struct {
	value int64
	fold  func(value, n, count int64) int64
}

func (f *longFold) add(value string, count int64) error {
	n, err := parseLong(value)
	f.value = f.fold(f.value, n, count)
	return err
}

func (f *longFold) partial() []string { return []string{f.result()} }
func (f *longFold) result() string    { return strconv.FormatInt(f.value, 10) }

type doubleSum float64

func (s *doubleSum) add(value string, count int64) error {
	x, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil && !math.IsInf(x, 0) {
		return fmt.Errorf("%.100q is not a number", value)
	}
	for range count { // a product would round differently from Hadoop's sum
		*s += doubleSum(x)
	}
	return nil
}

func (s *doubleSum) partial() []string { return []string{s.result()} }
func (s *doubleSum) result() string    { return javafmt.Double(float64(*s)) }

type stringExtreme struct {
	sign  int // of a better value's comparison with the best so far
	best  string
	found bool
}

func (e *stringExtreme) add(value string, _ int64) error {
	if !e.found || strings.Compare(value, e.best) == e.sign {
		e.best, e.found = value, true
	}
	return nil
}

func (e *stringExtreme) partial() []string { return []string{e.best} }
func (e *stringExtreme) result() string    { return e.best }

type uniqueValues map[string]bool

func (u uniqueValues) add(value string, _ int64) error {
	if !u[value] {
		u[strings.Clone(value)] = true // or it would keep its whole block alive
	}
	return nil
}

func (u uniqueValues) partial() []string { return slices.Sorted(maps.Keys(u)) }
func (u uniqueValues) result() string    { return strconv.Itoa(len(u)) }

// histogram counts items, each given as item or item→count.
type histogram map[string]int64

func (h histogram) add(item string, count int64) error {
	if tab := strings.LastIndexByte(item, '\t'); tab >= 0 {
		n, err := parseLong(item[tab+1:])
		if err != nil {
			return err
		}
		item, count = item[:tab], count*n
	}
	h[strings.Clone(item)] += count
	return nil
}

func (h histogram) partial() []string {
	items := slices.Sorted(maps.Keys(h))
	for i, item := range items {
		items[i] += "\t" + strconv.FormatInt(h[item], 10)
	}
	return items
}

// result describes the counts: how many, their least, median, greatest, mean and deviation.
func (h histogram) result() string {
	counts := slices.Sorted(maps.Values(h))
	n := len(counts)
	var total int64
	for _, count := range counts {
		total += count
	}
	mean, squares := float64(total)/float64(n), 0.0
	for _, count := range counts {
		d := float64(count) - mean
		squares += float64(d * d) // the conversion forbids a fused multiply-add, which Java does not use
	}
	return fmt.Sprintf("%d\t%d\t%d\t%d\t%s\t%s", n, counts[0], counts[n/2], counts[n-1],
		javafmt.Double(mean), javafmt.Double(math.Sqrt(squares/float64(n))))
}
