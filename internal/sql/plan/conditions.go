package plan

import "github.com/windrow-project/windrow/internal/sql/types"

// Conjuncts lists the conditions that e joins with AND. A nil e has none.
func Conjuncts(e Expr) []Expr {
	if e == nil {
		return nil
	}
	call, ok := e.(*Call)
	if !ok || call.Name != And {
		return []Expr{e}
	}
	var list []Expr
	for _, arg := range call.Args {
		list = append(list, Conjuncts(arg)...)
	}
	return list
}

// AllOf joins conditions with AND. It returns nil for none.
func AllOf(conditions []Expr) Expr { return connect(And, conditions) }

// AnyOf joins conditions with OR. It returns nil for none.
func AnyOf(conditions []Expr) Expr { return connect(Or, conditions) }

func connect(name string, conditions []Expr) Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return &Call{Name: name, Args: conditions, Result: types.Boolean}
}

// Where filters n by all of the conditions, if there are any.
func Where(n Node, conditions []Expr) Node {
	if len(conditions) == 0 {
		return n
	}
	return &Filter{Input: n, Condition: AllOf(conditions)}
}
