// Package textio finds, splits and reads a job's input files, and writes its part files, by Hadoop's rules.
package textio

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"
)

const (
	blockSize = 128 << 10
	// MaxLine is the longest line that is read. A longer one is not text.
	MaxLine = 1 << 30
)

// Lines cuts a stream at each LF, CRLF and lone CR. It never reuses a block, so the lines are
// ordinary strings that may be kept, and yet cost no allocation each.
type Lines struct {
	source io.Reader
	block  []byte // filled up to its length
	text   string // the unread end of block
	// text[:clean] is known to hold no CR, so that files without any are searched for one byte only.
	clean int
	read  int64
	err   error
}

// NewLines reads lines from source.
func NewLines(source io.Reader) *Lines { return &Lines{source: source} }

// Next returns the next line without its terminator. After it returns false, check Err.
func (l *Lines) Next() (string, bool) {
	if end := strings.IndexByte(l.text[:l.clean], '\n'); end >= 0 {
		line := l.text[:end]
		l.text, l.clean = l.text[end+1:], l.clean-end-1
		return line, true
	}
	return l.nextSlowly()
}

// nextSlowly handles a line that ends in CR, or past the text that has been read.
func (l *Lines) nextSlowly() (string, bool) {
	for {
		searched := l.clean
		if cr := strings.IndexByte(l.text[searched:], '\r'); cr >= 0 {
			l.clean += cr
		} else {
			l.clean = len(l.text)
		}
		if lf := strings.IndexByte(l.text[searched:l.clean], '\n'); lf >= 0 {
			return l.take(searched+lf, 1), true
		}
		switch rest := l.text[l.clean:]; {
		case strings.HasPrefix(rest, "\r\n"):
			return l.take(l.clean, 2), true
		case len(rest) > 1:
			return l.take(l.clean, 1), true
		case l.err == nil:
			l.fill()
		case l.text == "" || l.Err() != nil:
			return "", false
		default:
			return l.take(l.clean, len(rest)), true
		}
	}
}

func (l *Lines) take(length, terminator int) string {
	line := l.text[:length]
	l.text, l.clean = l.text[length+terminator:], max(l.clean-length-terminator, 0)
	return line
}

func (l *Lines) fill() {
	if len(l.text) > MaxLine {
		l.err = fmt.Errorf("a line is longer than the limit of %d MiB", MaxLine>>20)
		return
	}
	if len(l.block) == cap(l.block) {
		size := min(max(blockSize, 2*len(l.text)), MaxLine+blockSize)
		l.block = append(make([]byte, 0, size), l.text...)
	}
	filled := len(l.block)
	var n int
	n, l.err = l.source.Read(l.block[filled:cap(l.block)])
	l.block, l.read = l.block[:filled+n], l.read+int64(n)
	l.text = unsafe.String(unsafe.SliceData(l.block), len(l.block))[filled-len(l.text):]
}

// Offset returns how many bytes come before the next line.
func (l *Lines) Offset() int64 { return l.read - int64(len(l.text)) }

// Err returns the failure that ended the lines early, if any.
func (l *Lines) Err() error {
	if l.err == nil || errors.Is(l.err, io.EOF) {
		return nil
	}
	return l.err
}
