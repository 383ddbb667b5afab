package job

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// LogID names the log of one attempt.
type LogID struct {
	Instance string `json:"instance"`
	Stage    string `json:"stage"`
	Worker   int    `json:"worker"`
	Attempt  int    `json:"attempt"`
}

func (id LogID) name() string {
	return filepath.Join(id.Instance, fmt.Sprintf("%s.%d.%d.log", id.Stage, id.Worker, id.Attempt))
}

// OpenLog reads an attempt's log. One that logged nothing has none: the error is then fs.ErrNotExist.
func (m *Manager) OpenLog(ctx context.Context, id LogID) (io.ReadCloser, error) {
	if _, err := m.Status(ctx, id.Instance); err != nil {
		return nil, err
	}
	if filepath.Dir(id.name()) != id.Instance {
		return nil, fmt.Errorf("%q is not the name of a stage", id.Stage)
	}
	return os.OpenInRoot(filepath.Join(m.dir, "logs"), id.name())
}

// logFile creates its file at the first write, since most attempts log nothing.
type logFile struct {
	dir  string
	id   LogID
	file *os.File
	err  error // the first
}

func (l *logFile) Write(p []byte) (n int, err error) {
	if l.file == nil && l.err == nil {
		path := filepath.Join(l.dir, "logs", l.id.name())
		if l.err = os.MkdirAll(filepath.Dir(path), 0o700); l.err == nil {
			l.file, l.err = os.Create(path)
		}
	}
	if l.err == nil {
		n, l.err = l.file.Write(p)
	}
	return n, l.err
}

func (l *logFile) close() error {
	err := l.err
	if l.file != nil && err == nil {
		return l.file.Close()
	}
	l.file.Close()
	return err
}
