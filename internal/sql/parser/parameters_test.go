package parser

import (
	"strings"
	"testing"
	"time"
)

// The run is scheduled for 2024-03-01 02:30:00.
var leapDay = time.Date(2024, 2, 29, 2, 30, 0, 0, time.UTC)

func TestFill(t *testing.T) {
	parameters := Parameters{Values: map[string]string{"n": "7", "path": "$[0].a", "again": "${n}", "a.result": `$bizdate'"\`, "b.result": "-1.5,x"}, Date: leapDay}
	for _, c := range []struct {
		text, want string
		usedDate   bool
	}{
		{"SELECT ${n}, '${n}${n}' FROM t_${n}, `${n}`", "SELECT 7, '77' FROM t_7, `7`", false},
		{"SELECT '${bizdate}', ${bdp.system.cyctime}, ${yyyy-mm-dd}", "SELECT '20240229', 20240301023000, 2024-02-29", true},
		{"-- it's ${gone}\nSELECT /* ${gone} */ '--${n}'", "-- it's ${gone}\nSELECT /* ${gone} */ '--7'", false},
		{"SELECT '${path}', '${again}', '^a${2}', '${', '${}'", "SELECT '$[0].a', '${n}', '^a${2}', '${', '${}'", false},
		{`SELECT '${a.result}', "${a.result}", ${b.result}`, `SELECT '$bizdate\'\"\\', "$bizdate\'\"\\", -1.5,x`, false},
		{"SET a.b=${n};", "SET a.b=7;", false},
	} {
		got, usedDate, err := Fill(c.text, parameters)
		if got != c.want || usedDate != c.usedDate || err != nil {
			t.Errorf("Fill(%q) = %q, %v, %v", c.text, got, usedDate, err)
		}
	}
	for text, want := range map[string]string{
		"SELECT\n '日 ${days}'":    "[2,5] Parse exception - parameter ${days} has no value; give it one with --param days=VALUE",
		"SELECT ${a.result}":      "put it in quotes",
		"SELECT R'(${a.result})'": "more than a word",
		"SELECT ${bizdat}":        "did you mean bizdate?",
		"SELECT ${yyyymmddhh}":    "need square brackets",
		"SELECT ${yyyymmdd-x}":    "expected a format and an offset",
		"SELECT ${yyyy-99999}":    "out of range",
	} {
		if _, _, err := Fill(text, parameters); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Fill(%q) gave %v, want %s", text, err, want)
		}
	}
	huge := Parameters{Values: map[string]string{"n": strings.Repeat("x", 1<<20)}}
	if _, _, err := Fill(strings.Repeat("${n}", 10_000), huge); err == nil {
		t.Error("filling made a script past the limit")
	}
}

func TestSchedulingParameters(t *testing.T) {
	for value, want := range map[string]string{
		"$bizdate": "20240229", "${yyyymmdd}": "20240229", "${yyyy-mm-dd}": "2024-02-29", "d$bizdate-${yy}": "d20240229-24",
		"${yyyymmdd-7}": "20240222", "${yyyymmdd-7*2}": "20240215", "${yyyy-mm-dd+1}": "2024-03-01",
		"${yyyymm-1}": "202401", "${yyyy-1}": "2023", "${yyyyMMdd}": "20240229",
		"$cyctime": "20240301023000", "$[yyyymmddhh24miss]": "20240301023000", "$[hh24]": "02", "$[hh24:mi:ss]": "02:30:00",
		"$[yyyymmdd-1]": "20240229", "$[hh24-1/24]": "01", "$[hh24mi-15/24/60]": "0215", "$[hh-3/24]": "11", "$[ddhh24-1-1/24]": "2901",
		"$[add_months(yyyymmdd,-1)]": "20240201", "$[add_months(yyyymm,-12*2)]": "202203",
		"$bizmonth": "202402", "$gmtdate": "20240301",
	} {
		got, usedDate, err := Fill("${p}", Parameters{Values: map[string]string{"p": value}, Date: leapDay})
		if got != want || !usedDate || err != nil {
			t.Errorf("%s gave %q, %v, %v; want %s", value, got, usedDate, err, want)
		}
	}
	monthEnd := Parameters{Date: time.Date(2024, 3, 31, 0, 0, 0, 0, time.UTC)}
	if got, _, _ := Fill("${yyyymm-1}", monthEnd); got != "202402" {
		t.Errorf("a month before March 31 is %s", got)
	}
}
