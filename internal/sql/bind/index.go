package bind

import (
	"fmt"
	"hash/maphash"
	"time"

	"github.com/windrow-project/windrow/internal/sql/plan"
)

// An exprIndex finds the column that already computes an expression, by the expression's
// structure. Hashing keeps a query of a thousand keys or aggregates linear.
type exprIndex struct {
	seed    maphash.Seed
	entries map[uint64][]plan.Assignment
	hashes  map[plan.Expr]uint64
	columns plan.Bindings // the entries that are plain columns
}

func newIndex() *exprIndex {
	return &exprIndex{seed: maphash.MakeSeed(), entries: map[uint64][]plan.Assignment{}, hashes: map[plan.Expr]uint64{}, columns: plan.Bindings{}}
}

func (x *exprIndex) find(e plan.Expr) (plan.Column, bool) {
	for _, entry := range x.entries[x.hash(e)] {
		if plan.Same(entry.Expr, e) {
			return entry.Column, true
		}
	}
	return plan.Column{}, false
}

// add records an assignment, unless its expression is known. It returns the column that computes it.
func (x *exprIndex) add(a plan.Assignment) (column plan.Column, added bool) {
	if known, ok := x.find(a.Expr); ok {
		return known, false
	}
	hash := x.hash(a.Expr)
	x.entries[hash] = append(x.entries[hash], a)
	if ref, ok := a.Expr.(*plan.Ref); ok {
		x.columns[ref.Column.ID] = a.Column.Ref()
	}
	return a.Column, true
}

// replace puts a column in place of each largest part of e that is known. Constants stay, since
// many functions need theirs.
func (x *exprIndex) replace(e plan.Expr) plan.Expr {
	if _, isConstant := e.(*plan.Literal); isConstant {
		return e
	}
	if column, ok := x.find(e); ok {
		return column.Ref()
	}
	e = plan.MapArgs(e, x.replace)
	if _, isQuery := e.(*plan.Subquery); isQuery {
		return plan.Substitute(e, x.columns)
	}
	return e
}

func (x *exprIndex) hash(e plan.Expr) uint64 {
	switch e := e.(type) {
	case *plan.Ref:
		return uint64(e.Column.ID)
	case *plan.Literal:
		if instant, ok := e.Value.(time.Time); ok {
			return uint64(instant.Unix())
		}
		return maphash.Comparable(x.seed, e.Value)
	case *plan.Subquery:
		return maphash.Comparable(x.seed, e.Query)
	case *plan.Call:
		hash, known := x.hashes[e]
		if !known {
			hash = maphash.String(x.seed, e.Name)
			for _, arg := range e.Args {
				hash = maphash.Comparable(x.seed, [2]uint64{hash, x.hash(arg)})
			}
			x.hashes[e] = hash
		}
		return hash
	}
	return 0 // equal lambdas may differ in the ids of their parameters
}

// asExpr gives a call of an aggregate the shape of an expression, for an exprIndex to compare.
func asExpr(call plan.AggCall, more ...plan.Expr) plan.Expr {
	parts := []plan.Expr{&plan.Call{Args: call.Args}, plan.Bool(call.Distinct), call.Filter, sortExpr(call.OrderBy)}
	return &plan.Call{Name: call.Name, Args: append(parts, more...)}
}

func windowExpr(w plan.WindowItem) plan.Expr {
	parts := []plan.Expr{&plan.Call{Args: w.PartitionBy}, sortExpr(w.OrderBy)}
	if f := w.Frame; f != nil {
		parts = append(parts, plan.String(fmt.Sprintln(f.Unit, f.Start.Kind, f.End.Kind, f.Exclude)), f.Start.Offset, f.End.Offset)
	}
	return asExpr(w.Call, parts...)
}

func sortExpr(keys []plan.SortKey) plan.Expr {
	list := &plan.Call{}
	for _, key := range keys {
		list.Args = append(list.Args, key.Expr, plan.Bool(key.Descending), plan.Bool(key.NullsFirst))
	}
	return list
}
