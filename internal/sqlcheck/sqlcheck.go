// Package sqlcheck finds what is wrong with SQL scripts without tables and without running them:
// syntax errors, unknown functions, bad settings and constructs that Windrow does not support.
package sqlcheck

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/bind"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/functions"
	"github.com/windrow-project/windrow/internal/sql/parser"
	"github.com/windrow-project/windrow/internal/sql/settings"
)

// File is the outcome for one script.
type File struct {
	Path       string
	Statements int
	Problems   []*diag.Error // in the order of the text

	unknown map[string]*diag.Error // the first call of each function that is not built in
}

// Check reads the scripts, and those under any folders, through open. A function is known if it is
// built in, is one of userFunctions, or is created by any of the scripts.
func Check(paths, userFunctions []string, open func(path string) (io.ReadCloser, error)) ([]File, error) {
	scripts, err := findScripts(paths)
	if err != nil {
		return nil, err
	}
	created := map[string]bool{}
	for _, name := range userFunctions {
		created[strings.ToLower(name)] = true
	}
	files := make([]File, len(scripts))
	for i, path := range scripts {
		text, err := read(path, open)
		if err != nil {
			return nil, err
		}
		files[i] = examine(path, text, created)
	}
	for i := range files {
		file := &files[i]
		for name, problem := range file.unknown {
			if !created[name] {
				problem.Hint = functions.Suggest(name)
				file.Problems = append(file.Problems, problem)
			}
		}
		slices.SortFunc(file.Problems, func(a, b *diag.Error) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	}
	return files, nil
}

// findScripts replaces each folder by the scripts under it, leaving out what is hidden.
func findScripts(paths []string) (scripts []string, err error) {
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			scripts = append(scripts, root) // opening it will say what is wrong
			continue
		}
		before := len(scripts)
		err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			hidden := err == nil && path != "." && strings.HasPrefix(entry.Name(), ".")
			switch extension := strings.ToLower(filepath.Ext(path)); {
			case err != nil:
				return fmt.Errorf("%s: %w", root, err)
			case hidden && entry.IsDir():
				return fs.SkipDir
			case !hidden && !entry.IsDir() && (extension == ".sql" || extension == ".osql"):
				scripts = append(scripts, filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(scripts) == before {
			return nil, fmt.Errorf("there is no .sql or .osql file under %s", root)
		}
	}
	return scripts, nil
}

func read(path string, open func(string) (io.ReadCloser, error)) (string, error) {
	file, err := open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, parser.MaxSize+1))
	return string(text), err
}

// examine checks one script, and adds the functions that it creates to created.
func examine(path, text string, created map[string]bool) File {
	statements, problems := parser.Survey(text)
	file := File{Path: path, Statements: len(statements) + len(problems), Problems: problems, unknown: map[string]*diag.Error{}}
	reported := map[diag.Span]bool{} // the inserts of a multi-insert share their source
	visit := func(n ast.Node) bool {
		if len(file.Problems)+len(file.unknown) >= parser.MaxErrors {
			return false
		}
		problem := bind.Unsupported(n)
		switch n := n.(type) {
		case *ast.CreateFunction:
			created[n.Name.Name] = true
		case *ast.CreateSQLFunction:
			created[n.Name.Name] = true
		case *ast.Set:
			problem = badSetting(n)
		case *ast.Call:
			if name := n.Name.Name; mayBeUnknown(n.Name) && file.unknown[name] == nil {
				file.unknown[name] = diag.Errorf(diag.Semantic, "function %s cannot be resolved", name).At(n.Name.Span).Locate(text)
			}
		}
		if problem != nil && !reported[problem.Span] {
			reported[problem.Span] = true
			file.Problems = append(file.Problems, problem.Locate(text))
		}
		return true
	}
	for _, statement := range statements {
		ast.Inspect(statement, visit)
	}
	return file
}

// mayBeUnknown leaves out built-in functions, and those that only a run could look up.
func mayBeUnknown(name ast.Name) bool {
	_, builtIn := functions.Lookup(name.Name)
	return !builtIn && name.Project == "" && !strings.ContainsAny(name.Name, "@$")
}

func badSetting(set *ast.Set) *diag.Error {
	flags := settings.Default(time.UTC)
	if _, err := flags.Set(set.Key, set.Value); err != nil && !strings.Contains(set.Value, "${") {
		return diag.Errorf(diag.Semantic, "%v", err).At(set.Span)
	}
	return nil
}
