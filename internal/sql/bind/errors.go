package bind

import (
	"errors"
	"fmt"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/suggest"
)

// failure carries an error from where it is found to catch.
type failure struct{ err error }

// catch, deferred, turns a failure into the function's error.
func catch(err *error) {
	switch recovered := recover().(type) {
	case nil:
	case failure:
		*err = recovered.err
	default:
		panic(recovered)
	}
}

// fail abandons the statement with a semantic error at span.
func fail(span diag.Span, format string, args ...any) {
	check(span, diag.Errorf(diag.Semantic, format, args...))
}

// failHint is fail with advice, such as the result of suggest.Hint.
func failHint(span diag.Span, hint, format string, args ...any) {
	err := diag.Errorf(diag.Semantic, format, args...)
	err.Hint = hint
	check(span, err)
}

// unresolved reports that nothing of a kind, such as "column", has the name.
func unresolved(span diag.Span, kind, name string, known []string) {
	failHint(span, suggest.Hint(name, known), "%s %s cannot be resolved", kind, name)
}

// check abandons the statement if there is an error, which it points at span unless it has a place.
func check(span diag.Span, err error) {
	if err == nil {
		return
	}
	if located, ok := errors.AsType[*diag.Error](err); ok {
		_ = located.At(span) // which changes it in place
	}
	panic(failure{err})
}

// checkDistinct refuses a list that gives a name twice.
func checkDistinct(kind string, names []ast.Ident) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name.Name] {
			fail(name.Span, "%s %s is named twice", kind, name.Name)
		}
		seen[name.Name] = true
	}
}

// counted words a count, as in "1 column" or "2 columns".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
