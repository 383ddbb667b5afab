package process

import "syscall"

// ownGroup also has the kernel end a child if Windrow dies before the watchdog has heard of it.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
