package bind

import (
	"maps"
	"slices"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/functions"
	"github.com/windrow-project/windrow/internal/sql/optimize"
	"github.com/windrow-project/windrow/internal/sql/plan"
)

// variable is what an @name stands for: one of a value, a table and a function.
type variable struct {
	value    plan.Expr
	table    plan.Node
	read     func() plan.Node // a reference to table
	function func(span diag.Span, args []plan.Expr) plan.Expr
}

// locals are the variables of a statement, or of one use of a function or a view.
type locals struct {
	outer     *locals // of a lambda
	variables map[string]*variable
	functions map[string]ast.Statement // the script's, where they are in sight
	script    bool                     // the script's variables are in sight
	pending   int                      // how many of those are being bound
	shared    bool                     // and one of them may be computed by another statement too
	// shapesOnly says that the plan will be thrown away, so the script's table variables need
	// not be bound again.
	shapesOnly bool

	// What is computed once however often it is read: tables, and values that are volatile.
	tables []func(plan.Node) plan.Node
	values []plan.Assignment
}

func (l *locals) outermost() *locals {
	for l.outer != nil {
		l = l.outer
	}
	return l
}

// moveTo looks names up in other locals and another project until back is called.
func (b *Binder) moveTo(l *locals, project string) (back func()) {
	l, b.locals = b.locals, l
	project, b.project = b.project, project
	return func() { b.locals, b.project = l, project }
}

func (l *locals) define(b *Binder, name string, v *variable) *variable {
	switch {
	case v.table != nil:
		var wrap func(plan.Node) plan.Node
		v.read, wrap = b.computedOnce(v.table)
		l.tables = append(l.tables, wrap)
	case v.value != nil && !optimize.Stable(v.value):
		once := b.ids.New(name, v.value.Type())
		l.values = append(l.values, plan.Assignment{Column: once, Expr: v.value})
		v.value = once.Ref()
	}
	if l.variables == nil {
		l.variables = map[string]*variable{}
	}
	l.variables[name] = v
	return v
}

// enclose defines the tables around a plan that reads them.
func (l *locals) enclose(n plan.Node) plan.Node {
	for _, wrap := range slices.Backward(l.tables) {
		n = wrap(n)
	}
	return n
}

// encloseValue defines the volatile values around an expression that reads them.
func (l *locals) encloseValue(e plan.Expr) plan.Expr {
	for _, once := range slices.Backward(l.values) {
		e = functions.Let(once.Column, once.Expr, e)
	}
	return e
}

func (b *Binder) variable(name string, span diag.Span) *variable {
	var known []string
	for l := b.locals; l != nil; l = l.outer {
		if v := l.variables[name]; v != nil {
			return v
		}
		if l.script {
			if v := b.scriptVariable(name, span); v != nil {
				return v
			}
			if b.script.variables[name] != nil {
				fail(span, "variable %s has not been given a value", name)
			}
			known = slices.AppendSeq(known, maps.Keys(b.script.variables))
		}
		known = slices.AppendSeq(known, maps.Keys(l.variables))
	}
	unresolved(span, "variable", name, slices.Sorted(slices.Values(known)))
	return nil
}

func (b *Binder) variableValue(e *ast.Variable) plan.Expr {
	v := b.variable(e.Name, e.Span)
	if v.table != nil && len(v.table.Output()) == 1 {
		return &plan.Subquery{Kind: plan.Scalar, Query: v.read()}
	}
	if v.value == nil {
		fail(e.Span, "%s is not a single value", e.Name)
	}
	b.grow(e.Span, sizeOf(v.value))
	return v.value
}

func (b *Binder) variableTable(name string, span diag.Span) plan.Node {
	v := b.variable(name, span)
	if v.table == nil {
		fail(span, "%s is not a table", name)
	}
	return v.read()
}

