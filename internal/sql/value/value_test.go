package value

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/windrow-project/windrow/internal/sql/types"
)

func TestSpelling(t *testing.T) {
	instant := time.Date(2024, 3, 1, 8, 0, 0, 120e6, time.UTC)
	for _, c := range []struct {
		value any
		t     types.Type
		json  string
	}{
		{2.0, types.Double, `2.0`},
		{float32(0.1), types.Float, `0.1`},
		{1e21, types.Double, `1.0E21`},
		{-1.5e-8, types.Double, `-1.5E-8`},
		{math.Inf(-1), types.Double, `"-Infinity"`},
		{math.NaN(), types.Double, `"NaN"`},
		{Decimal("12.5"), types.Decimal(10, 2), `12.5`},
		{instant, types.Date, `"2024-03-01"`},
		{instant, types.Datetime, `"2024-03-01 08:00:00"`},
		{instant, types.Timestamp, `"2024-03-01 08:00:00.12"`},
		{[]byte("a=\x00\""), types.Binary, `"a=3D=00=22"`},
		{"{\n\"a\": 1}", types.JSON, `{"a":1}`},
		{Interval{Months: -14}, types.Interval, `"-1-2"`},
		{Interval{Days: 1, Time: -time.Hour}, types.Interval, `"0 23:00:00"`},
		{Interval{Time: -25 * time.Hour}, types.Interval, `"-1 01:00:00"`},
		{Map{{int64(1), Struct{nil}}}, types.Map(types.Int, types.Struct(types.Field{Name: "a", Type: types.Int})), `{"1":{"a":null}}`},
	} {
		if got := string(AppendJSON(nil, c.value, c.t)); got != c.json {
			t.Errorf("%v as %s: got %s, want %s", c.value, c.t, got, c.json)
		}
	}
}

func FuzzQuoted(f *testing.F) {
	f.Add("a\"\\\n\t\x00\x7f中")
	f.Fuzz(func(t *testing.T, text string) {
		var back string
		if err := json.Unmarshal(AppendQuoted(nil, text), &back); err != nil || back != string([]rune(text)) {
			t.Errorf("%q reads back as %q (%v)", text, back, err)
		}
	})
}
