// Package lease lets processes on one machine see which of them are still at work.
//
// A lease is a folder that its holder keeps locked. The kernel drops the lock when the holder ends,
// however it ends, so there are no heartbeats, and a process that is merely slow or suspended never
// loses its lease. The holder may keep scratch files in the folder: they go when the lease does.
package lease

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Lease is a lease that this process holds.
type Lease struct {
	Dir string
	fd  int
}

// Acquire takes a new lease in parent. The name must never have been used there.
func Acquire(parent, name string) (*Lease, error) {
	dir := filepath.Join(parent, name)
	for {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		// Until it is locked the folder looks abandoned, and may be swept away.
		if l, err := lock(dir, unix.LOCK_EX); !errors.Is(err, fs.ErrNotExist) {
			return l, err
		}
	}
}

// Check fails if the lease is lost, which takes someone removing its folder.
func (l *Lease) Check() error {
	var locked, named unix.Stat_t
	if err := cmp.Or(unix.Fstat(l.fd, &locked), unix.Stat(l.Dir, &named)); err != nil || locked.Ino != named.Ino {
		return fmt.Errorf("the lease %s is lost: %w", l.Dir, cmp.Or(err, fs.ErrNotExist))
	}
	return nil
}

// Release ends the lease and removes its folder.
func (l *Lease) Release() error {
	err := unix.Rmdir(l.Dir)
	if err != nil {
		err = os.RemoveAll(l.Dir)
	}
	return errors.Join(err, l.Abandon())
}

// Abandon ends the lease as a crash would, leaving its folder for Sweep.
func (l *Lease) Abandon() error { return unix.Close(l.fd) }

// Held reports whether a running process holds the named lease.
func Held(parent, name string) (bool, error) {
	l, err := lock(filepath.Join(parent, name), unix.LOCK_SH|unix.LOCK_NB)
	switch {
	case err == nil:
		return false, l.Abandon()
	case errors.Is(err, unix.EWOULDBLOCK):
		return true, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	}
	return false, err
}

// List names the leases in parent that are held, and those whose holders died.
func List(parent string) (held, abandoned []string, err error) {
	entries, err := os.ReadDir(parent)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		switch alive, err := Held(parent, entry.Name()); {
		case err != nil:
			return nil, nil, err
		case alive:
			held = append(held, entry.Name())
		default:
			abandoned = append(abandoned, entry.Name())
		}
	}
	return held, abandoned, nil
}

// Sweep calls undo and then removes the folder of a lease, unless the lease is held or gone.
func Sweep(parent, name string, undo func() error) error {
	l, err := lock(filepath.Join(parent, name), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := undo(); err != nil {
		return errors.Join(err, l.Abandon())
	}
	return l.Release()
}

func lock(dir string, how int) (*Lease, error) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	l := &Lease{Dir: dir, fd: fd}
	if err = unix.Flock(fd, how); err != nil {
		err = &fs.PathError{Op: "lock", Path: dir, Err: err}
	} else if err = l.Check(); err == nil {
		return l, nil
	}
	return nil, errors.Join(err, l.Abandon())
}
