package keyfield

import (
	"bytes"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, options, separator string) *Fields {
	t.Helper()
	f, err := Parse(options, separator)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *Fields) compare(a, b string) int {
	return bytes.Compare(f.AppendSortKey(nil, a), f.AppendSortKey(nil, b))
}

// The vectors are the output of Hadoop 3.4.2.
func TestHashPartition(t *testing.T) {
	for key, want := range map[string][4]int{
		"": {1, 1, 1, 1}, "a": {128, 0, 2, 8}, "the": {144592, 0, 1, 2}, "hello": {127791473, 1, 2, 3},
		"Congress": {1973207961, 1, 0, 1}, "20010101": {505150466, 0, 2, 6}, "a\tb": {123385, 1, 1, 5},
		"é": {-1017, 1, 2, 1}, "日本": {43436899, 1, 1, 9},
	} {
		if got := [4]int{int(hashBytes(1, key)), HashPartition(key, 2), HashPartition(key, 3), HashPartition(key, 10)}; got != want {
			t.Errorf("%q: got %v, want %v", key, got, want)
		}
	}
}

func TestFieldPartition(t *testing.T) {
	for options, want := range map[string]int{
		"-k1,1": 1568, "-k1,2": 46758063, "-k 1,1 -k2,2": 1508417, "-k2": 1450423400, "-k1.2,1.2": 49, "-k5,5": 0,
	} {
		if got := mustParse(t, options, ".").Partition("11.12.1.2", 1<<31); got != want {
			t.Errorf("%s: got %d, want %d", options, got, want)
		}
	}
	if got := mustParse(t, "", ".").Partition("hello", 1<<31); got != 99162322 {
		t.Errorf("no spec: got %d, want Java's String.hashCode", got)
	}
}

func TestOrder(t *testing.T) {
	const sample = "a:9 b:10 a:10 b:-2 a:1.5"
	for _, c := range []struct{ options, keys, want string }{
		{"-k1,1 -k2,2nr", sample, "a:10 a:9 a:1.5 b:10 b:-2"},
		{"-k2,2n -k1,1r", sample, "b:-2 a:1.5 a:9 b:10 a:10"},
		{"-r -k1,1 -k2,2n", sample, "b:-2 b:10 a:1.5 a:9 a:10"},
		{"-k1,1", sample, "a:9 a:10 a:1.5 b:10 b:-2"},
		{"", "é a Z 9 10", "10 9 Z a é"},
		{"-r", "a ab b", "b ab a"},
		{"-nr", "007 x -1 7 +5 1e9", "007 7 1e9 x +5 -1"},
		{"-k2,2", "a:x b: c", "c b: a:x"},
		{"-k2,2r", "c b: a:x", "a:x b: c"},
		{"-k1.2,1.3", "azz bya cyb", "bya cyb azz"},
		{"-k1,1 -k2,2", "a\x00:a a:z", "a:z a\x00:a"},
	} {
		keys := strings.Fields(c.keys)
		slices.SortStableFunc(keys, mustParse(t, c.options, ":").compare)
		if got := strings.Join(keys, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.options, got, c.want)
		}
	}
}

func TestNumbersSortByValue(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	number := func() (string, *big.Rat) {
		zeros := strings.Repeat("0", []int{0, 0, 1, 253, 254, 300}[rng.IntN(6)])
		text := fmt.Sprintf("%s%02d%s.%d0", []string{"", "-"}[rng.IntN(2)], rng.IntN(12), zeros, rng.IntN(12))
		value, _ := new(big.Rat).SetString(text)
		return text, value
	}
	f := mustParse(t, "-n", "\t")
	for range 5000 {
		a, x := number()
		b, y := number()
		if got := f.compare(a, b); got != x.Cmp(y) {
			t.Fatalf("%s against %s: got %d", a, b, got)
		}
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for _, options := range []string{"-k", "-k0", "-k1.0", "-k1,", "-k1,2x", "-kn", "-t:", "k1", "-", "-k+1", "-k99999999999"} {
		if _, err := Parse("-k1,1 "+options, "\t"); err == nil || !strings.Contains(err.Error(), `"`+options+`"`) {
			t.Errorf("%s: got %v", options, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-k1,1 -k2.2n,3.1r", ":", "a:1:2", "a:-1.5")
	f.Add("-nr -k 2", "::", "", "x::\x00")
	f.Fuzz(func(t *testing.T, options, separator, a, b string) {
		fields, err := Parse(options, separator)
		if err != nil {
			return
		}
		if p := fields.Partition(a, 7); p < 0 || p >= 7 {
			t.Errorf("partition %d of 7", p)
		}
		if x, y := fields.AppendSortKey(nil, a), fields.AppendSortKey(nil, b); len(x) < len(y) && bytes.HasPrefix(y, x) {
			t.Errorf("sort key %q starts %q", x, y)
		}
	})
}
