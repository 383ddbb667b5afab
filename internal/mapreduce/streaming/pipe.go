package streaming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/windrow-project/windrow/internal/executor"
	"github.com/windrow-project/windrow/internal/executor/process"
	"github.com/windrow-project/windrow/internal/mapreduce/spec"
	"github.com/windrow-project/windrow/internal/mapreduce/task"
	"github.com/windrow-project/windrow/internal/mapreduce/textio"
)

// inputBlock is Hadoop's buffer too: a command may leave this much of its input unread.
const inputBlock = 128 << 10

// pipe runs a command. One goroutine feeds it, while this one passes its output on.
func (a *attempt) pipe(args []string, format spec.Pipe, reporter *executor.Reporter, out sink, feed func(*childInput)) error {
	ctx, kill := context.WithCancel(a.ctx)
	defer kill()
	drained := make(chan struct{})
	child, stdin, stdout, err := a.start(ctx, args, drained, reporter)
	if err != nil {
		return err
	}
	defer stdout.close()
	fed := make(chan error, 1)
	go func() {
		defer stdin.close()
		defer func() {
			if p := recover(); p != nil {
				fed <- fmt.Errorf("internal error: %v\n%s", p, debug.Stack())
			}
		}()
		in := &childInput{pipe: stdin, format: format}
		feed(in)
		if in.err != nil {
			fed <- fmt.Errorf("the command stopped reading its input (broken pipe): %s", process.Quote(args))
			return
		}
		in.flush()
		fed <- nil
	}()

	readErr := readRecords(textio.NewLines(stdout), format, out)
	if close(drained); readErr != nil {
		kill()
	}
	exitErr := child.Wait()
	kill()
	a.Reporter.Add(task.CPUTime, child.CPU().Milliseconds())
	feedErr := <-fed
	if exit, ok := errors.AsType[*process.ExitError](exitErr); ok && exit.Code > 0 && a.job.IgnoreExitCode {
		fmt.Fprintf(reporter, "windrow: exit code %d is ignored, as stream.non.zero.exit.is.failure is false\n", exit.Code)
		exitErr = nil
	}
	if a.ctx.Err() != nil {
		return cmp.Or(exitErr, context.Cause(a.ctx))
	}
	return cmp.Or(readErr, exitErr, feedErr)
}

// start returns this side of the command's pipes, which the caller must close.
func (a *attempt) start(ctx context.Context, args []string, drained <-chan struct{}, reporter *executor.Reporter,
) (_ *process.Process, stdin, stdout *pacedPipe, _ error) {
	stdin, theirIn, err := newPipe(ctx, true)
	if err != nil {
		return nil, nil, nil, err
	}
	defer theirIn.Close()
	stdout, theirOut, err := newPipe(ctx, false)
	if err != nil {
		stdin.close()
		return nil, nil, nil, err
	}
	defer theirOut.Close()

	args = slices.Clone(args)
	if info, err := os.Stat(filepath.Join(a.dir, args[0])); err == nil && !info.IsDir() && !strings.Contains(args[0], "/") {
		args[0] = "./" + args[0]
	}
	command := process.Command{
		Args: args, Dir: a.dir, Env: a.env, Stdin: theirIn, Stdout: theirOut, Drained: drained, ReporterPrefix: a.job.ReporterPrefix,
	}
	child, err := process.Start(ctx, command, reporter)
	if errors.Is(err, syscall.ENOEXEC) && filepath.Ext(args[0]) == ".sh" { // Java runs a script that has no #! line
		command.Args = append([]string{"/bin/sh"}, args...)
		child, err = process.Start(ctx, command, reporter)
	}
	if err != nil {
		stdin.close()
		stdout.close()
	}
	return child, stdin, stdout, err
}

func readRecords(lines *textio.Lines, format spec.Pipe, out sink) error {
	for n := 1; ; n++ {
		line, ok := lines.Next()
		if !ok {
			return cmp.Or(out.err(), lines.Err())
		}
		if format.KeyOnlyOutput {
			out.emit(line, "")
		} else {
			out.emit(cutKey(line, format.OutputSeparator, format.KeyFields))
		}
		if n%1024 == 0 && out.err() != nil {
			return out.err()
		}
	}
}

// cutKey cuts a line at its nth separator. With fewer, the whole line is the key.
func cutKey(line, separator string, n int) (key, value string) {
	for start := 0; ; n-- {
		length := strings.Index(line[start:], separator)
		if length < 0 {
			return line, ""
		}
		if n <= 1 {
			return line[:start+length], line[start+length+len(separator):]
		}
		start += length + len(separator)
	}
}

// childInput writes records to a command. Its methods report whether the command is still reading.
type childInput struct {
	pipe   *pacedPipe
	format spec.Pipe
	block  []byte
	err    error
}

func (c *childInput) writeLine(line string) bool {
	c.block = append(append(c.block, line...), '\n')
	return len(c.block) < inputBlock || c.flush()
}

func (c *childInput) writeRecord(key, value string, count int64) bool {
	for count > 0 {
		start := len(c.block)
		block := append(c.block, key...)
		if !c.format.KeyOnlyInput {
			block = append(append(block, c.format.InputSeparator...), value...)
		}
		block = append(block, '\n')
		// Repeats double what has been written, as far as the block's end.
		length, copies := int64(len(block)-start), int64(1)
		for copies < count && len(block) < inputBlock {
			more := min(copies, count-copies)
			block = append(block, block[start:start+int(more*length)]...)
			copies += more
		}
		if c.block, count = block, count-copies; len(block) >= inputBlock && !c.flush() {
			return false
		}
	}
	return true
}

func (c *childInput) flush() bool {
	c.err = c.pipe.writeAll(c.block)
	c.block = c.block[:0]
	return c.err == nil
}
