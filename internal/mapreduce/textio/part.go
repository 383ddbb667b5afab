package textio

import (
	"io"
	"os"
)

// partBlock is written whole and aligned, which lets the page cache use large pages.
const partBlock = 64 << 10

// PartWriter writes one part file.
type PartWriter struct {
	path  string
	codec Codec
	lazy  bool

	block      []byte
	file       *os.File
	compressor io.WriteCloser
	err        error
}

// NewPartWriter writes to path, which should end in the codec's extension. If lazy, it leaves no
// file unless it is given a line. The caller must call Close.
func NewPartWriter(path string, codec Codec, lazy bool) *PartWriter {
	return &PartWriter{path: path, codec: codec, lazy: lazy}
}

// WriteLine writes fields as one line, and returns its length. A failure shows in Err.
func (w *PartWriter) WriteLine(separator string, fields []string) int {
	block := w.block
	for i, field := range fields {
		if i > 0 {
			block = append(block, separator...)
		}
		block = append(block, field...)
	}
	block = append(block, '\n')
	length := len(block) - len(w.block)
	if w.block = block; len(block) >= partBlock {
		w.flush(len(block) / partBlock * partBlock)
	}
	return length
}

func (w *PartWriter) flush(n int) {
	if w.file == nil && w.err == nil {
		w.file, w.err = os.OpenFile(w.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if w.err == nil && w.codec != Plain {
			w.compressor, w.err = w.codec.writer(w.file)
		}
	}
	switch {
	case w.err != nil:
	case w.compressor != nil:
		_, w.err = w.compressor.Write(w.block[:n])
	default:
		_, w.err = w.file.Write(w.block[:n])
	}
	w.block = w.block[:copy(w.block, w.block[n:])]
}

// Err returns the first failure.
func (w *PartWriter) Err() error { return w.err }

// Finish completes the file, and returns its size.
func (w *PartWriter) Finish() (int64, error) {
	if w.lazy && w.block == nil {
		return 0, nil
	}
	if w.flush(len(w.block)); w.err == nil && w.compressor != nil {
		w.err = w.compressor.Close()
	}
	if w.err != nil {
		return 0, w.err
	}
	return w.file.Seek(0, io.SeekCurrent)
}

// Close closes the file.
func (w *PartWriter) Close() {
	if w.file != nil {
		w.file.Close()
	}
}
