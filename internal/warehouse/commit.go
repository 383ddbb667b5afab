package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/windrow-project/windrow/internal/catalog"
	"github.com/windrow-project/windrow/internal/sql/schema"
)

// ErrConflict says that something a statement relied on changed while it ran. Nothing was
// committed: take a new snapshot and run the statement again.
var ErrConflict = errors.New("changed while the statement ran")

// Commit is all that one statement changes.
type Commit struct {
	// Statement, if set, identifies the statement for good. A second commit of it does nothing.
	Statement string
	Operation string   // for the table's history, such as INSERT OVERWRITE
	Changes   []Change // applied in order
	Reads     []Read   // what the written data was computed from
}

// Change is one step of a commit.
type Change interface {
	apply(tx *transaction) error
}

// Commit applies all of the changes or none. It moves the files of each Write into the warehouse.
//
// It fails with ErrConflict if, since the snapshot, a target's definition has changed, or a
// partition has that is being replaced in a table whose partitions were read through the snapshot.
func (s *Snapshot) Commit(ctx context.Context, c Commit) error {
	changes, placed, err := s.place(ctx, c.Changes)
	if err == nil {
		c.Changes = changes
		placed, err = s.record(ctx, c, placed)
	}
	if placed {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unsettled = true
	}
	return err
}

// record makes the commit's one transaction, and reports whether placed files may be left over.
func (s *Snapshot) record(ctx context.Context, c Commit, placed bool) (leftOver bool, err error) {
	var done bool
	err = s.w.transact(ctx, func(tx *transaction) (err error) {
		tx.snapshot = s
		if err := s.lease.Check(); err != nil {
			return err
		}
		if done, err = isDone(ctx, tx, c.Statement); done || err != nil {
			return err
		}
		return tx.commit(c)
	})
	if err == nil {
		err = s.w.step("committed")
	}
	return placed && (done || err != nil), err
}

// Done reports whether a statement has been committed.
func (w *Warehouse) Done(ctx context.Context, statement string) (bool, error) {
	return isDone(ctx, w.Catalog, statement)
}

func isDone(ctx context.Context, q catalog.Querier, statement string) (bool, error) {
	return catalog.Row(ctx, q, `SELECT seq FROM commits WHERE statement = $1`, []any{statement}, new(int64))
}

// place seals the staged files and moves them to their projects' folders. It returns the changes
// with the files as they now are, and whether there were any.
func (s *Snapshot) place(ctx context.Context, changes []Change) (_ []Change, placed bool, err error) {
	changes = slices.Clone(changes)
	dirs := map[string]bool{}
	var group errgroup.Group
	group.SetLimit(16) // syncs that overlap share the disk's flushes
	for i, change := range changes {
		write, ok := change.(Write)
		if !ok {
			continue
		}
		write.Files = slices.Clone(write.Files)
		changes[i] = write
		dir := s.w.DataDir(write.Table.Project)
		for j := range write.Files {
			dirs[dir] = true
			group.Go(func() error { return s.placeFile(ctx, &write.Files[j], dir) })
		}
	}
	err = group.Wait()
	for dir := range dirs {
		if err == nil {
			err = syncDir(dir)
		}
	}
	if err == nil {
		err = s.w.step("placed")
	}
	return changes, len(dirs) > 0, err
}

func (s *Snapshot) placeFile(ctx context.Context, file *schema.File, dir string) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !strings.HasPrefix(filepath.Clean(file.Path), s.w.StagingDir()+string(filepath.Separator)) {
		return fmt.Errorf("cannot commit %s: it was not staged", file.Path)
	}
	if *file, err = Seal(*file); err != nil {
		return err
	}
	if err := s.w.step("sealed"); err != nil {
		return err
	}
	staged := file.Path
	file.Path = filepath.Join(dir, fmt.Sprintf("%s-%d.parquet", s.id, s.serial.Add(1)))
	return os.Rename(staged, file.Path)
}

// transaction is a commit under way. It holds the catalog's write lock.
type transaction struct {
	*sql.Tx
	ctx      context.Context
	snapshot *Snapshot // what conflicts are judged against; nil in a clean-up
	seq      int64     // of this commit
	now      int64
	cleanAt  int64

	statements map[string]*sql.Stmt
	targets    map[int64]tableRow
	written    map[partitionID]string // the new versions
	retiredIn  map[string]bool        // projects in which a row died
}

type partitionID struct {
	table int64
	key   string
}

func (w *Warehouse) transact(ctx context.Context, change func(*transaction) error) error {
	return w.Catalog.Write(ctx, func(sqlTx *sql.Tx) error {
		tx := &transaction{Tx: sqlTx, ctx: ctx, now: w.Now().UnixMilli(), statements: map[string]*sql.Stmt{},
			targets: map[int64]tableRow{}, written: map[partitionID]string{}, retiredIn: map[string]bool{}}
		if _, err := tx.row(`SELECT seq + 1, clean_at FROM head`, nil, &tx.seq, &tx.cleanAt); err != nil {
			return err
		}
		if err := change(tx); err != nil {
			return err
		}
		return w.step("applied")
	})
}

func (tx *transaction) commit(c Commit) error {
	for _, change := range c.Changes {
		if err := change.apply(tx); err != nil {
			return err
		}
	}
	for name := range tx.retiredIn {
		project, err := findProject(tx.ctx, tx, name)
		if err != nil {
			return err
		}
		retention, err := project.retention()
		if err != nil {
			return err
		}
		tx.cleanAt = min(tx.cleanAt, tx.now+retention.Milliseconds())
	}
	if err := tx.recordLineage(c.Reads); err != nil {
		return err
	}
	if err := tx.exec(`INSERT INTO commits VALUES ($1, $2, nullif($3, ''), $4)`, tx.seq, tx.now, c.Statement, c.Operation); err != nil {
		return err
	}
	return tx.exec(`UPDATE head SET seq = $1, clean_at = $2`, tx.seq, tx.cleanAt)
}

// prepare compiles each statement once, for commits of many partitions.
func (tx *transaction) prepare(query string) (statement *sql.Stmt, err error) {
	if statement = tx.statements[query]; statement == nil {
		statement, err = tx.Prepare(query)
		tx.statements[query] = statement
	}
	return statement, err
}

// QueryContext makes the transaction a catalog.Querier.
func (tx *transaction) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := tx.prepare(query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
}

func (tx *transaction) row(query string, args []any, targets ...any) (bool, error) {
	return catalog.Row(tx.ctx, tx, query, args, targets...)
}

func (tx *transaction) exec(query string, args ...any) error {
	statement, err := tx.prepare(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

// retire ends the live rows of a catalog table that meet a condition, whose parameters start at $2.
// One that this very commit made was never visible, and goes at once.
func (tx *transaction) retire(t *schema.Table, from, where string, args ...any) error {
	tx.retiredIn[t.Project] = true
	args = append([]any{tx.seq}, args...)
	if err := tx.exec(`DELETE FROM `+from+` WHERE born = $1 AND `+where, args...); err != nil {
		return err
	}
	return tx.exec(`UPDATE `+from+` SET died = $1 WHERE died IS NULL AND `+where, args...)
}

// since reports whether a commit is one that the snapshot does not see, other than this one.
func (tx *transaction) since(seq int64) bool {
	return tx.snapshot != nil && seq > tx.snapshot.seq && seq != tx.seq
}
