package program

import (
	"strconv"

	"github.com/windrow-project/windrow/internal/sql/types"
)

// Step is one of the scalar functions through which the engine runs a use.
type Step string

// The steps. An aggregate is given each group's arguments as one list.
//
// A stateful table function or a command is a stream: it is fed numbered rows in order, and once it
// is closed its output is read back a page at a time.
const (
	Call    Step = "call" // a scalar function
	RowsOf  Step = "rows" // the rows that a table function gives for one row
	Total   Step = "total"
	State   Step = "state"
	Merge   Step = "merge"
	Finish  Step = "finish"
	Feed    Step = "feed"
	Close   Step = "close"
	GetPage Step = "page"
)

// Prefix begins the engine's name for every step.
const Prefix = "udf_"

// Symbol is the engine's name for a step of the use with that digest.
func (s Step) Symbol(digest string) string { return Prefix + string(s) + "_" + digest }

// Steps lists the steps that the use has. A call stands for the first.
func (u *Use) Steps() []Step {
	switch {
	case u.Kind == Scalar:
		return []Step{Call}
	case u.Kind == Aggregate:
		return []Step{Total, State, Merge, Finish}
	case u.Stateful:
		return []Step{Feed, Close, GetPage}
	}
	return []Step{RowsOf}
}

// Types returns what a step takes and gives.
func (u *Use) Types(step Step) (params []types.Type, result types.Type) {
	one := func(t types.Type) []types.Type { return []types.Type{t} }
	numbered := func(list []types.Type) []types.Type { return append(one(types.Bigint), list...) }
	switch step {
	case RowsOf:
		return u.Args, types.Array(Row(u.Results))
	case Total:
		return one(u.group()), u.Results[0]
	case State:
		return one(u.group()), types.Binary
	case Merge:
		return one(types.Array(types.Binary)), types.Binary
	case Finish:
		return one(types.Binary), u.Results[0]
	case Feed:
		return numbered(u.Args), types.Bigint
	case Close:
		return one(types.Bigint), types.Array(Row(one(types.Bigint)))
	case GetPage:
		return one(types.Bigint), types.Array(Row(numbered(u.Results)))
	}
	return u.Args, u.Results[0]
}

func (u *Use) group() types.Type {
	if len(u.Args) == 1 {
		return types.Array(u.Args[0])
	}
	return types.Array(Row(u.Args))
}

// Row is a struct of columns that are named col0, col1, ….
func Row(columns []types.Type) types.Type {
	fields := make([]types.Field, len(columns))
	for i, t := range columns {
		fields[i] = types.Field{Name: "col" + strconv.Itoa(i), Type: t}
	}
	return types.Struct(fields...)
}
