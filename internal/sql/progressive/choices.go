package progressive

import (
	"slices"

	"github.com/windrow-project/windrow/internal/sql/plan"
)

// mapChoices replaces the conditions in e for which NULL acts as FALSE: those of a CASE, and e itself
// if it is a filter, each taken apart at AND and OR. Such a condition has just two outcomes.
func mapChoices(e plan.Expr, chooses bool, replace func(plan.Expr) plan.Expr) plan.Expr {
	call, isCall := e.(*plan.Call)
	connects := isCall && (call.Name == plan.And || call.Name == plan.Or)
	switch {
	case chooses && !connects:
		return replace(e)
	case !isCall:
		return e
	}
	args := make([]plan.Expr, len(call.Args))
	for i, arg := range call.Args {
		args[i] = mapChoices(arg, chooses || call.Name == plan.Case && i%2 == 0 && i < len(args)-1, replace)
	}
	return &plan.Call{Name: call.Name, Args: args, Result: call.Result}
}

// assume returns e for the rows in which a condition that mapChoices finds has the given outcome.
func assume(e, condition plan.Expr, truth, isFilter bool) plan.Expr {
	return mapChoices(e, isFilter, func(c plan.Expr) plan.Expr {
		if plan.Same(c, condition) {
			return plan.Bool(truth)
		}
		return c
	})
}

// simplify drops the branches that constant conditions rule out. It evaluates no function.
func simplify(e plan.Expr) plan.Expr {
	call, is := plan.MapArgs(e, simplify).(*plan.Call)
	if !is {
		return e
	}
	switch call.Name {
	case plan.And, plan.Or:
		deciding := plan.Bool(call.Name == plan.Or)
		if slices.ContainsFunc(call.Args, func(arg plan.Expr) bool { return plan.Same(arg, deciding) }) {
			return deciding
		}
		neutral := plan.Bool(call.Name == plan.And)
		if call.Args = slices.DeleteFunc(call.Args, func(arg plan.Expr) bool { return plan.Same(arg, neutral) }); len(call.Args) < 2 {
			return append(call.Args, neutral)[0]
		}
	case plan.Case:
		return simplifyCase(call)
	case plan.Cast:
		if isNull(call.Args[0]) {
			return plan.Null(call.Result)
		}
	}
	return call
}

func simplifyCase(call *plan.Call) plan.Expr {
	otherwise := call.Args[len(call.Args)-1]
	var branches []plan.Expr
	for branch := range slices.Chunk(call.Args[:len(call.Args)-1], 2) {
		if plan.Same(branch[0], plan.Bool(true)) {
			otherwise = branch[1]
			break
		}
		if !isFalse(branch[0]) {
			branches = append(branches, branch...)
		}
	}
	if branches == nil {
		return otherwise
	}
	return &plan.Call{Name: plan.Case, Args: append(branches, otherwise), Result: call.Result}
}

func isNull(e plan.Expr) bool {
	l, is := e.(*plan.Literal)
	return is && l.Value == nil
}

func isFalse(e plan.Expr) bool { return isNull(e) || plan.Same(e, plan.Bool(false)) }
