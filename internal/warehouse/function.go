package warehouse

import (
	"cmp"
	"context"
	"strings"

	"github.com/windrow-project/windrow/internal/catalog"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/schema"
)

// Function returns a user's function, or nil if there is none of that name. Functions have no
// history: a snapshot keeps to the definition that it first saw.
func (s *Snapshot) Function(ctx context.Context, project, name string) (*schema.Function, error) {
	f := &schema.Function{Project: strings.ToLower(project), Name: strings.ToLower(name)}
	key := [2]string{f.Project, f.Name}
	s.mu.Lock()
	defer s.mu.Unlock()
	if seen := s.functions[key]; seen != nil {
		return seen, nil
	}
	if hidden, err := s.hidden(ctx, f.Project, GrantOnFunction, f.Name); hidden {
		return nil, err
	}
	found, err := catalog.Row(ctx, s.w.Catalog, `SELECT definition FROM functions WHERE project = $1 AND name = $2`, []any{f.Project, f.Name}, &f.Definition)
	if !found || err != nil {
		return nil, err
	}
	s.functions[key] = f
	return f, nil
}

// FunctionNames lists a project's functions, in order.
func (s *Snapshot) FunctionNames(ctx context.Context, project string) ([]string, error) {
	names, err := catalog.Column[string](ctx, s.w.Catalog, `SELECT name FROM functions WHERE project = $1 ORDER BY name`, strings.ToLower(project))
	if err != nil {
		return nil, err
	}
	return s.inSight(ctx, project, GrantOnFunction, names)
}

// CreateFunction stores a user's function.
type CreateFunction struct {
	Function  *schema.Function
	OrReplace bool
}

func (c CreateFunction) apply(tx *transaction) error {
	f := c.Function
	stored, err := tx.row(`INSERT INTO functions VALUES ($1, $2, $3) ON CONFLICT (project, name) DO UPDATE SET definition = $3 WHERE $4 RETURNING name`,
		[]any{strings.ToLower(f.Project), strings.ToLower(f.Name), f.Definition, c.OrReplace}, new(string))
	if err == nil && !stored {
		return diag.Errorf(diag.DDL, "function %s.%s already exists", f.Project, f.Name)
	}
	return err
}

// DropFunction drops a user's function.
type DropFunction struct {
	Project, Name string
	IfExists      bool
}

func (c DropFunction) apply(tx *transaction) error {
	found, err := tx.row(`DELETE FROM functions WHERE project = $1 AND name = $2 RETURNING name`,
		[]any{strings.ToLower(c.Project), strings.ToLower(c.Name)}, new(string))
	if err == nil && !found && !c.IfExists {
		return diag.Errorf(diag.DDL, "function %s.%s does not exist", c.Project, c.Name)
	}
	return cmp.Or(err, tx.exec(`DELETE FROM grants WHERE project = $1 AND kind = 'FUNCTION' AND object = $2`, strings.ToLower(c.Project), strings.ToLower(c.Name)))
}
