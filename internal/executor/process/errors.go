package process

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// ExitError is a program that failed or was killed.
type ExitError struct {
	Args   []string
	Code   int      // -1 if a signal ended it
	Signal string   // such as SIGKILL
	Stderr []string // the last lines
}

func newExitError(args []string, exit syscall.WaitStatus, stderr []string) *ExitError {
	err := &ExitError{Args: args, Code: exit.ExitStatus(), Stderr: stderr}
	if exit.Signaled() {
		err.Signal = unix.SignalName(exit.Signal())
	}
	return err
}

func (e *ExitError) Error() string {
	text := fmt.Sprintf("subprocess failed with code %d", e.Code)
	if e.Code < 0 {
		text = "subprocess was ended by signal " + e.Signal
	} else if e.Code == 0 {
		text = "subprocess was told to stop, and exited with code 0"
	}
	text += "\n  command: " + Quote(e.Args)
	if len(e.Stderr) > 0 {
		text += "\n  last lines of stderr:\n    " + strings.Join(e.Stderr, "\n    ")
	}
	return text
}

func startError(command Command, err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok && path.Op == "fork/exec" {
		err = path.Err
	}
	hint := ""
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		hint = " (a script needs #! at the very start of its first line)"
	case errors.Is(err, syscall.ENOENT):
		hint = " (if it is a script, check its #! line, and that it has no Windows line ends)"
	}
	return fmt.Errorf("cannot start %s: %w%s", Quote(command.Args[:1]), err, hint)
}

// Quote shows a command line on one line, with the bounds of each word plain to see.
func Quote(args []string) string {
	words := make([]string, len(args))
	for i, word := range args {
		words[i] = word
		if quoted := strconv.Quote(word); word == "" || quoted[1:len(quoted)-1] != word || strings.ContainsAny(word, " '") {
			words[i] = quoted
		}
	}
	return strings.Join(words, " ")
}