// argument binds what is given to a parameter, or assigned to a variable. declared may be nil.
func (b *Binder) argument(declared *ast.Parameter, e ast.Expr, sc *scope) *variable {
	switch {
	case declared == nil && b.isTable(e), declared != nil && declared.Table:
		return &variable{table: b.tableArgument(declared, e, sc)}
	case declared != nil && declared.Function:
		return &variable{function: b.functionArgument(declared, e, sc)}
	}
	return &variable{value: b.ofDeclaredType(declared, b.expr(e, sc), e.Pos())}
}

func (b *Binder) isTable(e ast.Expr) bool {
	if v, ok := e.(*ast.Variable); ok {
		return b.variable(v.Name, v.Span).table != nil
	}
	_, isQuery := e.(*ast.Subquery)
	return isQuery
}

func (b *Binder) ofDeclaredType(declared *ast.Parameter, value plan.Expr, span diag.Span) plan.Expr {
	if declared == nil || declared.Type.Type.Kind == "" {
		return value
	}
	return b.coerce(value, b.inEdition(declared.Type.Type), span)
}

func (b *Binder) tableArgument(declared *ast.Parameter, e ast.Expr, sc *scope) plan.Node {
	var rows plan.Node
	switch e := e.(type) {
	case *ast.Subquery:
		rows = b.query(e.Query, sc)
	case *ast.Variable:
		rows = b.variableTable(e.Name, e.Span)
	case *ast.Column:
		name := ast.Name{Span: e.Span, Name: e.Parts[len(e.Parts)-1].Name}
		if len(e.Parts) > 1 {
			name.Project = e.Parts[0].Name
		}
		rows, _ = b.from(&ast.TableName{Span: e.Span, Name: name}, sc)
	default:
		fail(e.Pos(), "%s needs a table or a query", declared.Name.Name)
	}
	if declared == nil {
		return rows
	}
	// The declared columns are the table's first ones, whatever their names.
	output := rows.Output()
	if len(output) < len(declared.Columns) {
		fail(e.Pos(), "%s needs %d columns, but is given %d", declared.Name.Name, len(declared.Columns), len(output))
	}
	project := &plan.Project{Input: rows}
	for i, column := range declared.Columns {
		value := b.ofDeclaredType(&ast.Parameter{Type: column.Type}, output[i].Ref(), e.Pos())
		project.Items = append(project.Items, plan.Assignment{Column: b.ids.New(column.Name.Name, value.Type()), Expr: value})
	}
	return project
}

// functionArgument binds a function that is passed by name, as a variable, or as FUNCTION (@x) AS ….
func (b *Binder) functionArgument(declared *ast.Parameter, e ast.Expr, sc *scope) func(diag.Span, []plan.Expr) plan.Expr {
	home, project, expanding := b.locals, b.project, slices.Clone(b.expanding)
	apply := func(args []plan.Expr) plan.Expr {
		b.grow(e.Pos(), expansionCost)
		defer b.moveTo(&locals{outer: home}, project)()
		defer func(callee []string) { b.expanding = callee }(b.expanding)
		b.expanding = expanding
		switch e := e.(type) {
		case *ast.Variable:
			return b.callBound(ast.Name{Span: e.Span, Name: e.Name}, args)
		case *ast.Column:
			return b.callBound(ast.Name{Span: e.Span, Name: e.Parts[len(e.Parts)-1].Name}, args)
		case *ast.Lambda:
			checkArity(e.Span, declared.Name.Name, len(args), len(e.Params))
			for i, param := range e.Params {
				b.locals.define(b, param.Name, &variable{value: args[i]})
			}
			return b.locals.encloseValue(b.expr(e.Body, sc))
		}
		fail(e.Pos(), "%s needs a function", declared.Name.Name)
		return nil
	}
	return func(span diag.Span, args []plan.Expr) plan.Expr {
		checkArity(span, declared.Name.Name, len(declared.Arguments), len(args))
		args = slices.Clone(args)
		for i, t := range declared.Arguments {
			args[i] = b.coerce(args[i], b.inEdition(t.Type), span)
		}
		return b.ofDeclaredType(declared, apply(args), span)
	}
}

func checkArity(span diag.Span, name string, takes, given int) {
	if takes != given {
		fail(span, "%s takes %s, not %d", name, counted(takes, "argument"), given)
	}
}
