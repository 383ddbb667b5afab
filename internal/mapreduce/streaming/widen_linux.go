package streaming

import "golang.org/x/sys/unix"

// widen gives a pipe room for what a command writes during a pause. If it is refused, the command waits more often.
func widen(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 256<<10) }
