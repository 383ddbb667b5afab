package udf

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/windrow-project/windrow/internal/engine/kernels"
	"github.com/windrow-project/windrow/internal/executor/process"
	"github.com/windrow-project/windrow/internal/sql/program"
)

const maxLine = 64 << 20

// A command is the process of a TRANSFORM, which reads and writes a line for each row.
type command struct {
	*call
	dir string

	mu      sync.Mutex
	running *commandRun // or nil
	lines   []byte
}

type commandRun struct {
	process *process.Process
	kill    context.CancelFunc
	stdin   *os.File
	read    chan error // the outcome of reading its output
	// The command is stopped if Windrow waits on it, and it neither reads nor writes, for too long.
	silence *time.Timer
	waiting atomic.Bool
	late    atomic.Bool
}

func (c *call) linkCommand() (func(program.Step) compute, error) {
	dir, err := c.layOut(c.Program)
	if err != nil {
		return nil, err
	}
	cmd := &command{call: c, dir: dir}
	c.cleanups = append(c.cleanups, func() {
		if cmd.running != nil {
			cmd.running.kill()
			_ = cmd.wait() // the query has ended without it
		}
		_ = os.RemoveAll(dir) // or else it goes with the rest of the scratch folder
	})
	return c.stream(cmd)
}

func (c *command) start(out *spool) error {
	if c.running != nil {
		return nil
	}
	theirInput, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirInput.Close()
	output, theirOutput, err := os.Pipe()
	if err != nil {
		return errors.Join(err, input.Close())
	}
	defer theirOutput.Close()
	lifetime, kill := context.WithCancel(c.ctx)
	r := &commandRun{kill: kill, stdin: input, read: make(chan error, 1)}
	r.process, err = process.Start(lifetime, process.Command{
		Args: []string{"sh", "-c", c.Entry}, Dir: filepath.Join(c.dir, "work"), Env: environmentOf(c.Program), Stdin: theirInput, Stdout: theirOutput,
	}, c.reporter)
	if err != nil {
		kill()
		return errors.Join(err, input.Close(), output.Close())
	}
	r.silence = time.AfterFunc(c.Timeout, func() {
		if r.waiting.Load() {
			r.late.Store(true)
			kill()
		}
	})
	go func() {
		defer output.Close()
		err := c.readRows(output, func(page []byte) error {
			r.silence.Reset(c.Timeout)
			return out.add(page)
		})
		if err != nil {
			kill()
		}
		r.read <- err
	}()
	c.running = r
	return nil
}

func (r *commandRun) await(limit time.Duration) (done func()) {
	r.silence.Reset(limit)
	r.waiting.Store(true)
	return func() { r.waiting.Store(false) }
}

func (c *command) feed(count int, args []duckdb.Vector, out *spool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.start(out); err != nil {
		return err
	}
	args = args[1:]
	texts, valid := make([]func(int) string, len(args)), make([]kernels.Validity, len(args))
	for i, arg := range args {
		texts[i], valid[i] = kernels.Texts(arg, count), kernels.ValidityOf(arg, count)
	}
	lines := c.lines[:0]
	for row := range count {
		for i := range args {
			if i > 0 {
				lines = append(lines, c.Input.Separator...)
			}
			if !valid[i].Has(row) {
				lines = append(lines, c.Input.Null...)
				continue
			}
			text := texts[i](row)
			if strings.Contains(text, c.Input.Separator) || strings.IndexByte(text, '\n') >= 0 {
				return raised(c.Program, "a value for it holds a line break or the separator, and would be read as several; replace them, or use TO_JSON")
			}
			lines = append(lines, text...)
		}
		lines = append(lines, '\n')
	}
	c.lines = lines
	c.reporter.Progress()
	defer c.running.await(c.Timeout)()
	if _, err := c.running.stdin.Write(lines); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	// A command such as head may leave rows unread, if it ends well.
	if c.running.process.Wait() != nil {
		return c.wait()
	}
	return nil
}

func (c *command) finish(out *spool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.start(out); err != nil {
		return err
	}
	return c.wait()
}

// wait ends the command's input, and returns how it fared.
func (c *command) wait() error {
	r := c.running
	c.running = nil
	r.await(c.Timeout)
	r.stdin.Close()
	exit, unread := r.process.Wait(), <-r.read
	r.silence.Stop()
	r.kill()
	switch {
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case r.late.Load():
		return timedOut(c.Program)
	case unread != nil || exit != nil:
		return raised(c.Program, cmp.Or(unread, exit).Error())
	}
	return nil
}

// readRows cuts the command's output into pages. A missing field is NULL, and one too many is dropped.
func (c *command) readRows(output *os.File, add func(page []byte) error) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	separator := []byte(c.Output.Separator)
	page, count := appendHeader(nil, tagList, 0), 0
	flush := func() error {
		appendHeader(page[:0], tagList, count)
		err := add(page)
		page, count = appendHeader(page[:0], tagList, 0), 0
		return err
	}
	for lines.Scan() {
		page, count = append(appendHeader(page, tagTuple, 1+len(c.Results)), tagNone), count+1
		rest, more := lines.Bytes(), true
		for i := range c.Results {
			field, present := rest, more
			if !c.Output.Rest || i < len(c.Results)-1 {
				field, rest, more = bytes.Cut(rest, separator)
			}
			if !present || string(field) == c.Output.Null {
				page = append(page, tagNone)
			} else {
				page = append(appendHeader(page, tagText, len(field)), field...)
			}
		}
		if len(page) >= pageBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errors.New("it wrote a line of more than 64 MB")
	}
	return cmp.Or(lines.Err(), flush())
}
