package transfer

import (
	"archive/tar"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// How files pass between a client and a server, so that neither a load nor an export names a path there.

// MaxUpload is the size of the largest file that a client can send.
const MaxUpload = 256 << 30

// Depot is a folder in which a server holds one project's uploads until they are loaded, and its
// exports until they are fetched.
type Depot string

// Upload is a file of a load that was sent ahead.
type Upload struct {
	ID   string `json:"id"`
	Name string `json:"name"` // as the user knows it, which tells its format and its column=value folders
	// Named counts the column=value folders that the user named, before those that were found.
	Named int `json:"named,omitempty"`
}

func (d Depot) path(kind, id string) string {
	return filepath.Join(string(d), kind+filepath.Base("/"+id))
}

// Put stores a file, and returns its id.
func (d Depot) Put(contents io.Reader) (id string, err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return "", err
	}
	id = rand.Text()
	file, err := os.Create(d.path("upload-", id))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, contents)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return id, nil
}

// Take hands over what an instance exported: a file as it is, a tree as a tar archive. It can be read to its end once.
func (d Depot) Take(instance string) (io.ReadCloser, error) {
	path := d.path("export-", instance)
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("instance %s has no export waiting: %w", instance, errors.Unwrap(err))
	}
	reader, writer := io.Pipe()
	go func() {
		err := pack(writer, path, info.IsDir())
		if err == nil {
			_ = os.RemoveAll(path) // failing that, it expires
		}
		writer.CloseWithError(err)
	}()
	return reader, nil
}

func pack(out io.Writer, path string, tree bool) error {
	if tree {
		archive := tar.NewWriter(out)
		if err := archive.AddFS(os.DirFS(path)); err != nil {
			return err
		}
		return archive.Close()
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(out, file)
	return err
}

// Expire removes what has been there since before a time.
func (d Depot) Expire(before time.Time) error {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && info.ModTime().Before(before) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(string(d), entry.Name())))
		}
	}
	return err
}

// Send passes each of a checked load's files to upload, and returns the load of what was uploaded.
func (l Load) Send(ctx context.Context, upload func(context.Context, io.Reader) (id string, err error)) (*Load, error) {
	sources, err := l.listSources()
	if err != nil {
		return nil, err
	}
	for _, s := range sources {
		id, err := l.sendOne(ctx, s, upload)
		if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == s.Path {
			err = fmt.Errorf("%s: %w", s.Name, failure.Err)
		}
		if err != nil {
			return nil, err
		}
		l.Uploads = append(l.Uploads, Upload{id, s.Name, s.Below})
	}
	l.Files, l.Dir = nil, ""
	return &l, nil
}

func (l *Load) sendOne(ctx context.Context, s source, upload func(context.Context, io.Reader) (string, error)) (string, error) {
	if s.Path == standardStream {
		if l.Stdin == nil {
			return "", errors.New("the load has no standard input to read")
		}
		return upload(ctx, io.NopCloser(l.Stdin))
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return upload(ctx, file)
}

func (l *Load) uploaded() (sources []source, err error) {
	for _, u := range l.Uploads {
		s := source{Name: u.Name, Path: l.Depot.path("upload-", u.ID), Folders: foldersIn(filepath.Dir(u.Name))}
		if _, err := os.Stat(s.Path); err != nil {
			return nil, fmt.Errorf("the server no longer has the upload of %s: run the load again", u.Name)
		}
		s.Below = min(max(u.Named, 0), len(s.Folders))
		sources = append(sources, s)
	}
	return sources, nil
}

// discardUploads frees their space once they are loaded. Failing that, they expire.
func (l *Load) discardUploads() {
	for _, u := range l.Uploads {
		_ = os.Remove(l.Depot.path("upload-", u.ID))
	}
}

// depotTarget is target for an export that waits to be fetched.
func (e *Export) depotTarget(instance string) (string, error) {
	path := e.Depot.path("export-", instance)
	return path, errors.Join(os.RemoveAll(path), os.MkdirAll(string(e.Depot), 0o700))
}

// CheckTarget says now what Receive would later find wrong with File.
func (e *Export) CheckTarget() error {
	_, err := e.target()
	return err
}

// Receive writes what Depot.Take gave for a checked export to its File.
func (e *Export) Receive(contents io.Reader) error {
	target, err := e.target()
	if err != nil {
		return err
	}
	if target == "" {
		return e.stream(contents)
	}
	dir, err := os.MkdirTemp(filepath.Dir(target), ".windrow-export-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", e.File, errors.Unwrap(err))
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "export")
	if e.Tree {
		err = unpackTree(contents, path)
	} else {
		err = save(path, contents)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", e.File, err)
	}
	return replace(path, target)
}

func save(path string, contents io.Reader) error {
	return writeFile(path, func(out io.Writer) error {
		_, err := io.Copy(out, contents)
		return err
	})
}

func unpackTree(contents io.Reader, dir string) error {
	err := os.Mkdir(dir, 0o777)
	for archive := tar.NewReader(contents); err == nil; {
		var entry *tar.Header
		switch entry, err = archive.Next(); {
		case err != nil:
		case !filepath.IsLocal(entry.Name):
			err = fmt.Errorf("the server sent a file named %q", entry.Name)
		case entry.Typeflag == tar.TypeDir:
			err = os.MkdirAll(filepath.Join(dir, entry.Name), 0o777)
		default:
			err = save(filepath.Join(dir, entry.Name), archive)
		}
	}
	if errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, contents) // an archive that was cut between files ends in an error
	}
	return err
}
