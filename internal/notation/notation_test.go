package notation

import (
	"fmt"
	"math/big"
	"os"
	"strings"
	"testing"
	"time"
)

func read(style Style, kind, text string) (any, error) {
	switch kind {
	case "integer":
		return style.Integer(text)
	case "float":
		return style.Float(text, 64)
	case "decimal":
		return style.Decimal(text, 6, 2)
	case "date":
		day, err := style.Date(text)
		return day.Format(time.DateOnly), err
	}
	t, zoned, err := style.Time(text)
	if zoned {
		return t.Format(time.RFC3339Nano), err
	}
	return t.Format("2006-01-02 15:04:05.999999999"), err
}

func TestSpellings(t *testing.T) {
	cases, err := os.ReadFile("testdata/spellings.txt")
	if err != nil {
		t.Fatal(err)
	}
	styles := map[string]Style{"point": DecimalPoint, "comma": DecimalComma, "dmy": DayFirst, "mdy": MonthFirst, "round": Round}
	for line := range strings.Lines(string(cases)) {
		fields := strings.Split(strings.TrimSpace(line), " | ")
		if len(fields) < 3 {
			continue
		}
		kind, style, _ := strings.Cut(fields[0], " ")
		want := fields[len(fields)-1]
		for _, text := range fields[1 : len(fields)-1] {
			got, err := read(styles[style], kind, text)
			if mention, refused := strings.CutPrefix(want, "! "); refused != (err != nil) ||
				refused && !strings.Contains(err.Error(), mention) || !refused && fmt.Sprint(got) != want {
				t.Errorf("%s %q: got %v, %v; want %s", fields[0], text, got, err, want)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{"-1,234.50", "12.0e1", "2025-01-31T14:30:00.5+08:00", "Fri, Jan 31st 2025 2:30 PM"} {
		f.Add(text, int64(0))
	}
	f.Fuzz(func(t *testing.T, text string, style int64) {
		for _, kind := range []string{"integer", "float", "decimal", "date", "time"} {
			_, _ = read(Style(style), kind, text)
		}
		if n, err := Style(0).Integer(text); err == nil {
			if exact, plain := new(big.Rat).SetString(text); plain && exact.Cmp(big.NewRat(n, 1)) != 0 {
				t.Errorf("%q was read as %d", text, n)
			}
		}
	})
}
