package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unsafe"

	"github.com/windrow-project/windrow/internal/notation"
	"github.com/windrow-project/windrow/internal/transfer/xlsx"
)

// A cell is one value of a record, with what the file's syntax says about it.
type cell struct {
	text string
	kind cellKind
}

type cellKind uint8

const (
	absent  cellKind = iota
	bare             // in delimited text
	quoted           // in delimited text, where even a number may be
	literal          // text, in a format that has other types too
	number           // as JSON spells one
	boolean
	moment
	nested // a JSON array or object
)

func (c cell) blank() bool { return notation.Trim(c.text) == "" }

// records reads a source a record at a time.
type records interface {
	// next returns a record whose cells and text are good until the next call, or io.EOF.
	next() ([]cell, error)
	// place names the line or row of the last record, or of the error.
	place() string
	Close() error
}

// maxRecord is the most bytes that a record of a text file may have.
const maxRecord = 32 << 20

// errShort is how a scanner asks for more text.
var errShort = errors.New("the file ends in the middle of a record")

// A scanner appends the cells of the record that text starts with, and returns its length.
// last says that the file ends with text.
type scanner func(cells []cell, text string, last bool) ([]cell, int, error)

// textRecords feeds a scanner. Cells lie in a block that is read into again, so a record costs no allocation.
type textRecords struct {
	io.Closer
	in             io.Reader
	scan           scanner
	block          []byte
	text           string // what is left of the block
	last           bool
	cells          []cell
	line, nextLine int
}

func openText(ctx context.Context, path string, scan scanner) (*textRecords, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &textRecords{Closer: file, in: cancellable{ctx, file}, scan: scan, nextLine: 1}, nil
}

func (r *textRecords) next() (_ []cell, err error) {
	for r.line = r.nextLine; r.text != "" || !r.last; {
		if r.line == 1 {
			r.text = strings.TrimPrefix(r.text, byteOrderMark)
		}
		var length int
		if r.cells, length, err = r.scan(r.cells[:0], r.text, r.last); r.last || !errors.Is(err, errShort) {
			r.nextLine += countLines(r.text[:length])
			r.text = r.text[length:]
			return r.cells, err
		}
		if err := r.fill(); err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}

func (r *textRecords) fill() error {
	if len(r.text) > maxRecord {
		return fmt.Errorf("the record is longer than %d MiB, the limit; a quote may have been left open", maxRecord>>20)
	}
	if 2*len(r.text) >= len(r.block) {
		r.block = make([]byte, max(2*len(r.text), 64<<10))
	}
	kept := copy(r.block, r.text)
	read, err := io.ReadFull(r.in, r.block[kept:])
	r.text = unsafe.String(&r.block[0], kept+read)
	if r.last = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); r.last {
		return nil
	}
	return err
}

func countLines(text string) int {
	if strings.HasSuffix(text, "\r") {
		return strings.Count(text, "\r")
	}
	return strings.Count(text, "\n")
}

func (r *textRecords) place() string { return fmt.Sprint("line ", r.line) }

// delimited returns the scanner of CSV and its kin. A line ends with LF, CRLF or CR. Package csv
// would not tell "" from no value, and its quoting cannot be turned off.
func delimited(delimiter byte, quotes bool) scanner {
	return func(cells []cell, text string, last bool) ([]cell, int, error) {
		for at := 0; ; at++ {
			start, field := at, cell{kind: bare}
			if start < len(text) && text[start] == ' ' && delimiter != ' ' {
				start++ // as the engine does, allow one space before a quote
			}
			if quotes && start < len(text) && text[start] == '"' {
				inner, length, closed := cutQuoted(text[start:])
				if !closed {
					return cells, 0, fmt.Errorf("%w: a quote is never closed; if quotes are ordinary characters here, add --no-quotes", errShort)
				}
				field = cell{inner, quoted}
				for at = start + length; at < len(text) && text[at] == ' ' && delimiter != ' '; {
					at++
				}
			}
			for start = at; at < len(text) && text[at] != delimiter && text[at] != '\n' && text[at] != '\r'; {
				at++
			}
			if field.kind == bare {
				field.text = text[start:at]
			} else if at > start {
				return cells, 0, fmt.Errorf(`field %d goes on after its closing quote; write a quote inside quotes as "", or add --no-quotes if they are ordinary characters`, len(cells)+1)
			}
			cells = append(cells, field)
			switch rest := text[at:]; {
			case !last && (rest == "" || rest == "\r"):
				return cells, 0, errShort
			case rest == "":
				return cells, at, nil
			case strings.HasPrefix(rest, "\r\n"):
				return cells, at + 2, nil
			case rest[0] != delimiter:
				return cells, at + 1, nil
			}
		}
	}
}

// cutQuoted reads the quoted field that text starts with.
func cutQuoted(text string) (inner string, length int, closed bool) {
	for at := 1; ; at++ {
		next := strings.IndexByte(text[at:], '"')
		if next < 0 {
			return "", 0, false
		}
		if at += next + 1; at == len(text) || text[at] != '"' {
			return strings.ReplaceAll(text[1:at-1], `""`, `"`), at, true
		}
	}
}

// sheetRecords reads a worksheet.
type sheetRecords struct {
	*xlsx.Reader
	ctx context.Context
}

func (r sheetRecords) next() ([]cell, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	row, err := r.Read()
	kinds := [...]cellKind{xlsx.Empty: absent, xlsx.Text: literal, xlsx.Number: number, xlsx.Boolean: boolean, xlsx.Time: moment}
	cells := make([]cell, len(row))
	for i, c := range row {
		cells[i] = cell{c.Text, kinds[c.Kind]}
	}
	return cells, err
}

func (r sheetRecords) place() string { return fmt.Sprint("row ", r.Row) }
