package warehouse

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/windrow-project/windrow/internal/sql/schema"
)

// ErrDamaged marks a file that no longer holds what was committed.
var ErrDamaged = errors.New("the file is damaged")

// Seal syncs a finished file to disk, and returns it with its size and checksum.
func Seal(file schema.File) (schema.File, error) {
	f, err := os.Open(file.Path)
	if err != nil {
		return file, err
	}
	defer f.Close()
	if file.Checksum, file.Bytes, err = digest(f); err != nil {
		return file, err
	}
	return file, f.Sync()
}

// Checksum returns the checksum and size of a file.
func Checksum(path string) (sum string, bytes int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer f.Close()
	return digest(f)
}

// Verify reads a file and compares it with its checksum. An external file has none, and passes.
func Verify(file schema.File) error {
	if file.Checksum == "" {
		return nil
	}
	sum, _, err := Checksum(file.Path)
	if err == nil && sum != file.Checksum {
		return fmt.Errorf("%s: %w: its checksum is %s, and was %s when it was written", file.Path, ErrDamaged, sum, file.Checksum)
	}
	return err
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func digest(r io.Reader) (sum string, bytes int64, err error) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	hash := xxhash.New()
	// Hiding the file's WriteTo makes the copy use this buffer.
	bytes, err = io.CopyBuffer(hash, struct{ io.Reader }{r}, buffer[:])
	return formatSum(hash.Sum64()), bytes, err
}

func formatSum(sum uint64) string { return fmt.Sprintf("%016x", sum) }

// syncDir makes the names in a folder survive a power cut.
func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}
