package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/reeflective/readline"

	"github.com/windrow-project/windrow"
	"github.com/windrow-project/windrow/internal/sql/parser"
)

// A shell runs each entry as an instance, and carries SET and USE over to the next.
type shell struct {
	*app
	request windrow.Request
	output  rowOutput
}

func (a *app) runShell(ctx context.Context, request windrow.Request, output rowOutput) error {
	client, err := a.open(ctx)
	if err != nil {
		return err
	}
	// From here on, Ctrl-C ends only the entry that is running.
	ctx = context.WithoutCancel(ctx)
	signal.Reset()
	s := &shell{app: a, request: request, output: output}
	s.request.SQL.Project = client.Project().Name
	editor := s.newEditor(ctx)
	fmt.Fprintln(a.stderr, "End each statement with a semicolon. Tab completes, and Ctrl-D or quit leaves.")
	for {
		text, err := editor.Readline()
		switch {
		case errors.Is(err, readline.ErrInterrupt):
		case errors.Is(err, io.EOF) || isQuit(text):
			return nil
		case err != nil:
			return err
		case strings.TrimSpace(text) != "":
			if err := s.run(ctx, text); err != nil {
				a.printError(err)
			}
		}
	}
}

func (s *shell) newEditor(ctx context.Context) *readline.Shell {
	editor := readline.NewShell()
	editor.Prompt.Primary(func() string { return s.request.SQL.Project + "> " })
	editor.AcceptMultiline = func(text []rune) bool { return isQuit(string(text)) || parser.Complete(string(text)) }
	editor.Completer = func(text []rune, cursor int) readline.Completions {
		tables, _ := s.client.Tables(ctx, s.request.SQL.Project) // keywords still complete without them
		word := lastWord(string(text[:cursor]))
		completions := readline.CompleteValues(complete(word, namesFor(string(text), tables))...)
		completions.PREFIX = word
		return completions
	}
	_ = editor.Config.Set("enable-bracketed-paste", true) // so that a pasted tab is not a completion; it cannot fail
	if path, err := historyPath(); err != nil {
		fmt.Fprintln(s.stderr, "WARNING: history will not be kept:", err)
	} else {
		editor.History.AddFromFile("history", path)
	}
	return editor
}

// historyPath is the user's own, since several people may share a home.
func historyPath() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "windrow")
	return filepath.Join(dir, "sql_history"), os.MkdirAll(dir, 0o700)
}

func isQuit(text string) bool {
	word := strings.ToLower(strings.Trim(text, "; \t\n"))
	return word == "quit" || word == "exit"
}

func (s *shell) run(ctx context.Context, text string) error {
	interrupted, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	job := s.request.SQL
	job.Text = text
	status, err := s.runJob(interrupted, s.request, s.output.print)
	if status.ID == "" {
		return err
	}
	encoded, recordErr := s.client.Record(ctx, status.ID)
	var record windrow.SQLRecord
	if recordErr == nil && json.Unmarshal(encoded, &record) == nil {
		job.Project, job.Settings = record.Project, record.Settings
	}
	return errors.Join(err, recordErr)
}
