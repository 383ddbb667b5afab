package process

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// A process that gets SIGKILL cannot end its children, so a small shell does. It sleeps on a pipe
// that only Windrow holds open. When that closes, it ends the groups listed in a file that they share.
const watchdogScript = `
read -r _
groups=
while read -r group; do groups="$groups${group:+ -$group}"; done <&3
[ -n "$groups" ] || exit 0
for group in $groups; do kill -s TERM -- $group; done
sleep "$1"
for group in $groups; do kill -s KILL -- $group; done
`

type watchdog struct {
	lifeline *os.File // kept so that it stays open
	table    *os.File // a line of fixed width for each slot

	mu    sync.Mutex
	slots int64
	free  []int64
}

var shared struct {
	sync.Mutex
	watchdog *watchdog
}

func sharedWatchdog() (_ *watchdog, err error) {
	shared.Lock()
	defer shared.Unlock()
	if shared.watchdog == nil {
		shared.watchdog, err = startWatchdog()
	}
	return shared.watchdog, err
}

func startWatchdog() (_ *watchdog, err error) {
	w := &watchdog{}
	defer func() {
		if err != nil {
			w.table.Close()
			w.lifeline.Close()
		}
	}()
	if w.table, err = os.CreateTemp("", "windrow-groups-"); err != nil {
		return nil, err
	}
	if err := os.Remove(w.table.Name()); err != nil {
		return nil, err
	}
	var sleepOn *os.File
	if sleepOn, w.lifeline, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer sleepOn.Close()
	cmd := exec.Command("/bin/sh", "-c", watchdogScript, "windrow-watchdog", fmt.Sprint(grace.Seconds()))
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	cmd.Stdin, cmd.ExtraFiles = sleepOn, []*os.File{w.table}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of what kills Windrow's own group
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return w, nil
}

// watch lists a group until release is called.
func (w *watchdog) watch(group int) (release func(), err error) {
	w.mu.Lock()
	slot := w.slots
	if last := len(w.free) - 1; last >= 0 {
		slot, w.free = w.free[last], w.free[:last]
	} else {
		w.slots++
	}
	w.mu.Unlock()
	return func() {
		_ = w.write(slot, "") // overwrites in place what has just been written
		w.mu.Lock()
		defer w.mu.Unlock()
		w.free = append(w.free, slot)
	}, w.write(slot, group)
}

func (w *watchdog) write(slot int64, group any) error {
	line := fmt.Appendf(nil, "%15v\n", group)
	_, err := w.table.WriteAt(line, slot*int64(len(line)))
	return err
}
