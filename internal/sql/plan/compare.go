package plan

import (
	"reflect"
	"slices"
)

// Same reports whether two expressions have the same structure. The parameters of lambdas may differ in id.
func Same(a, b Expr) bool {
	switch a := a.(type) {
	case *Ref:
		b, ok := b.(*Ref)
		return ok && a.Column.ID == b.Column.ID
	case *Literal:
		b, ok := b.(*Literal)
		return ok && a.Result.Equal(b.Result) && reflect.DeepEqual(a.Value, b.Value)
	case *Call:
		b, ok := b.(*Call)
		return ok && a.Name == b.Name && a.Result.Equal(b.Result) && slices.EqualFunc(a.Args, b.Args, Same)
	case *Lambda:
		b, ok := b.(*Lambda)
		return ok && len(a.Params) == len(b.Params) && Same(a.Body, Substitute(b.Body, Renaming(b.Params, a.Params)))
	case *Subquery:
		b, ok := b.(*Subquery)
		return ok && a.Kind == b.Kind && a.Query == b.Query && slices.EqualFunc(a.Operands, b.Operands, Same)
	}
	return a == b
}

// SameCall reports whether two aggregate calls have the same structure.
func SameCall(a, b AggCall) bool {
	return a.Name == b.Name && a.Distinct == b.Distinct && a.Result.Equal(b.Result) &&
		slices.EqualFunc(a.Args, b.Args, Same) && Same(a.Filter, b.Filter) && slices.EqualFunc(a.OrderBy, b.OrderBy, SameKey)
}

// SameKey reports whether two sort keys order rows alike.
func SameKey(a, b SortKey) bool {
	return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && Same(a.Expr, b.Expr)
}
