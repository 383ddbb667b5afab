package warehouse

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/windrow-project/windrow/internal/access"
	"github.com/windrow-project/windrow/internal/catalog"
	"github.com/windrow-project/windrow/internal/sql/schema"
)

// Every lookup by name, and every commit, goes by the caller in its context. What belongs to another
// project and has not been granted is simply absent, so that no error or hint can tell of it.

// Grant lets a project read a table, a view or a function of another.
type Grant struct {
	Grantee, Project string
	Kind             string // GrantOnTable or GrantOnFunction
	Name             string
}

// The kinds of Grant.
const (
	GrantOnTable    = "TABLE"
	GrantOnFunction = "FUNCTION"
)

// SetGrant gives or takes back a grant on something that exists.
func (s *Snapshot) SetGrant(ctx context.Context, g Grant, given bool) error {
	if err := access.From(ctx).Need(access.Admin, "change grants"); err != nil {
		return err
	}
	if _, err := s.w.Project(ctx, g.Grantee); err != nil {
		return err
	}
	object := g.Name
	if g.Kind == GrantOnTable {
		t, err := s.Resolve(ctx, g.Project, g.Name)
		if err != nil {
			return err
		}
		object = fmt.Sprint(t.ID)
	} else if f, err := s.Function(ctx, g.Project, g.Name); f == nil {
		return cmp.Or(err, fmt.Errorf("function %s.%s does not exist", g.Project, g.Name))
	}
	change := `DELETE FROM grants WHERE grantee = $1 AND project = $2 AND kind = $3 AND object = $4`
	if given {
		change = `INSERT INTO grants VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`
	}
	return s.w.Catalog.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec(change, g.Grantee, g.Project, g.Kind, object)
		return err
	})
}

// Grants lists those that a project has given or been given.
func (s *Snapshot) Grants(ctx context.Context, project string) (list []Grant, err error) {
	var g Grant
	err = catalog.Each(ctx, s.w.Catalog, `SELECT grantee, g.project, kind, coalesce(t.name, object) FROM grants g
		LEFT JOIN tables t ON kind = 'TABLE' AND CAST(t.id AS TEXT) = object AND `+visible+`
		WHERE $2 IN (grantee, g.project) AND (kind <> 'TABLE' OR t.id IS NOT NULL) ORDER BY 2, 3, 4, 1`,
		[]any{s.seq, project}, []any{&g.Grantee, &g.Project, &g.Kind, &g.Name}, func() error {
			list = append(list, g)
			return nil
		})
	return list, err
}

// inSight keeps, of the names of a project's tables or functions, those that the caller may read.
func (s *Snapshot) inSight(ctx context.Context, project, kind string, names []string) ([]string, error) {
	caller := access.From(ctx)
	if project = strings.ToLower(project); caller.In(project) {
		return names, nil
	}
	grants, err := s.Grants(ctx, caller.Project)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(grants, Grant{caller.Project, project, kind, name}) }), nil
}

// hidden reports whether the caller may not read a table or a function, or that cannot be told.
func (s *Snapshot) hidden(ctx context.Context, project, kind, name string) (bool, error) {
	seen, err := s.inSight(ctx, project, kind, []string{name})
	return len(seen) == 0, err
}

// seesResources leaves another project's to a runner, which needs them to call a granted function.
func seesResources(ctx context.Context, project string) bool {
	caller := access.From(ctx)
	return caller.In(project) || caller.Has(access.Runner)
}

// authorize refuses changes that the caller may not make.
func authorize(ctx context.Context, changes []Change) error {
	caller := access.From(ctx)
	for _, change := range changes {
		project, role := scopeOf(change)
		if err := cmp.Or(caller.Need(role, "make this change"), caller.Enter(strings.ToLower(project))); err != nil {
			return err
		}
	}
	return nil
}

// scopeOf returns the project that a change is to, and the role that it takes.
func scopeOf(change Change) (project string, role access.Role) {
	var t *schema.Table
	switch c := change.(type) {
	case CreateTable:
		if t = c.Table; t.External != nil {
			return t.Project, access.Runner
		}
	case DropTable:
		t = c.Table
	case AlterTable:
		t = c.Table
	case Write:
		t = c.Table
	case AddPartition:
		t = c.Table
	case DropPartition:
		t = c.Table
	case RenamePartition:
		t = c.Table
	case Touch:
		t = c.Table
	case SetExpiry:
		t = c.Table
	case Restore:
		return c.Project, access.Writer
	case CreateFunction:
		return c.Function.Project, access.Writer
	case DropFunction:
		return c.Project, access.Writer
	case AddResource:
		return c.Resource.Project, access.Runner
	case DropResource:
		return c.Project, access.Runner
	default:
		return "", access.Admin
	}
	return t.Project, access.Writer
}
