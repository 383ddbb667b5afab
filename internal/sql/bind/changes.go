package bind

import (
	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/sql/stmt"
)

// tableChanges says, by the numbers of statements, what a script has done to a table. 0 is never.
//
// It guards against two reads that would quietly see the wrong rows. Script mode commits all its
// writes at the end, so a statement cannot see those before it. Otherwise each statement commits by
// itself, so a variable cannot see a table as it was at the assignment.
type tableChanges struct {
	lastCommitted int
	firstHeld     int
	heldDDL       bool // a held change is to the definition
}

func (s *Script) begin(statement ast.Statement, scriptMode bool) {
	if s.holding && !scriptMode { // leaving the mode committed what it held
		for name, changes := range s.changes {
			if changes.firstHeld != 0 {
				s.changes[name] = tableChanges{lastCommitted: s.number}
			}
		}
		s.holding = false
	}
	if statement != s.current { // as it is when a conflict has it tried again
		s.current = statement
		s.number++
	}
}

func functionKey(project, name string) string { return "function " + project + "." + name }

func (b *Binder) noteChanges(s stmt.Statement) {
	note := func(table string, rows, definition bool) {
		script, changes := b.script, b.script.changes[table]
		script.holding = script.holding || b.settings.ScriptMode && rows
		if !script.holding {
			changes.lastCommitted = script.number
		} else if changes.heldDDL = changes.heldDDL || definition; changes.firstHeld == 0 {
			changes.firstHeld = script.number
		}
		script.changes[table] = changes
	}
	switch s := s.(type) {
	case *stmt.Insert:
		note(s.Table.FullName(), true, false)
	case *stmt.MultiInsert:
		for _, insert := range s.Inserts {
			b.noteChanges(insert)
		}
	case *stmt.Staged:
		b.noteChanges(s.Direct)
	case *stmt.CreateFunction:
		note(functionKey(s.Function.Project, s.Function.Name), false, true)
	case *stmt.DropFunction:
		note(functionKey(s.Project, s.Name), false, true)
	case *stmt.Mutate:
		note(s.Table.FullName(), true, false)
	case *stmt.Truncate:
		note(s.Scan.Table.FullName(), false, false)
	case *stmt.AddPartitions:
		note(s.Table.FullName(), false, false)
	case *stmt.DropPartitions:
		note(s.Table.FullName(), false, false)
	case *stmt.RenamePartition:
		note(s.Table.FullName(), false, false)
	case *stmt.CreateTable:
		note(s.Table.FullName(), s.Plan != nil, true)
	case *stmt.DropTable:
		note(s.Project+"."+s.Name, false, true)
	case *stmt.Restore:
		note(s.Project+"."+s.Table, false, true)
	case *stmt.AlterTable:
		note(s.Table.FullName(), false, true)
	case *stmt.RenameTable:
		note(s.Table.FullName(), false, true)
		note(s.Table.Project+"."+s.To, false, true)
	}
}

// changesTo is empty outside a script.
func (b *Binder) changesTo(table string) tableChanges {
	if b.script == nil {
		return tableChanges{}
	}
	return b.script.changes[table]
}

func (b *Binder) held(changes tableChanges) bool {
	return changes.firstHeld != 0 && changes.firstHeld < b.asOf
}

// staleRows returns an error if reading t would not give the rows that the text means.
func (b *Binder) staleRows(t *schema.Table) error {
	switch changes := b.changesTo(t.FullName()); {
	case b.held(changes):
		return diag.Errorf(diag.Semantic, "in script mode %s cannot be read after it is written; keep the rows in a variable", t.FullName())
	case changes.lastCommitted > b.asOf && changes.lastCommitted < b.script.number:
		err := diag.Errorf(diag.Semantic, "%s has changed since the variable that reads it was assigned", t.FullName())
		err.Hint = "set odps.sql.submit.mode=script, and put DDL first, to read everything as it was"
		return err
	}
	return nil
}

// scriptCatalog refuses the questions that the snapshot would answer wrongly.
type scriptCatalog struct {
	Catalog
	b *Binder
}

func (c scriptCatalog) staleDefinition(name string) error {
	if changes := c.b.changesTo(name); changes.heldDDL && c.b.held(changes) {
		return diag.Errorf(diag.Semantic, "in script mode %s cannot be used here, as its DDL commits only with the script's writes; put DDL first", name)
	}
	return nil
}

func (c scriptCatalog) Table(project, name string) (*schema.Table, error) {
	if err := c.staleDefinition(project + "." + name); err != nil {
		return nil, err
	}
	return c.Catalog.Table(project, name)
}

func (c scriptCatalog) Function(project, name string) (*schema.Function, error) {
	if err := c.staleDefinition(functionKey(project, name)); err != nil {
		return nil, err
	}
	return c.Catalog.Function(project, name)
}

func (c scriptCatalog) MaxPartition(t *schema.Table) (string, bool, error) {
	if err := c.b.staleRows(t); err != nil {
		return "", false, err
	}
	return c.Catalog.MaxPartition(t)
}

func (c scriptCatalog) PartitionExists(t *schema.Table, values []string) (bool, error) {
	if err := c.b.staleRows(t); err != nil {
		return false, err
	}
	return c.Catalog.PartitionExists(t, values)
}
