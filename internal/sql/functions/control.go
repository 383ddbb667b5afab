package functions

import (
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// No SQL can name these two. The binder builds them.
const (
	raiseCall = "(raise)"
	letCall   = "(let)"
)

func controlOperators() []*Function {
	return []*Function{
		operator(raiseCall, "Fails with the message, as a MERGE does that would change a row twice.",
			as("message STRING -> ANY", "CAST(error($1) AS $T)")).fallible(),
		operator(letCall, "Computes a value once, for a SQL function that may use it many times.",
			as("value ANY, body ANY -> ANY", "invoke($2, $1)")),
	}
}

// Raise returns an expression of type t that fails with err for any row that reaches it.
func Raise(err *diag.Error, t types.Type) plan.Expr {
	return &plan.Call{Name: raiseCall, Args: []plan.Expr{plan.String(err.Error())}, Result: t}
}

// Let returns body, in which name stands for a value that is computed once.
func Let(name plan.Column, value, body plan.Expr) plan.Expr {
	return &plan.Call{Name: letCall, Args: []plan.Expr{value, &plan.Lambda{Params: []plan.Column{name}, Body: body}}, Result: body.Type()}
}
