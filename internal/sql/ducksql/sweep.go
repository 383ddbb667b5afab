package ducksql

// SweepFunction names the table function whose one argument is a Sweep, as JSON.
const SweepFunction = "windrow_sweep"

// SweepDigits is the precision of a sweep's decimals: the most that 64 bits hold.
const SweepDigits = 18

// Sweep merges queries that each have at most one row for a key, in ascending order with NULL first.
type Sweep struct {
	Inputs  []string      `json:"inputs"`
	Columns []SweepColumn `json:"columns"` // the key, and then the states
	Groups  int64         `json:"groups"`  // about how many it leaves
}

// SweepColumn is a BIGINT, unless it is a DOUBLE or a DECIMAL of SweepDigits.
type SweepColumn struct {
	Name     string `json:"name"`
	Fold     Fold   `json:"fold,omitempty"`
	Floating bool   `json:"floating,omitempty"`
	Decimal  bool   `json:"decimal,omitempty"`
	Scale    int    `json:"scale,omitempty"`
}

// Fold is how the values of one key are put together.
type Fold int

// The folds. Doubles can only be summed.
const (
	FoldSum Fold = iota
	FoldMin
	FoldMax
)
