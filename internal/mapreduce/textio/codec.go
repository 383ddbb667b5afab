package textio

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// Codec is a compression format, named by its file extension.
type Codec string

// The formats that are read and written.
const (
	Plain   Codec = ""
	Gzip    Codec = ".gz"
	Bzip2   Codec = ".bz2"
	Deflate Codec = ".deflate"
)

// Check refuses a format that cannot be written.
func (c Codec) Check() error {
	switch c {
	case Plain, Gzip, Bzip2, Deflate:
		return nil
	}
	return fmt.Errorf("unknown compression %q: the choices are %s, %s and %s", c, Gzip, Bzip2, Deflate)
}

// codecOf refuses the formats that it knows but cannot read, which would pass for garbled text.
func codecOf(path string) (Codec, error) {
	switch codec := Codec(strings.ToLower(filepath.Ext(path))); codec {
	case Gzip, Bzip2, Deflate:
		return codec, nil
	case ".snappy", ".lz4", ".lzo", ".lzo_deflate", ".zst", ".xz", ".zip", ".parquet", ".orc", ".avro":
		return Plain, fmt.Errorf("cannot read %s: %s files are not supported; input is text, plain or as .gz, .bz2 or .deflate", path, codec)
	}
	return Plain, nil
}

func (c Codec) reader(r io.Reader) (io.Reader, error) {
	switch c {
	case Gzip:
		return gzip.NewReader(r)
	case Bzip2:
		return bzip2.NewReader(r), nil
	case Deflate:
		source := bufio.NewReader(r)
		stream, err := zlib.NewReader(source)
		return &zlibStreams{source, stream}, err
	}
	return r, nil
}

func (c Codec) writer(w io.Writer) (io.WriteCloser, error) {
	switch c {
	case Gzip:
		return gzip.NewWriter(w), nil
	case Bzip2:
		return bzip2writer.NewWriter(w, nil)
	case Deflate:
		return zlib.NewWriter(w), nil
	}
	return nil, c.Check()
}

// zlibStreams reads files that were joined with cat to their end, as the other formats' readers do.
type zlibStreams struct {
	source *bufio.Reader
	stream io.Reader
}

func (z *zlibStreams) Read(p []byte) (int, error) {
	n, err := z.stream.Read(p)
	if errors.Is(err, io.EOF) {
		if _, err = z.source.Peek(1); err == nil {
			z.stream, err = zlib.NewReader(z.source)
		}
	}
	return n, err
}
