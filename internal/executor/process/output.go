package process

import (
	"bytes"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
)

// linesFunc receives output as whole lines, many at a time. LF, CRLF and a lone CR all end a line.
// A very long line comes in pieces: continued says that text starts in the middle of one.
type linesFunc func(text []byte, continued bool)

// outputs are the pipes that Windrow reads from one child.
type outputs struct {
	pipes   []outputPipe
	reading sync.WaitGroup
	mask    mask
}

type outputPipe struct {
	ours, theirs *os.File
	receive      linesFunc
	mask         mask
}

// pipeBuffer has room for a part of a line and all that a pipe can hold.
type pipeBuffer [2 * longLine]byte

const longLine = 64 << 10

var buffers = sync.Pool{New: func() any { return new(pipeBuffer) }}

// pipe returns the child's end of a new pipe.
func (o *outputs) pipe(receive linesFunc) (*os.File, error) {
	ours, theirs, err := os.Pipe()
	if err == nil {
		o.pipes = append(o.pipes, outputPipe{ours, theirs, receive, o.mask})
	}
	return theirs, err
}

// start begins reading, once the child has its ends.
func (o *outputs) start() {
	for _, p := range o.pipes {
		p.theirs.Close()
		o.reading.Go(p.read)
	}
}

// wait returns when every writer has closed the pipes, or after limit.
func (o *outputs) wait(limit time.Duration) {
	for _, p := range o.pipes {
		_ = p.ours.SetReadDeadline(time.Now().Add(limit)) // pipes have deadlines
	}
	o.reading.Wait()
}

func (o *outputs) close() {
	for _, p := range o.pipes {
		p.ours.Close()
		p.theirs.Close()
	}
}

func (p outputPipe) read() {
	buffer := buffers.Get().(*pipeBuffer)
	defer buffers.Put(buffer)
	held, continued := 0, false
	for {
		n, err := p.ours.Read(buffer[held:])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			n = p.readNow(buffer[held:])
		}
		text := buffer[:held+n]
		end := bytes.LastIndexAny(text, "\r\n") + 1
		cut := len(text)-end >= longLine
		if err != nil {
			end = len(text)
		} else if cut {
			end = p.mask.cut(text)
		}
		if end > 0 {
			p.receive(p.mask.apply(text[:end]), continued)
			continued = cut
		}
		if err != nil {
			return
		}
		held = copy(buffer[:], text[end:])
	}
}

// readNow takes what is already in the pipe, so that a busy machine does not lose a program's last words to the deadline.
func (p outputPipe) readNow(into []byte) (n int) {
	if conn, err := p.ours.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), into) })
	}
	return max(n, 0)
}
