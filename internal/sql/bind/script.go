package bind

import (
	"maps"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/optimize"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/settings"
	"github.com/windrow-project/windrow/internal/sql/stmt"
)

const maxVariableChain = 1000

// Script is what the statements of one script share: its variables and temporary functions.
// A statement may be bound again, as it is after a conflict, with the same outcome.
type Script struct {
	variables map[string]*scriptVariable
	functions map[string]*ast.CreateSQLFunction
	written   map[string]int // for each table, the number of the last statement that wrote it
	current   ast.Statement
	number    int // of the current statement
}

// NewScript returns the state of a script that has not begun.
func NewScript() *Script {
	return &Script{variables: map[string]*scriptVariable{}, functions: map[string]*ast.CreateSQLFunction{}, written: map[string]int{}}
}

// Clone returns a copy from which a run of statements can be tried again.
func (s *Script) Clone() *Script {
	clone := *s
	clone.variables, clone.functions, clone.written = maps.Clone(s.variables), maps.Clone(s.functions), maps.Clone(s.written)
	return &clone
}

func (s *Script) begin(statement ast.Statement) {
	if statement != s.current {
		s.current = statement
		s.number++
	}
}

// scriptVariable is kept as syntax, since plans belong to one statement.
type scriptVariable struct {
	declared *ast.Parameter // or nil
	value    ast.Expr       // nil until assigned
	columns  []plan.Column  // if the value is a query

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
	v := &scriptVariable{value: s.Value, statement: b.script.number, project: b.project, settings: b.settings}
	if old := b.script.variables[s.Name.Name]; old != nil {
		if old.value != nil {
			fail(s.Name.Span, "variable %s can be assigned only once", s.Name.Name)
		}
		v.declared = old.declared
	}
	b.locals.shapesOnly = true
	bound := b.argument(v.declared, v.value, nil)
	if bound.table != nil {
		v.columns = bound.table.Output()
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
	defer func(flags settings.Settings) { b.settings = flags; top.pending-- }(b.settings)
	defer b.moveTo(top, v.project)()
	b.settings = v.settings
	bound := top.define(b, name, b.argument(v.declared, v.value, nil))
	// The variable stands for the rows as they were, and those are gone.
	if bound.function == nil {
		b.refuseWritten(span, bound.plan(), v.statement, "since "+name+" was assigned")
	}
	return bound
}

// refuseWritten fails if a plan reads a table that the script wrote after the statement of that number.
func (b *Binder) refuseWritten(span diag.Span, n plan.Node, after int, when string) {
	if len(b.script.written) == 0 {
		return
	}
	for node := range plan.Nodes(n) {
		if scan, ok := node.(*plan.Scan); ok {
			if at := b.script.written[scan.Table.FullName()]; at > after && at < b.script.number {
				fail(span, "%s cannot be read, as the script has written it %s", scan.Table.FullName(), when)
			}
		}
	}
}

// whole completes the plan of a statement with the table variables that it reads.
func (b *Binder) whole(n plan.Node) plan.Node { return b.locals.outermost().enclose(n) }

// statementWith binds the WITH before a statement. wrap completes a plan, as whole does.
func (b *Binder) statementWith(with *ast.With) (sc *scope, wrap func(plan.Node) plan.Node) {
	sc, define := b.with(with, nil)
	return sc, func(n plan.Node) plan.Node { return b.whole(define(n)) }
}

// noteWrites records what a statement writes. In script mode, where all the writes commit together,
// it refuses to read what an earlier statement wrote.
func (b *Binder) noteWrites(span diag.Span, s stmt.Statement) {
	note := func(table string, rows plan.Node) {
		if b.settings.ScriptMode && rows != nil {
			b.refuseWritten(span, rows, 0, "and script mode reads everything before it writes")
		}
		if table != "" {
			b.script.written[table] = b.script.number
		}
	}
	switch s := s.(type) {
	case *stmt.Query:
		note("", s.Plan)
	case *stmt.If:
		note("", s.Condition)
	case *stmt.CreateTable:
		if s.Plan != nil {
			note(s.Table.FullName(), s.Plan)
		}
	case *stmt.Insert:
		note(s.Table.FullName(), s.Plan)
	case *stmt.MultiInsert:
		for _, insert := range s.Inserts {
			note(insert.Table.FullName(), insert.Plan)
		}
	case *stmt.Mutate:
		note(s.Table.FullName(), s.Touched)
	case *stmt.Truncate:
		b.script.written[s.Scan.Table.FullName()] = b.script.number
	case *stmt.DropPartitions:
		b.script.written[s.Table.FullName()] = b.script.number
	}
}

func (b *Binder) ifStatement(s *ast.If) stmt.Statement {
	holds := firstOf(b.condition(s.Condition, nil), plan.Bool(true), plan.Bool(false))
	return &stmt.If{Condition: b.whole(selectValue(b.assign("condition", holds))), Then: s.Then, Else: s.Else}
}

func selectValue(item plan.Assignment) plan.Node {
	return &plan.Project{Input: oneRow(), Items: []plan.Assignment{item}}
}
