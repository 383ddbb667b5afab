package streaming

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/windrow-project/windrow/internal/archive"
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
	root, err := os.OpenRoot(toDir)
	if err != nil {
		return err
	}
	defer root.Close()
	switch {
	case info.IsDir():
		return archive.CopyTree(root, os.DirFS(source.Name()), func(name string) (string, error) { return folderLink(source.Name(), name) })
	case !file.Unpack:
		return archive.Create(root, file.Name, source)
	}
	return archive.Unpack(root, source, archive.Format(file.Path))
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
