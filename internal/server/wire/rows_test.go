package wire

import (
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/windrow-project/windrow/internal/sql/types"
	"github.com/windrow-project/windrow/internal/sql/value"
)

func sample(t testing.TB) []byte {
	var out bytes.Buffer
	fields := []types.Field{{Type: types.Bigint}, {Type: types.Map(types.String, types.Array(types.Datetime))}}
	rows := [][]any{{int64(1), value.Map{{Key: "a", Value: []any{time.Unix(1, 0).UTC()}}}}, {nil, nil}}
	if err := WriteRows(&out, fields, false, value.Listed(rows), 0, Exact); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func count(text []byte) (n int, err error) {
	_, _, rows, err := ReadRows(io.NopCloser(bytes.NewReader(text)))
	if err != nil {
		return 0, err
	}
	for rows.Next() {
		n++
	}
	return n, rows.Err()
}

func TestACutResultIsNeverTakenForWhole(t *testing.T) {
	text := sample(t)
	for length := range len(text) + 1 {
		if n, err := count(text[:length]); err == nil && n != 2 || err != nil && length == len(text) {
			t.Errorf("%q has %d rows (%v)", text[:length], n, err)
		}
	}
}

func FuzzReadRows(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, text []byte) {
		if n, _ := count(text); n > bytes.Count(text, []byte("["))+bytes.Count(text, []byte("null")) {
			t.Errorf("%q has %d rows", text, n)
		}
	})
}
