package tpc

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Compare returns an error unless Windrow's rows are those wanted, in order. NULL is empty text,
// or in a wanted row the word NULL.
func Compare(got, want [][]string) error {
	if len(got) != len(want) {
		return fmt.Errorf("got %d rows, want %d", len(got), len(want))
	}
	for i := range got {
		if !slices.EqualFunc(got[i], want[i], sameValue) {
			return fmt.Errorf("row %d is %q, want %q", i+1, got[i], want[i])
		}
	}
	return nil
}

// sameValue compares fractions to six places. A quotient or a mean of decimals is a DOUBLE in
// DuckDB, and in MaxCompute a DECIMAL that may have no more places than that.
func sameValue(got, want string) bool {
	x, gotErr := strconv.ParseFloat(got, 64)
	y, wantErr := strconv.ParseFloat(want, 64)
	if gotErr != nil || wantErr != nil || !strings.Contains(got+want, ".") {
		return got == want || got == "" && want == "NULL"
	}
	return math.Abs(x-y) <= 1e-6+1e-12*math.Abs(y)
}
