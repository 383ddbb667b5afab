package bind

import (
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
		what = "a function written in Python or Java"
	case *ast.AddResource:
		what = "ADD " + n.Kind
	case *ast.Transform:
		what = "SELECT TRANSFORM"
	case *ast.Describe:
		if n.What == "RESOURCE" {
			what = "DESC RESOURCE"
		}
	case *ast.Drop:
		if n.What == "RESOURCE" || n.What == "PROJECT" {
			what = "DROP " + n.What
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
