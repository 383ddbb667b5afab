package bind

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/functions"
	"github.com/windrow-project/windrow/internal/sql/parser"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/sql/stmt"
)

// routine is a SQL function or a view with parameters. Each use is bound in place, so the plan,
// and whatever is keyed by it, changes when the definition does.
type routine struct {
	name       string // as in "function f"
	project    string
	parameters []ast.Parameter
	body       ast.Routine
}

func (b *Binder) createSQLFunction(s *ast.CreateSQLFunction) stmt.Statement {
	name, project := plainName(s.Name.Span, "function", s.Name.Name), b.projectOf(s.Name)
	r := routine{name: "function " + name, project: project, parameters: s.Parameters, body: s.Body}
	if s.Temporary {
		b.checkRoutine(r)
		b.script.functions[name] = s
		return &stmt.Nothing{}
	}
	if _, builtIn := functions.Lookup(name); builtIn {
		fail(s.Name.Span, "%s is the name of a built-in function", name)
	}
	if !s.OrReplace && b.storedFunction(s.Name) != nil {
		failHint(s.Name.Span, "use CREATE OR REPLACE", "function %s.%s already exists", project, name)
	}
	b.detached(project).checkRoutine(r)
	return &stmt.CreateFunction{Function: &schema.Function{Project: project, Name: name, Definition: s.Text}, OrReplace: s.OrReplace}
}

func (b *Binder) dropFunction(s *ast.Drop) stmt.Statement {
	if s.Name.Project == "" && b.script.functions[s.Name.Name] != nil {
		delete(b.script.functions, s.Name.Name)
		return &stmt.Nothing{}
	}
	return &stmt.DropFunction{Project: b.projectOf(s.Name), Name: s.Name.Name, IfExists: s.IfExists}
}

// checkRoutine sees that a new routine's variables and functions exist. Its types wait for its
// arguments, on which they may depend.
func (b *Binder) checkRoutine(r routine) {
	defined := map[string]bool{}
	define := func(name ast.Ident) {
		if defined[name.Name] {
			fail(name.Span, "variable %s is already defined", name.Name)
		}
		defined[name.Name] = true
	}
	requireDefined := func(name string, span diag.Span) {
		if strings.HasPrefix(name, "@") && !defined[name] {
			unresolved(span, "variable", name, slices.Sorted(maps.Keys(defined)))
		}
	}
	visit := func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Lambda:
			for _, param := range n.Params {
				defined[param.Name] = true
			}
		case *ast.Variable:
			requireDefined(n.Name, n.Span)
		case *ast.TableName:
			requireDefined(n.Name.Name, n.Span)
		case *ast.Call:
			requireDefined(n.Name.Name, n.Name.Span)
			if _, builtIn := functions.Lookup(n.Name.Name); !builtIn && !defined[n.Name.Name] && b.sqlFunction(n.Name) == nil {
				unresolved(n.Name.Span, "function", n.Name.Name, functions.Names())
			}
		}
		return true
	}
	for _, parameter := range r.parameters {
		define(parameter.Name)
	}
	for _, step := range r.body.Steps {
		ast.Inspect(step.Value, visit)
		define(step.Name)
	}
	ast.Inspect(r.body.Result, visit)
}

func (b *Binder) storedFunction(name ast.Name) *schema.Function {
	f, err := b.catalog.Function(b.projectOf(name), name.Name)
	check(name.Span, err)
	return f
}

// sqlFunction finds the user's function that a name means, or returns nil.
func (b *Binder) sqlFunction(name ast.Name) *routine {
	definition := b.script.functions[name.Name]
	if name.Project != "" || definition == nil {
		if _, builtIn := functions.Lookup(name.Name); builtIn && name.Project == "" {
			return nil
		}
		stored := b.storedFunction(name)
		if stored == nil {
			return nil
		}
		definition = reparse[*ast.CreateSQLFunction](name.Span, stored.Definition)
	}
	return &routine{name: "function " + name.Name, project: b.projectOf(name), parameters: definition.Parameters, body: definition.Body}
}

