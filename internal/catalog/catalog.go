// Package catalog opens the database that holds a home's metadata, and keeps its schema current.
package catalog

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	_ "github.com/mattn/go-sqlite3" // registers the driver
)

// Each file takes the home up one format version, in name order.
//
//go:embed migrations/*.sql
var migrations embed.FS

// DB is an open catalog. Several processes may have the same one open.
type DB struct{ *sql.DB }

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
		RawQuery: "_journal_mode=WAL&_synchronous=FULL&_busy_timeout=60000&_txlock=immediate&_foreign_keys=on"}
	pool, err := sql.Open("sqlite3", source.String())
	if err != nil {
		return nil, err
	}
	db := &DB{pool}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), pool.Close())
	}
	return db, nil
}

// Write runs change in one transaction, which holds the write lock throughout: keep it short.
func (db *DB) Write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (db *DB) migrate(ctx context.Context) error {
	steps, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil || version == len(steps) {
		return err
	}
	return db.Write(ctx, func(tx *sql.Tx) error {
		// Another process may have migrated while this one waited for the lock.
		if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
			return err
		}
		if version > len(steps) {
			return fmt.Errorf("the home has format version %d and this Windrow reads up to %d: upgrade Windrow", version, len(steps))
		}
		for _, step := range steps[version:] {
			script, err := migrations.ReadFile(step)
			if err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, string(script)); err != nil {
				return fmt.Errorf("%s: %w", step, err)
			}
		}
		_, err := tx.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d", len(steps)))
		return err
	})
}
