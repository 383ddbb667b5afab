package process

import "golang.org/x/sys/unix"

// Widen gives a pipe room for a batch of work. If that is refused, its writer only waits more often.
func Widen(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 256<<10) }
