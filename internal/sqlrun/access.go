package sqlrun

import (
	"context"
	"errors"

	"github.com/windrow-project/windrow/internal/access"
	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/stmt"
	"github.com/windrow-project/windrow/internal/sql/types"
	"github.com/windrow-project/windrow/internal/warehouse"
)

// authorize refuses a kind of statement that the caller's role does not allow, before it does any
// work. Which projects' tables it can see and change is for the warehouse to say.
func authorize(ctx context.Context, source ast.Statement) error {
	caller := access.From(ctx)
	switch s := source.(type) {
	case *ast.Query, *ast.Explain, *ast.Show, *ast.ShowTable, *ast.Describe, *ast.Set, *ast.Use, *ast.Declare, *ast.Assign, *ast.If, *ast.Unsupported:
		return nil
	case *ast.CreateSQLFunction:
		if s.Temporary {
			return nil
		}
		if hasTransform(s) {
			return caller.Need(access.Runner, "store a TRANSFORM")
		}
	case *ast.CreateView:
		if hasTransform(s) {
			return caller.Need(access.Runner, "store a TRANSFORM")
		}
	case *ast.CreateFunction, *ast.AddResource:
		return caller.Need(access.Runner, "add code or files")
	case *ast.CreateTable:
		if s.External {
			return caller.Need(access.Runner, "name a LOCATION")
		}
	}
	return caller.Need(access.Writer, "change tables")
}

// hasTransform finds a command in a definition, which whoever next used it would run.
func hasTransform(definition ast.Statement) (found bool) {
	ast.Inspect(definition, func(n ast.Node) bool {
		_, is := n.(*ast.Transform)
		found = found || is
		return !found
	})
	return found
}

// asDiagnostic gives a refusal MaxCompute's code.
func asDiagnostic(err error) error {
	if errors.Is(err, access.ErrDenied) {
		return diag.Errorf(diag.Authorization, "%v", err)
	}
	return err
}

func (t *transaction) grant(ctx context.Context, s *stmt.Grant) error {
	if t.warming {
		return nil
	}
	return t.snapshot.SetGrant(ctx, warehouse.Grant{Grantee: s.Grantee, Project: s.Project, Kind: s.Kind, Name: s.Name}, !s.Revoke)
}

func (t *transaction) showGrants(ctx context.Context, project string) error {
	if _, err := t.Warehouse.Project(ctx, project); err != nil {
		return err
	}
	grants, err := t.snapshot.Grants(ctx, project)
	result := &Result{Columns: []types.Field{{Name: "kind", Type: types.String}, {Name: "name", Type: types.String}, {Name: "granted_to", Type: types.String}}}
	for _, g := range grants {
		result.rows = append(result.rows, []any{g.Kind, g.Project + "." + g.Name, g.Grantee})
	}
	t.results = append(t.results, result)
	return err
}
