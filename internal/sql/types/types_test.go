package types

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func mustParse(t *testing.T, text string) Type {
	t.Helper()
	parsed, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return parsed
}

func TestCommonAndComparable(t *testing.T) {
	for _, c := range []struct{ a, b, common, comparable string }{
		{"tinyint", "bigint", "BIGINT", "BIGINT"},
		{"bigint", "float", "FLOAT", "DOUBLE"},
		{"int", "decimal(5,2)", "DECIMAL(12,2)", "DECIMAL(12,2)"},
		{"decimal(38,0)", "decimal", "DECIMAL(38,6)", "DECIMAL(38,18)"},
		{"decimal", "float", "DOUBLE", "DOUBLE"},
		{"string", "int", "STRING", "DOUBLE"},
		{"string", "decimal(5,2)", "STRING", "DECIMAL(38,18)"},
		{"string", "date", "STRING", "DATETIME"},
		{"char(2)", "varchar(9)", "STRING", "STRING"},
		{"date", "timestamp", "TIMESTAMP", "TIMESTAMP"},
		{"array<int>", "array<string>", "ARRAY<STRING>", "ARRAY<DOUBLE>"},
		{"boolean", "int", "", ""},
		{"boolean", "string", "", ""},
		{"datetime", "bigint", "", ""},
		{"array<int>", "string", "", ""},
		{"struct<a:int>", "struct<a:int,b:int>", "", ""},
	} {
		check := func(name string, rule func(a, b Type) (Type, bool), want string) {
			a, b := mustParse(t, c.a), mustParse(t, c.b)
			for _, pair := range [][2]Type{{a, b}, {b, a}} {
				if got, ok := rule(pair[0], pair[1]); ok != (want != "") || ok && got.String() != want {
					t.Errorf("%s(%s, %s) = %s, %t; want %q", name, pair[0], pair[1], got, ok, want)
				}
			}
		}
		check("Common", Common, c.common)
		check("Comparable", Comparable, c.comparable)
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"Map<string, ARRAY<decimal(5)>>": "MAP<STRING,ARRAY<DECIMAL(5,0)>>",
		"Id int, `a b`: varchar(3)":      "STRUCT<Id:INT,a b:VARCHAR(3)>",
		"date date":                      "STRUCT<date:DATE>",
		"array<int":                      `expected ">", not ""`,
		"a int, A int":                   `the field name "A" is empty or repeated`,
		"decimal(39)":                    `expected a number from 1 to 38, not "39"`,
		"array<integer>":                 `"integer" is not a type`,
		strings.Repeat("array<", 99):     "types nest 20 deep at most",
	} {
		parsed, err := Parse(text)
		var got any = parsed
		if err != nil {
			got = err
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%.30s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("map<string,array<decimal(5,2)>>")
	f.Add("a int, b struct<c:char(2)>")
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := Parse(text); err == nil && !parsed.Contains(KindStruct) && !mustParse(t, parsed.String()).Equal(parsed) {
			t.Errorf("%s does not read back", parsed)
		}
	})
}

func TestWallClockAgreesWithPackageTime(t *testing.T) {
	for want := time.Date(0, 1, 1, 1, 2, 3, 4000, time.UTC); want.Year() < 10000; want = want.AddDate(0, 0, 29) {
		if got, ok := ParseWallClock(want.Format(time.DateTime + ".000000")); !ok || !got.Equal(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
