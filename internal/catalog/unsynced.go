package catalog

import (
	"context"
	"database/sql"
	"errors"
)

// WriteUnsynced is Write without the wait for the disk. The change survives the death of the process;
// a power cut may undo it, whole, unless a later Write has committed.
func (db *DB) WriteUnsynced(ctx context.Context, change func(*sql.Tx) error) (err error) {
	// With no way to be interrupted, the connection cannot go back to the pool half restored.
	ctx = context.WithoutCancel(ctx)
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = NORMAL"); err != nil {
		return err
	}
	defer func() {
		_, restoreErr := conn.ExecContext(ctx, "PRAGMA synchronous = FULL")
		err = errors.Join(err, restoreErr)
	}()
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}
