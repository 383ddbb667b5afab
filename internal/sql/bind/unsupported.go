package bind

import (
	"fmt"
	"slices"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
)

// Unsupported returns the error for a piece of syntax that Windrow reads but cannot run, whatever
// the catalog holds. It looks at n alone, not below it, and returns nil if there is no such error.
func Unsupported(n ast.Node) *diag.Error {
	what := ""
	switch n := n.(type) {
	case *ast.Unsupported:
		what = n.What
	case *ast.CreateFunction:
		if language := foreignLanguage(n); language != "" {
			what = "a function written in " + language
		}
	case *ast.AddResource:
		if n.Kind == "JAR" {
			what = "ADD JAR"
		}
	case *ast.Transform:
		for _, p := range slices.Concat(n.InputFormat, n.OutputFormat) {
			if !isLineFormat(p) {
				what = fmt.Sprintf("a TRANSFORM whose ROW FORMAT has %s %q", p.Key, p.Value)
			}
		}
	case *ast.Drop:
		if n.What == "PROJECT" {
			what = "DROP PROJECT"
		}
	case *ast.CreateTable:
		switch {
		case n.As != nil && (n.Columns != nil || n.PartitionedBy != nil):
			what = "CREATE TABLE … AS with a list of columns or partitions"
		case n.External && externalFormat(n.StoredAs) == "":
			what = "an external table stored as " + n.StoredAs
		}
	}
	if what == "" {
		return nil
	}
	return diag.Errorf(diag.Semantic, "%s is not supported", what).At(n.Pos())
}