// reparse reads a definition that the catalog holds.
func reparse[T ast.Statement](span diag.Span, text string) (definition T) {
	if statements, err := parser.Parse(text); err == nil && len(statements) == 1 {
		if definition, ok := statements[0].(T); ok {
			return definition
		}
	}
	fail(span, "the stored definition cannot be read")
	return definition
}

// userCall binds a call of a SQL function or a function parameter. It returns nil for any other.
func (b *Binder) userCall(call *ast.Call, sc *scope) plan.Expr {
	var r *routine
	if !strings.HasPrefix(call.Name.Name, "@") {
		if r = b.sqlFunction(call.Name); r == nil {
			return nil
		}
	}
	if call.Distinct || call.IgnoreNulls || call.Filter != nil || call.WithinGroup != nil || call.Over != nil {
		fail(call.Span, "%s is not an aggregate or a window function", call.Name)
	}
	if r != nil {
		return b.applyFunction(r, call.Span, b.arguments(r, call.Span, call.Args, sc))
	}
	args := make([]plan.Expr, len(call.Args))
	for i, arg := range call.Args {
		args[i] = b.expr(arg, sc)
	}
	return b.callBound(call.Name, args)
}

// callBound calls a function of any scalar kind on arguments that are already bound.
func (b *Binder) callBound(name ast.Name, args []plan.Expr) plan.Expr {
	if strings.HasPrefix(name.Name, "@") {
		v := b.variable(name.Name, name.Span)
		if v.function == nil {
			fail(name.Span, "%s is not a function", name.Name)
		}
		return v.function(name.Span, args)
	}
	r := b.sqlFunction(name)
	if r == nil {
		e, err := functions.Resolve(name.Name, args, functions.Env{Settings: &b.settings, Now: b.now})
		check(name.Span, err)
		return e
	}
	checkArity(name.Span, r.name, len(r.parameters), len(args))
	bound := make([]*variable, len(args))
	for i, arg := range args {
		bound[i] = &variable{value: b.asDeclared(&r.parameters[i], arg, name.Span)}
	}
	return b.applyFunction(r, name.Span, bound)
}

func (b *Binder) arguments(r *routine, span diag.Span, args []ast.Expr, sc *scope) []*variable {
	checkArity(span, r.name, len(r.parameters), len(args))
	bound := make([]*variable, len(args))
	for i, arg := range args {
		bound[i] = b.argument(&r.parameters[i], arg, sc)
	}
	return bound
}

// enter returns a binder in which the routine's parameters and steps are defined.
func (b *Binder) enter(r *routine, span diag.Span, args []*variable) *Binder {
	body := b.nested(span)
	body.project, body.frame = r.project, &frame{}
	for i, arg := range args {
		body.frame.define(b, r.parameters[i].Name.Name, arg)
	}
	for _, step := range r.body.Steps {
		body.frame.define(b, step.Name.Name, body.argument(nil, step.Value, nil))
	}
	return body
}

func (b *Binder) applyFunction(r *routine, span diag.Span, args []*variable) plan.Expr {
	defer blame(span, r.name)
	body := b.enter(r, span, args)
	value := body.asDeclared(r.body.Returns, body.expr(r.body.Result, nil), span)
	if body.frame.tables != nil {
		fail(span, "a variable of a function cannot hold a query")
	}
	return body.frame.encloseValue(value)
}

// applyView binds FROM v(arguments).
func (b *Binder) applyView(t *schema.Table, span diag.Span, args []ast.Expr, sc *scope) plan.Node {
	if t.View == nil || t.View.Signature == "" {
		fail(span, "%s %s takes no arguments", tableKind(t), t.FullName())
	}
	definition := reparse[*ast.CreateView](span, fmt.Sprintf("CREATE VIEW v %s AS %s", t.View.Signature, t.View.Query))
	r := &routine{name: "view " + t.FullName(), project: t.Project, parameters: definition.Parameters, body: definition.Body}
	bound := b.arguments(r, span, args, sc)
	defer blame(span, r.name)
	body := b.enter(r, span, bound)
	result := body.argument(r.body.Returns, r.body.Result, nil)
	if result.table == nil {
		fail(span, "its result is not a table")
	}
	if body.frame.values != nil {
		fail(span, "a variable cannot hold a value that changes each time it is computed")
	}
	return body.frame.enclose(result.table)
}
