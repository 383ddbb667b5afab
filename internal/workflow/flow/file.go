package flow

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFile = 16 << 20

// Source is a workflow file that has been read.
type Source struct {
	Definition
	path  string
	lines map[string]int
}

// Read reads and checks a workflow file, with the SQL files that it names. The workflow's name is by default the file's.
func Read(path string) (*Source, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	s := &Source{path: path, lines: map[string]int{}}
	if s.Folder, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return s, s.Locate(s.parse(text))
}

func (s *Source) parse(text string) (err error) {
	d := decoder{lines: s.lines, keys: map[reflect.Type]map[string][]int{}}
	w := &s.Workflow
	if err := d.document(text, w); err != nil {
		return err
	}
	w.Name = cmp.Or(w.Name, strings.TrimSuffix(filepath.Base(s.path), filepath.Ext(s.path)))
	if err := w.Check(); err != nil {
		return err
	}
	for i := range w.Steps {
		step := &w.Steps[i]
		name := step.SQL
		if name == "" || strings.Contains(name, "\n") || strings.Contains(name, " ") && !strings.EqualFold(filepath.Ext(name), ".sql") {
			continue // it is the script itself
		}
		if !filepath.IsAbs(name) {
			name = filepath.Join(s.Folder, name)
		}
		if step.SQL, err = readText(name); err != nil {
			return errorAt(stepPath(i)+"sql", "%v", err)
		} else if step.SQL == "" {
			return errorAt(stepPath(i)+"sql", "%s is empty", name)
		}
	}
	return nil
}

// Locate gives the file and line to an *Error about the workflow. It returns other errors as they are.
func (s *Source) Locate(err error) error {
	problem, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	problem.File = s.path
	for path := problem.Path; problem.Line == 0; path = path[:max(strings.LastIndex(path, "."), 0)] {
		if problem.Line = s.lines[path]; path == "" {
			break
		}
	}
	return problem
}

// readText follows a byte-order mark, as editors on Windows write one.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFile+1))
	if len(text) > maxFile {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFile>>20)
	}
	return string(text), err
}
