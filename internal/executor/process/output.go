package process

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"sync"
	"time"
)

// lineFunc receives output a line at a time, with its line end. A very long line comes in pieces,
// and starts is true only for the first.
type lineFunc func(line []byte, starts bool)

// outputs are the pipes that Windrow reads from one child.
type outputs struct {
	pipes   []outputPipe
	reading sync.WaitGroup
}

type outputPipe struct {
	ours, theirs *os.File
	receive      lineFunc
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// pipe returns the child's end of a new pipe.
func (o *outputs) pipe(receive lineFunc) (*os.File, error) {
	ours, theirs, err := os.Pipe()
	if err == nil {
		o.pipes = append(o.pipes, outputPipe{ours, theirs, receive})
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
	reader := readers.Get().(*bufio.Reader)
	defer readers.Put(reader)
	reader.Reset(p.ours)
	for starts := true; ; {
		line, err := reader.ReadSlice('\n')
		if len(line) > 0 {
			p.receive(line, starts)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
		starts = bytes.HasSuffix(line, []byte("\n"))
	}
}
