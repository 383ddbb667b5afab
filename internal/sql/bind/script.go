package bind

import (
	"maps"
	"sync"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/optimize"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/settings"
	"github.com/windrow-project/windrow/internal/sql/stmt"
)

const maxVariableChain = 1000

// Script is what the statements of one script share: its variables and temporary functions.
type Script struct {
	variables map[string]*scriptVariable
	functions map[string]ast.Statement
	changes   map[string]tableChanges
	uses      func() map[string]int // how often the script names each variable
	current   ast.Statement
	number    int  // of the statement being bound, from 1
	holding   bool // script mode has begun to hold changes back, for one commit at the end
}

// NewScript returns the state of a script that has not begun.
func NewScript(statements []ast.Statement) *Script {
	return &Script{
		variables: map[string]*scriptVariable{}, functions: map[string]ast.Statement{}, changes: map[string]tableChanges{},
		uses: sync.OnceValue(func() map[string]int { return countUses(statements) }),
	}
}

func countUses(statements []ast.Statement) map[string]int {
	uses := map[string]int{}
	for _, statement := range statements {
		ast.Inspect(statement, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.Variable:
				uses[n.Name]++
			case *ast.TableName:
				uses[n.Name.Name]++
			}
			return true
		})
	}
	return uses
}

// Clone returns a copy from which a run of statements can be tried again.
func (s *Script) Clone() *Script {
	clone := *s
	clone.variables, clone.functions, clone.changes = maps.Clone(s.variables), maps.Clone(s.functions), maps.Clone(s.changes)
	return &clone
}

// scriptVariable is kept as syntax, since plans belong to one statement.
type scriptVariable struct {
	declared *ast.Parameter // or nil
	value    ast.Expr       // nil until assigned
	columns  []plan.Column  // if the value is a query

	shared bool          // the script names it more than once
	random bool          // its own query is volatile
	readBy ast.Statement // of a random one

	// Where it was assigned.
	statement int
	project   string
	settings  settings.Settings
}

func (b *Binder) declare(s *ast.Declare) stmt.Statement {
	name := s.Variable.Name
	if b.script.variables[name.Name] != nil {
		fail(name.Span, "variable %s is already defined", name.Name)
	}
	b.script.variables[name.Name] = &scriptVariable{declared: &s.Variable}
	return &stmt.Nothing{}
}

func (b *Binder) assignVariable(s *ast.Assign) stmt.Statement {
	v := &scriptVariable{value: s.Value, shared: b.script.uses()[s.Name.Name] > 1, statement: b.script.number, project: b.project, settings: b.settings}
	if old := b.script.variables[s.Name.Name]; old != nil {
		if old.value != nil {
			fail(s.Name.Span, "variable %s can be assigned only once", s.Name.Name)
		}
		v.declared = old.declared
	}
	b.locals.shapesOnly = true
	bound := b.argument(v.declared, v.value, nil)
	if bound.table != nil {
		v.columns, v.random = bound.table.Output(), !optimize.StablePlan(bound.table)
	} else if bound.value != nil && !optimize.Stable(bound.value) {
		fail(s.Value.Pos(), "a variable cannot hold a value that changes each time it is computed")
	}
	b.script.variables[s.Name.Name] = v
	return &stmt.Nothing{}
}

// scriptVariable binds a variable of the script for the current statement, or returns nil.
func (b *Binder) scriptVariable(name string, span diag.Span) *variable {
	v := b.script.variables[name]
	if v == nil || v.value == nil {
		return nil
	}
	top := b.locals.outermost()
	if top.shapesOnly && v.columns != nil {
		return top.define(b, name, &variable{table: &plan.Values{Columns: v.columns}})
	}
	if top.pending++; top.pending > maxVariableChain {
		fail(span, "a variable may depend on a chain of at most %d others", maxVariableChain)
	}
	defer func(flags settings.Settings, asOf int) { b.settings, b.asOf, top.pending = flags, asOf, top.pending-1 }(b.settings, b.asOf)
	defer b.moveTo(top, v.project)()
	b.settings, b.asOf = v.settings, v.statement
	defer func(shared bool) { top.shared = shared }(top.shared)
	top.shared = top.shared || v.shared
	bound := b.argument(v.declared, v.value, nil)
	if top.shared {
		bound.breakTies()
	}
	if v.random {
		if v.readBy != nil && v.readBy != b.script.current {
			failHint(span, "store them in a table, or use one FROM … INSERT … INSERT …", "%s has random rows, which a second statement would draw again", name)
		}
		v.readBy = b.script.current
	}
	return top.define(b, name, bound)
}

// whole completes the plan of a statement with the table variables that it reads.
func (b *Binder) whole(n plan.Node) plan.Node { return b.locals.outermost().enclose(n) }

// statementWith binds the WITH before a statement. wrap completes a plan, as whole does.
func (b *Binder) statementWith(with *ast.With) (sc *scope, wrap func(plan.Node) plan.Node) {
	sc, define := b.with(with, nil)
	return sc, func(n plan.Node) plan.Node { return b.whole(define(n)) }
}

func (b *Binder) ifStatement(s *ast.If) stmt.Statement {
	holds := firstOf(b.condition(s.Condition, nil), plan.Bool(true), plan.Bool(false))
	row := &plan.Project{Input: oneRow(), Items: []plan.Assignment{b.assign("condition", holds)}}
	return &stmt.If{Condition: b.whole(row), Then: s.Then, Else: s.Else}
}
