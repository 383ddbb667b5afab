package bind

import (
	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/optimize"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/stmt"
)

// stagedSource is a FROM clause whose rows have been computed to a file.
type stagedSource struct {
	table ast.Table
	relation
	path string
}

// sharingSource binds a statement that reads its source in several plans. Usually each computes it
// for itself, and so reads only the partitions that it needs. But if two computations could differ,
// as when RAND() splits rows between two tables, the source is staged first.
func (b *Binder) sharingSource(with *ast.With, source ast.Table, bind func() stmt.Statement) stmt.Statement {
	direct := bind()
	if source == nil {
		return direct
	}
	outer, wrap := b.statementWith(with)
	r := b.relation(source, outer)
	rows := wrap(r.node)
	if repeatable(rows) {
		return direct
	}
	return &stmt.Staged{Source: rows, Direct: direct, Then: func(path string) (_ stmt.Statement, err error) {
		defer catch(&err)
		b.staged = stagedSource{source, r, path}
		return bind(), nil
	}}
}

// repeatable reports whether a plan neither draws random values nor may break ties between rows.
func repeatable(root plan.Node) bool { return !optimize.Limited(root) && optimize.StablePlan(root) }

func (b *Binder) readStaged() relation {
	computed := b.staged.node.Output()
	files := &plan.Files{Paths: []string{b.staged.path}, Columns: b.fresh(computed)}
	stored, names := plan.Renaming(computed, files.Columns), &namespace{}
	for _, f := range b.staged.names.fields {
		f.expr = plan.Substitute(f.expr, stored)
		names.add(f)
	}
	return relation{files, names}
}
