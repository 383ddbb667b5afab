package streaming

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/windrow-project/windrow/internal/executor/process"
)

const (
	smallTransfer = 32 << 10
	pause         = 500 * time.Microsecond
	// A process that has left the command's group can hold a pipe open, so waits look at the context this often.
	waitMillis = 100
)

// pacedPipe is this side of a pipe to a command. Scripts read and write 4 KiB at a time, and being
// woken for each piece costs more than the shuffle does. So after a small transfer it pauses, to let
// a large one build up. It stays out of Go's poller, which every piece would wake.
type pacedPipe struct {
	ctx   context.Context
	fd    int
	small bool // whether the last transfer was
}

// newPipe returns both ends of a pipe that the command reads, if toCommand, or else writes.
func newPipe(ctx context.Context, toCommand bool) (*pacedPipe, *os.File, error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	if toCommand {
		ours, theirs = theirs, ours
	}
	defer ours.Close()
	fd, err := unix.FcntlInt(ours.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		if err = unix.SetNonblock(fd, true); err == nil {
			process.Widen(fd)
			return &pacedPipe{ctx: ctx, fd: fd}, theirs, nil
		}
		unix.Close(fd)
	}
	theirs.Close()
	return nil, nil, err
}

func (p *pacedPipe) Read(b []byte) (int, error) {
	n, err := p.transfer(unix.Read, unix.POLLIN, b)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (p *pacedPipe) writeAll(b []byte) error {
	for len(b) > 0 {
		n, err := p.transfer(unix.Write, unix.POLLOUT, b)
		if err != nil {
			return err
		}
		b = b[n:]
	}
	return nil
}

func (p *pacedPipe) transfer(move func(int, []byte) (int, error), ready int16, b []byte) (int, error) {
	if p.small {
		_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(int64(pause)))) // finer than time.Sleep
	}
	for p.ctx.Err() == nil {
		n, err := move(p.fd, b)
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
			p.small = n < min(len(b), smallTransfer)
			return max(n, 0), err
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(p.fd), Events: ready}}, waitMillis) // the next move meets any error
	}
	return 0, context.Cause(p.ctx)
}

func (p *pacedPipe) close() { unix.Close(p.fd) }
