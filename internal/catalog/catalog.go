// Package catalog opens the database that holds a home's metadata, and keeps its schema current.
package catalog

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	_ "github.com/mattn/go-sqlite3" // registers the driver
	"golang.org/x/sys/unix"
)

// Each file takes the home up one format version, in name order.
//
//go:embed migrations/*.sql
var migrations embed.FS

// DB is an open catalog. Several processes may have the same one open.
type DB struct {
	*sql.DB
	path string
	// writing queues this process's writers, which SQLite would make poll.
	writing sync.Mutex
}

// Open opens the catalog of a home, creating both if need be.
func Open(ctx context.Context, home string) (*DB, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(home, "catalog.db"))
	if err != nil {
		return nil, err
	}
	source := url.URL{Scheme: "file", Path: path,
		RawQuery: "_synchronous=FULL&_busy_timeout=60000&_txlock=immediate&_foreign_keys=on&_stmt_cache_size=64"}
	keepLogs()
	pool, err := sql.Open("sqlite3", source.String())
	if err != nil {
		return nil, err
	}
	db := &DB{DB: pool, path: path}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), pool.Close())
	}
	return db, nil
}

// Write runs change in one transaction, which holds the write lock throughout: keep it short.
func (db *DB) Write(ctx context.Context, change func(*sql.Tx) error) error {
	return db.write(ctx, "PRAGMA synchronous = FULL", change)
}

// WriteUnsynced is Write without the wait for the disk. The change outlives its process, but a
// power cut may undo it, whole, unless a Write has followed.
func (db *DB) WriteUnsynced(ctx context.Context, change func(*sql.Tx) error) error {
	return db.write(ctx, "PRAGMA synchronous = NORMAL", change)
}

func (db *DB) write(ctx context.Context, durability string, change func(*sql.Tx) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// A cancelled transaction would cost its connection, so cancellation is only looked for.
	steady := context.WithoutCancel(ctx)
	if _, err := conn.ExecContext(steady, durability); err != nil {
		return err
	}
	tx, err := conn.BeginTx(steady, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := change(tx); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return tx.Commit()
}

func (db *DB) migrate(ctx context.Context) error {
	steps, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	if version, err := formatVersion(ctx, db, len(steps)); err != nil || version == len(steps) {
		return err
	}
	// SQLite does not wait, but fails, when two processes change the journal mode at once.
	home, err := os.Open(filepath.Dir(db.path))
	if err != nil {
		return err
	}
	defer home.Close()
	if err := unix.Flock(int(home.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return db.Write(ctx, func(tx *sql.Tx) error {
		// Another process may have migrated while this one waited for the lock.
		version, err := formatVersion(ctx, tx, len(steps))
		if err != nil {
			return err
		}
		for _, step := range steps[version:] {
			script, err := migrations.ReadFile("migrations/" + step.Name())
			if err != nil {
				return err
			}
			if _, err := tx.Exec(string(script)); err != nil {
				return fmt.Errorf("%s: %w", step.Name(), err)
			}
		}
		_, err = tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", len(steps)))
		return err
	})
}

func formatVersion(ctx context.Context, q Querier, latest int) (version int, err error) {
	if _, err = Row(ctx, q, "PRAGMA user_version", nil, &version); err == nil && version > latest {
		err = fmt.Errorf("the home has format version %d and this Windrow reads up to %d: upgrade Windrow", version, latest)
	}
	return version, err
}
