package textio

import (
	"bufio"
	"errors"
	"io"
	"os"
)

// PartWriter writes one part file. Write errors stick, and show in Finish.
type PartWriter struct {
	*bufio.Writer
	file       *os.File
	compressor io.Closer
}

// CreatePart creates the file at path, which should end in the codec's extension. The caller must
// call Close.
func CreatePart(path string, codec Codec) (*PartWriter, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	w := &PartWriter{file: file}
	var sink io.Writer = struct{ io.Writer }{file} // hides WriteString, which would bypass the buffer
	if codec != Plain {
		compressor, err := codec.writer(file)
		if err != nil {
			file.Close()
			return nil, err
		}
		sink, w.compressor = compressor, compressor
	}
	w.Writer = bufio.NewWriterSize(sink, 256<<10)
	return w, nil
}

// Finish completes the file, syncs it and returns its size.
func (w *PartWriter) Finish() (int64, error) {
	err := w.Flush()
	if w.compressor != nil {
		err = errors.Join(err, w.compressor.Close())
	}
	if err != nil {
		return 0, err
	}
	if err := w.file.Sync(); err != nil {
		return 0, err
	}
	return w.file.Seek(0, io.SeekCurrent)
}

// Close closes the file.
func (w *PartWriter) Close() error { return w.file.Close() }
