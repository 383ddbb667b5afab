package flow

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/sql/parser"
)

// ResultSuffix follows a step's name in the parameter that holds its result.
const ResultSuffix = parser.ResultSuffix

// Fill returns one of the workflow's steps as a run has it: with all its inputs, and with each ${name}
// replaced, other than in its SQL. results are those of the steps that it needs.
func (w Workflow) Fill(position int, scheduled time.Time, params, results map[string]string) (Step, error) {
	s := w.Steps[position]
	f := &filler{path: stepPath(position), env: map[string]string{}}
	f.Date = BusinessTime(scheduled)
	f.Values = merge(map[string]string{"bizdate": "$bizdate", "bdp.system.cyctime": "$cyctime"}, w.Params, s.Params, params)
	for _, name := range slices.Sorted(maps.Keys(f.Values)) {
		value, err := f.Expand(f.Values[name])
		if err != nil {
			if _, own := s.Params[name]; !own {
				f.path = ""
			}
			return s, errorAt(f.path+"params."+name, "parameter %s: %v", name, err)
		}
		f.Values[name] = value
	}
	for step, result := range results {
		f.Values[step+ResultSuffix] = result
	}

	for name, value := range merge(w.Env, s.Env) {
		f.env[name] = f.text("env."+name, value)
	}
	s.Command, s.MapReduce = f.command("command", s.Command), f.words("mr", s.MapReduce)
	if s.Shard != nil {
		s.Shard = new(*s.Shard)
		s.Shard.Command = f.command("shard.command", s.Shard.Command)
		s.Shard.Params, s.Shard.JobParam = f.text("shard.params", s.Shard.Params), f.text("shard.job_param", s.Shard.JobParam)
	}
	if s.Wait != nil {
		s.Wait = new(*s.Wait)
		s.Wait.Partition = f.text("wait.partition", s.Wait.Partition)
	}
	s.Inputs = Inputs{Params: f.Values, Env: f.env, Secrets: slices.Concat(w.Secrets, s.Secrets)}
	return s, f.err
}

// merge lets later layers win.
func merge(layers ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

type filler struct {
	parser.Parameters
	path string
	env  map[string]string
	err  error // the first
}

// replace calls with for each ${name} in text. $${ stands for ${ itself.
func replace(text string, with func(name string) string) string {
	var out strings.Builder
	for {
		at := strings.Index(text, "${")
		if at < 0 {
			return out.String() + text
		}
		before, size := text[:at], parser.ParameterSize(text[at:])
		if size == 0 || strings.HasSuffix(before, "$") {
			out.WriteString(strings.TrimSuffix(before, "$") + "${")
			size = len("${")
		} else {
			out.WriteString(before + with(text[at+len("${"):at+size-len("}")]))
		}
		text = text[at+size:]
	}
}

func (f *filler) text(key, text string) string {
	return replace(text, func(name string) string { return f.value(key, name) })
}

func (f *filler) value(key, name string) string {
	if value, given := f.Values[name]; given {
		return value
	}
	value, err := f.Lookup(name)
	switch {
	case err == nil || f.err != nil:
	case strings.HasPrefix(name, "yyyy"):
		f.err = errorAt(f.path+key, "%v", err)
	case strings.HasSuffix(name, ResultSuffix):
		f.err = errorAt(f.path+key, "${%s} has no value: a step has the results only of the steps that it lists under needs", name)
	default:
		f.err = errorAt(f.path+key, "parameter ${%s} has no value: give it one under params%s", name, hint(name, slices.Sorted(maps.Keys(f.Values))))
	}
	return value
}

func (f *filler) words(key string, words []string) (filled []string) {
	for _, word := range words {
		filled = append(filled, f.text(key, word))
	}
	return filled
}

func (f *filler) command(key string, c Command) Command {
	if len(c) < 3 || !slices.Contains([]string{"sh", "bash", "dash", "zsh"}, filepath.Base(c[0])) || !strings.HasPrefix(c[1], "-") || !strings.HasSuffix(c[1], "c") {
		return f.words(key, c)
	}
	return slices.Concat(c[:2], []string{f.script(key, c[2])}, f.words(key, c[3:]))
}

// script fills text that a shell will read. Other names are the shell's own variables, and a value
// that the shell could take for code reaches it through a variable.
func (f *filler) script(key, text string) string {
	return replace(text, func(name string) string {
		if _, given := f.Values[name]; !given && !strings.HasPrefix(name, "yyyy") && !strings.HasSuffix(name, ResultSuffix) && !strings.HasPrefix(name, "bdp.") {
			return "${" + name + "}"
		}
		value := f.value(key, name)
		if !strings.ContainsFunc(value, func(r rune) bool { return !isVariableRune(r) && !strings.ContainsRune("-.:/=+,@%", r) }) {
			return value
		}
		variable := fmt.Sprint("WINDROW_VALUE_", len(f.env))
		f.env[variable] = value
		return "${" + variable + "}"
	})
}

func isVariableRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}
