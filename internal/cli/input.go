package cli

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxTextFile = 256 << 20

// readText returns all of what openText opens.
func (a *app) readText(path string) (string, error) {
	file, err := a.openText(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxTextFile+1))
	if len(text) > maxTextFile {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, maxTextFile>>20)
	}
	return string(text), err
}

// openText opens a file, or standard input for "-". It follows a byte-order mark, as editors on Windows write one.
func (a *app) openText(path string) (text io.ReadCloser, err error) {
	file := io.NopCloser(a.stdin)
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
	}
	return struct {
		io.Reader
		io.Closer
	}{transform.NewReader(file, unicode.BOMOverride(transform.Nop)), file}, nil
}
