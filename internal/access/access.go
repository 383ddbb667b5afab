// Package access says who is asking, and what their role allows.
package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// Role is how much a key may do in its project. Each includes those before it.
type Role string

// The roles.
const (
	Reader Role = "reader" // query; see the project's jobs and logs
	Writer Role = "writer" // change tables; submit, schedule and cancel SQL
	Runner Role = "runner" // run code, and name paths on the server
	Admin  Role = "admin"  // manage keys and projects, and work in any
)

func (r Role) rank() int { return slices.Index([]Role{Reader, Writer, Runner, Admin}, r) }

// Check refuses a name that is not a role's.
func (r Role) Check() error {
	if r.rank() < 0 {
		return fmt.Errorf("the role cannot be %q: it accepts reader, writer, runner or admin", r)
	}
	return nil
}

// ErrDenied is in the chain of every refusal.
var ErrDenied = errors.New("permission denied")

// Caller is who something is done for. It is plain data, which is kept with work that runs later.
// The zero Caller is whoever opened the home's files, and so may do anything.
type Caller struct {
	Key     string `json:"key,omitempty"`
	Project string `json:"project,omitempty"`
	Role    Role   `json:"role,omitempty"`
}

// Has reports whether the caller's role includes another.
func (c Caller) Has(role Role) bool { return c == Caller{} || c.Role.rank() >= role.rank() }

// In reports whether the caller may work in a project.
func (c Caller) In(project string) bool { return c.Has(Admin) || c.Project == project }

// Need refuses an action, such as "run shards", unless the caller has a role.
func (c Caller) Need(role Role, action string) error {
	if c.Has(role) {
		return nil
	}
	return fmt.Errorf("%w: it takes the %s role to %s, and key %s has the %s role", ErrDenied, role, action, c.Key, c.Role)
}

// Enter refuses a project that is not the caller's, in the same words whether or not it exists.
func (c Caller) Enter(project string) error {
	if c.In(project) {
		return nil
	}
	return fmt.Errorf("%w: key %s is for project %s, not %s", ErrDenied, c.Key, c.Project, project)
}

// Lesser returns who something is done for when one caller sets off what another wrote: the author, if
// that is the lesser role. Otherwise a writer could leave code for an admin to run with a click.
func (c Caller) Lesser(author Caller) Caller {
	if author.Has(cmp.Or(c.Role, Admin)) {
		return c
	}
	return author
}

type contextKey struct{}

// With returns a context in which things are done for a caller.
func With(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, contextKey{}, c)
}

// From returns the caller that With gave a context, or else the zero one.
func From(ctx context.Context) Caller {
	c, _ := ctx.Value(contextKey{}).(Caller)
	return c
}
