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
	functions  map[string]ast.Statement // the temporary ones that it may call
}

func (b *Binder) createSQLFunction(s *ast.CreateSQLFunction) stmt.Statement {
	name, project := plainName(s.Name.Span, "function", s.Name.Name), b.projectOf(s.Name)
	if s.Temporary {
		b.checkRoutine(s.Parameters, s.Body)
		b.script.functions[name] = s
		return &stmt.Nothing{}
	}
	b.checkFunctionName(s.Name, s.OrReplace)
	defer b.moveTo(&locals{}, project)()
	b.checkRoutine(s.Parameters, s.Body)
	return &stmt.CreateFunction{Function: &schema.Function{Project: project, Name: name, Definition: s.Text}, OrReplace: s.OrReplace}
}

func (b *Binder) checkFunctionName(name ast.Name, orReplace bool) {
	if _, builtIn := functions.Lookup(name.Name); builtIn {
		fail(name.Span, "%s is the name of a built-in function", name.Name)
	}
	if !orReplace && b.storedFunction(name) != nil {
		failHint(name.Span, "use CREATE OR REPLACE", "function %s.%s already exists", b.projectOf(name), name.Name)
	}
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
func (b *Binder) checkRoutine(parameters []ast.Parameter, body ast.Routine) {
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
			b.requireInSight(n.Name)
		case *ast.TableCall:
			if !b.isTableFunction(n.Name) {
				b.requireInSight(n.Name)
			}
		case *ast.Call:
			requireDefined(n.Name.Name, n.Name.Span)
			b.requireNamedInSight(n)
			if _, builtIn := functions.Lookup(n.Name.Name); !builtIn && !defined[n.Name.Name] && b.sqlFunction(n.Name) == nil && b.program(n.Name) == nil {
				unknownFunction(n.Name)
			}
		}
		return true
	}
	for _, parameter := range parameters {
		define(parameter.Name)
	}
	for _, step := range body.Steps {
		ast.Inspect(step.Value, visit)
		define(step.Name)
	}
	ast.Inspect(body.Result, visit)
}

// requireInSight keeps a routine from naming, for a caller with more rights to read, a table of
// another project that its author cannot.
func (b *Binder) requireInSight(name ast.Name) {
	if b.projectOf(name) != b.project {
		b.table(name)
	}
}

// requireNamedInSight does the same for MAX_PT and its kin, which name their table in text.
func (b *Binder) requireNamedInSight(e *ast.Call) {
	if !slices.Contains([]string{"max_pt", "table_exists", "partition_exists"}, e.Name.Name) || len(e.Args) == 0 {
		return
	}
	text, is := e.Args[0].(*ast.Literal)
	if !is {
		fail(e.Args[0].Pos(), "in a function or a view with parameters, %s needs a table's name in quotes", title(e))
	}
	project, table := b.namedTable(e, []plan.Expr{plan.String(text.Value)}, true)
	b.requireInSight(ast.Name{Span: text.Span, Project: project, Name: table})
}

func (b *Binder) storedFunction(name ast.Name) *schema.Function {
	f, err := b.catalog.Function(b.projectOf(name), name.Name)
	check(name.Span, err)
	return f
}

// definition finds the statement that created the user's function of a name, or returns nil. With it
// come the temporary functions that it may call.
func (b *Binder) definition(name ast.Name) (ast.Statement, map[string]ast.Statement) {
	if temporary := b.locals.outermost().functions; name.Project == "" && temporary[name.Name] != nil {
		return temporary[name.Name], temporary
	}
	if _, builtIn := functions.Lookup(name.Name); builtIn && name.Project == "" {
		return nil, nil
	}
	if stored := b.storedFunction(name); stored != nil {
		return reparse[ast.Statement](name.Span, stored.Definition), nil
	}
	return nil, nil
}

// sqlFunction finds the SQL function that a name means, or returns nil.
func (b *Binder) sqlFunction(name ast.Name) *routine {
	found, temporary := b.definition(name)
	definition, isSQL := found.(*ast.CreateSQLFunction)
	if !isSQL {
		return nil
	}
	project := b.projectOf(name)
	return &routine{"function " + project + "." + name.Name, project, definition.Parameters, definition.Body, temporary}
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
	checkPlain(call)
	if r != nil {
		return b.applyFunction(r, call.Span, b.routineArguments(r, call.Span, call.Args, sc))
	}
	return b.callBound(call.Name, b.exprs(call.Args, sc))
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
	if p := b.program(name); p != nil {
		return b.callProgram(name.Span, p, args)
	}
	r := b.sqlFunction(name)
	if r == nil {
		return b.apply(name.Span, name.Name, args...)
	}
	checkArity(name.Span, r.name, len(r.parameters), len(args))
	bound := make([]*variable, len(args))
	for i, arg := range args {
		bound[i] = &variable{value: b.ofDeclaredType(&r.parameters[i], arg, name.Span)}
	}
	return b.applyFunction(r, name.Span, bound)
}

func (b *Binder) routineArguments(r *routine, span diag.Span, args []ast.Expr, sc *scope) []*variable {
	checkArity(span, r.name, len(r.parameters), len(args))
	bound := make([]*variable, len(args))
	for i, arg := range args {
		bound[i] = b.argument(&r.parameters[i], arg, sc)
	}
	return bound
}

// inside runs bind where the routine's parameters and steps are defined.
func (b *Binder) inside(r *routine, span diag.Span, args []*variable, bind func()) {
	b.expand(span, r.name, r.project, func() {
		defer b.moveTo(&locals{functions: r.functions}, r.project)()
		for i, arg := range args {
			b.locals.define(b, r.parameters[i].Name.Name, arg)
		}
		for _, step := range r.body.Steps {
			b.locals.define(b, step.Name.Name, b.argument(nil, step.Value, nil))
		}
		bind()
	})
}

func (b *Binder) applyFunction(r *routine, span diag.Span, args []*variable) (value plan.Expr) {
	b.inside(r, span, args, func() {
		value = b.locals.encloseValue(b.ofDeclaredType(r.body.Returns, b.expr(r.body.Result, nil), span))
		if b.locals.tables != nil {
			fail(span, "a variable of a function cannot hold a query")
		}
	})
	return value
}

// applyView binds FROM v(arguments).
func (b *Binder) applyView(t *schema.Table, span diag.Span, args []ast.Expr, sc *scope) (rows plan.Node) {
	if t.View == nil || t.View.Signature == "" {
		fail(span, "%s %s takes no arguments", tableKind(t), t.FullName())
	}
	definition := reparse[*ast.CreateView](span, fmt.Sprintf("CREATE VIEW v %s AS %s", t.View.Signature, t.View.Query))
	r := &routine{name: "view " + t.FullName(), project: t.Project, parameters: definition.Parameters, body: definition.Body}
	b.inside(r, span, b.routineArguments(r, span, args, sc), func() {
		result := b.argument(r.body.Returns, r.body.Result, nil)
		if result.table == nil {
			fail(span, "its result is not a table")
		}
		if b.locals.values != nil {
			fail(span, "a variable cannot hold a value that changes each time it is computed")
		}
		rows = b.locals.enclose(result.table)
	})
	return rows
}
