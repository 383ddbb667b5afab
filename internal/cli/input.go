package cli

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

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
