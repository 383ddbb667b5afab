package streaming

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/windrow-project/windrow/internal/mapreduce/spec"
	"github.com/windrow-project/windrow/internal/mapreduce/textio"
)

// Ship copies files, and unpacks archives, into a new folder that the job's attempts link to. Every
// attempt then sees the same files, and can run them, whatever happens to the originals.
func Ship(files []spec.File, fromDir, toDir string) error {
	if err := os.MkdirAll(toDir, 0o700); err != nil {
		return err
	}
	for _, file := range files {
		if err := ship(file, fromDir, toDir); err != nil {
			return fmt.Errorf("give %s to the tasks: %w", file.Path, err)
		}
	}
	return nil
}

func ship(file spec.File, fromDir, toDir string) error {
	source, err := os.Open(textio.Resolve(fromDir, file.Path))
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if file.Unpack || info.IsDir() {
		toDir = filepath.Join(toDir, file.Name)
		if err := os.Mkdir(toDir, 0o700); err != nil {
			return err
		}
	}
	// A Root keeps every name in an archive, and every link that it makes, from leading outside.
	root, err := os.OpenRoot(toDir)
	if err != nil {
		return err
	}
	defer root.Close()
	switch {
	case info.IsDir():
		return copyTree(root, os.DirFS(source.Name()), func(name string) (string, error) { return folderLink(source.Name(), name) })
	case !file.Unpack:
		return create(root, file.Name, source)
	case archiveFormat(file.Path) == ".zip":
		archive, err := zip.NewReader(source, info.Size())
		if err != nil {
			return err
		}
		return copyTree(root, archive, func(name string) (string, error) {
			target, err := fs.ReadFile(archive, name)
			return string(target), err
		})
	case archiveFormat(file.Path) == ".tgz":
		unzipped, err := gzip.NewReader(source)
		if err != nil {
			return err
		}
		return untar(root, unzipped)
	}
	return untar(root, source)
}

// archiveFormat returns .zip, .tar, .tgz, or nothing for a name that is not an archive's.
func archiveFormat(path string) string {
	path = strings.ToLower(path)
	switch ext := filepath.Ext(path); {
	case ext == ".zip", ext == ".tar", ext == ".tgz":
		return ext
	case ext == ".jar":
		return ".zip"
	case strings.HasSuffix(path, ".tar.gz"):
		return ".tgz"
	}
	return ""
}

func copyTree(root *os.Root, tree fs.FS, linkTarget func(name string) (string, error)) error {
	return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return root.MkdirAll(name, 0o755)
		case entry.Type() == fs.ModeSymlink:
			target, err := linkTarget(name)
			if err != nil {
				return err
			}
			return root.Symlink(target, name)
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is not a file, a folder or a link", name)
		}
		source, err := tree.Open(name)
		if err != nil {
			return err
		}
		defer source.Close()
		return create(root, name, source)
	})
}

// folderLink returns a target for the copy of a link, which still works if the link leads out of the folder.
func folderLink(folder, name string) (string, error) {
	link := filepath.Join(folder, name)
	target, err := os.Readlink(link)
	if err != nil || filepath.IsAbs(target) || filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
		return target, err
	}
	return filepath.Dir(link) + "/" + target, nil // not cleaned, since folder may itself be a link
}

func untar(root *os.Root, source io.Reader) error {
	for archive := tar.NewReader(source); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		name := filepath.Clean(header.Name)
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		switch header.Typeflag {
		case tar.TypeDir:
			err = root.MkdirAll(name, 0o755)
		case tar.TypeSymlink:
			err = root.Symlink(header.Linkname, name)
		case tar.TypeLink:
			err = root.Link(header.Linkname, name)
		case tar.TypeReg, tar.TypeGNUSparse:
			err = create(root, name, archive)
		}
		if err != nil {
			return err
		}
	}
}

// create writes a file that can be run, as Hadoop makes every shipped file.
func create(root *os.Root, name string, content io.Reader) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
