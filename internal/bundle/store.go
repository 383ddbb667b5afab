package bundle

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Store is a folder for the files of jobs that are not registered. Jobs with the same files share them.
type Store string

// Put unpacks files, and returns their folder.
func (s Store) Put(files Files) (string, error) {
	dir := filepath.Join(string(s), files.Digest())
	if err := files.Unpack(dir, nil); err != nil {
		return "", err
	}
	return dir, os.Chtimes(dir, time.Time{}, time.Now())
}

// Prune removes the folders that were last put before a time.
func (s Store) Prune(before time.Time) error {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && info.ModTime().Before(before) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(string(s), entry.Name())))
		}
	}
	return err
}
