// Package timelog writes and reads the timing log, in the formats of JobTimer.java.
package timelog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/windrow-project/windrow/internal/javafmt"
)

const header = "timestamp,label,phase,time_ms,time_s,success"

// The phases of a Row.
const (
	Job   = "job"
	Total = "total"
)

// Row is one timed run.
type Row struct {
	Label   string
	Phase   string
	Elapsed time.Duration
	Success bool
}

// Path is the file that rows go to.
func Path() string {
	for _, variable := range []string{"WINDROW_TIMING_FILE", "CIRCLENET_TIMING_FILE"} {
		if path := os.Getenv(variable); strings.TrimSpace(path) != "" {
			return path
		}
	}
	return "task_times.csv"
}

// Log prints the row's line on out and appends it to the file. If that fails it only warns.
func (r Row) Log(out, warnings io.Writer) {
	prefix := ""
	if r.Phase == Total {
		prefix = "total_"
	}
	ms := r.Elapsed.Milliseconds()
	fmt.Fprintf(out, "%s %stime_ms=%d %[2]stime_s=%[4]s\n", r.Label, prefix, ms, seconds(ms))
	if err := appendLine(Path(), r.csv(time.Now())); err != nil {
		fmt.Fprintf(warnings, "Timing CSV write skipped: %v\n", err)
	}
}

func (r Row) csv(now time.Time) string {
	label, success, ms := r.Label, 0, r.Elapsed.Milliseconds()
	if strings.ContainsAny(label, ",\"\r\n") {
		label = `"` + strings.ReplaceAll(label, `"`, `""`) + `"`
	}
	if r.Success {
		success = 1
	}
	return fmt.Sprintf("%s,%s,%s,%d,%s,%d\n", javafmt.DateTime(now), label, r.Phase, ms, seconds(ms), success)
}

// appendLine holds a lock, so that of many writers to a new file only one writes the header.
func appendLine(path, line string) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return &os.PathError{Op: "lock", Path: path, Err: err}
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var last [1]byte
	if info.Size() == 0 {
		line = header + "\n" + line
	} else if _, err := file.ReadAt(last[:], info.Size()-1); err == nil && last[0] != '\n' {
		line = "\n" + line // an editor saved it with no final line end
	}
	_, err = file.WriteString(line)
	return err
}

func seconds(ms int64) string { return javafmt.Double(float64(ms) / 1000) }
