package bind

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/stmt"
)

// Statement binds the next statement of a script, and notes in the script what later ones need.
func (b *Binder) Statement(script *Script, s ast.Statement) (_ stmt.Statement, err error) {
	defer catch(&err)
	script.begin(s, b.settings.ScriptMode)
	b.asOf, b.catalog = script.number, scriptCatalog{b.catalog, b}
	b.script, b.locals = script, &locals{script: true, functions: script.functions}
	if err := Unsupported(s); err != nil {
		return nil, err
	}
	bound := b.statement(s)
	b.noteChanges(bound)
	return bound, nil
}

func (b *Binder) statement(s ast.Statement) stmt.Statement {
	switch s := s.(type) {
	case *ast.Query:
		return &stmt.Query{Plan: b.whole(b.query(s, nil))}
	case *ast.Insert:
		return b.insert(s)
	case *ast.MultiInsert:
		return b.sharingSource(s.Inserts[0].With, s.Source, func() stmt.Statement { return b.multiInsert(s) })
	case *ast.Update:
		return b.sharingSource(s.With, s.From, func() stmt.Statement { return b.update(s) })
	case *ast.Delete:
		return b.delete(s)
	case *ast.Merge:
		return b.sharingSource(s.With, s.Source, func() stmt.Statement { return b.merge(s) })
	case *ast.CreateTable:
		return b.createTable(s)
	case *ast.CreateView:
		return b.createView(s)
	case *ast.CreateSQLFunction:
		return b.createSQLFunction(s)
	case *ast.CreateFunction:
		return b.createFunction(s)
	case *ast.AddResource:
		return b.addResource(s)
	case *ast.CreateProject:
		return &stmt.CreateProject{Name: plainName(s.Name.Span, "project", s.Name.Name), Comment: s.Comment, IfNotExists: s.IfNotExists}
	case *ast.Drop:
		return b.drop(s)
	case *ast.Truncate:
		return b.truncate(s)
	case *ast.Alter:
		return b.alter(s)
	case *ast.Restore:
		return b.restore(s)
	case *ast.Set:
		return &stmt.Set{Project: s.Project, Key: s.Key, Value: s.Value}
	case *ast.Grant:
		return &stmt.Grant{Revoke: s.Revoke, Kind: s.What, Project: b.projectOf(s.Name), Name: s.Name.Name, Grantee: s.Project.Name}
	case *ast.Use:
		return &stmt.Use{Project: s.Project.Name}
	case *ast.Explain:
		return b.explain(s)
	case *ast.Show:
		return &stmt.Show{What: stmt.Listing(s.What), Project: cmp.Or(s.Project.Name, b.project), Match: wildcard(s.Like)}
	case *ast.ShowTable:
		return b.showTable(s)
	case *ast.Describe:
		return b.describe(s)
	case *ast.Declare:
		return b.declare(s)
	case *ast.Assign:
		return b.assignVariable(s)
	case *ast.If:
		return b.ifStatement(s)
	}
	fail(s.Pos(), "this statement is not supported")
	return nil
}

func (b *Binder) explain(s *ast.Explain) stmt.Statement {
	switch s.Statement.(type) {
	case *ast.Query, *ast.Insert, *ast.MultiInsert, *ast.Update, *ast.Delete, *ast.Merge, *ast.CreateTable:
	default:
		fail(s.Statement.Pos(), "EXPLAIN needs a statement that reads or writes rows")
	}
	bound := b.statement(s.Statement)
	if staged, ok := bound.(*stmt.Staged); ok {
		bound = staged.Direct
	}
	return &stmt.Explain{Statement: bound}
}

// wildcard compiles the pattern of a SHOW: * or % is any text, and | separates alternatives.
func wildcard(pattern string) func(name string) bool {
	expression := strings.NewReplacer(`\*`, ".*", "%", ".*", `\|`, "|").Replace(regexp.QuoteMeta(cmp.Or(pattern, "*")))
	compiled, err := regexp.Compile("(?is)^(?:" + expression + ")$")
	return func(name string) bool { return err == nil && compiled.MatchString(name) }
}

func (b *Binder) showTable(s *ast.ShowTable) stmt.Statement {
	if s.What == "HISTORY" {
		show := &stmt.ShowHistory{Project: b.projectOf(s.Table), Table: s.Table.Name}
		if s.Partition != nil {
			show.Partition = b.wholePartition(b.table(s.Table), s.Partition)
		}
		return show
	}
	t := b.table(s.Table)
	switch s.What {
	case "PARTITIONS":
		requirePartitioned(s.Table.Span, t)
		return &stmt.ShowPartitions{Scan: b.matchingPartitions(t, s.Partition)}
	case "CREATE TABLE":
		return &stmt.ShowCreateTable{Table: t}
	}
	describe := &stmt.DescribeTable{Table: t, Extended: s.What == "DESC EXTENDED"}
	if s.Partition != nil {
		describe.Partition = b.wholePartition(t, s.Partition)
	}
	return describe
}

func (b *Binder) describe(s *ast.Describe) stmt.Statement {
	if s.What == "PROJECT" {
		return &stmt.DescribeProject{Project: cmp.Or(s.Name.Name, b.project)}
	}
	if s.What == "RESOURCE" {
		return &stmt.DescribeResource{Project: b.project, Name: s.Name.Name}
	}
	return &stmt.DescribeFunction{Project: b.projectOf(s.Name), Name: s.Name.Name}
}

func (b *Binder) restore(s *ast.Restore) stmt.Statement {
	restore := &stmt.Restore{Project: b.projectOf(s.Table), Table: s.Table.Name, Version: s.Version}
	for _, spec := range s.Partitions {
		restore.Partitions = append(restore.Partitions, b.wholePartition(b.table(s.Table), spec))
	}
	return restore
}

// projectOf returns the project in which a name is looked up.
func (b *Binder) projectOf(name ast.Name) string {
	if name.Schema != "" && name.Schema != defaultSchema {
		fail(name.Span, "schemas other than default are not supported")
	}
	return cmp.Or(name.Project, b.project)
}
