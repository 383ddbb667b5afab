package flow

import (
	"encoding"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxValues bounds what aliases can make a small file grow to.
const maxValues = 1_000_000

// decoder fills a Workflow from YAML nodes by the JSON names of its fields. Unlike the library's own
// decoding it keeps each value's line for later checks, and words its errors for users.
type decoder struct {
	lines  map[string]int // by Error.Path
	keys   map[reflect.Type]map[string][]int
	values int
}

func (d *decoder) document(text string, into *Workflow) error {
	var root, second yaml.Node
	stream := yaml.NewDecoder(strings.NewReader(text))
	err := stream.Decode(&root)
	if errors.Is(err, io.EOF) {
		return errorAt("", "the file is empty")
	} else if err == nil {
		if err = stream.Decode(&second); errors.Is(err, io.EOF) || err == nil && second.Content[0].Tag == "!!null" {
			d.lines[""] = root.Content[0].Line
			return d.decode(root.Content[0], reflect.ValueOf(into).Elem(), "")
		} else if err == nil {
			return &Error{Line: second.Line, Message: "a file holds one workflow, and a second starts here"}
		}
	}
	return syntaxError(err, text)
}

func syntaxError(err error, text string) error {
	problem := &Error{Line: 1, Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if _, err := fmt.Sscanf(problem.Message, "line %d:", &problem.Line); err == nil {
		_, problem.Message, _ = strings.Cut(problem.Message, ": ")
	}
	if lines := strings.Split(text, "\n"); problem.Line <= len(lines) {
		switch line := lines[problem.Line-1]; {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			problem.Message += " (indent with spaces, not tabs)"
		case strings.ContainsAny(line, "*@$") || strings.Count(line, ": ") > 1:
			problem.Message += ` (put quotes round a value that holds *, @, ${…} or ": ")`
		}
	}
	return problem
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, path string) error {
	if d.values++; d.values > maxValues {
		return errorAt(path, "the workflow has more than %d values", maxValues)
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Tag == "!!null" {
		return nil
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch kind := into.Kind(); {
	case node.Kind == yaml.ScalarNode:
		return d.scalar(node, into, path)
	case node.Kind == yaml.MappingNode && (kind == reflect.Struct || kind == reflect.Map):
		return d.mapping(node, into, path, 0)
	case node.Kind == yaml.SequenceNode && kind == reflect.Slice:
		into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			itemPath := fmt.Sprint(path, ".", i)
			d.lines[itemPath] = item.Line
			if item.Tag == "!!null" && into.Type().Elem().Kind() == reflect.String {
				into.Index(i).SetString(item.Value) // the word null, as an argument
			} else if err := d.decode(item, into.Index(i), itemPath); err != nil {
				return err
			}
		}
		return nil
	}
	return mismatch(into, path)
}

func (d *decoder) scalar(node *yaml.Node, into reflect.Value, path string) error {
	switch target := into.Addr().Interface().(type) {
	case *Schedule:
		target.Cron = node.Value
	case *Command:
		*target = Command{"sh", "-ec", node.Value, "sh"}
	case *[]string:
		*target = []string{node.Value}
	case encoding.TextUnmarshaler:
		if err := target.UnmarshalText([]byte(node.Value)); err != nil {
			return errorAt(path, "%v", err)
		}
	case *int, *bool:
		if node.Tag == "!!float" || node.Decode(target) != nil {
			return mismatch(into, path)
		}
	default:
		if into.Kind() != reflect.String {
			return mismatch(into, path)
		}
		into.SetString(node.Value) // as written, so that 007 stays 007
	}
	return nil
}

func mismatch(into reflect.Value, path string) error {
	wanted := map[reflect.Kind]string{
		reflect.Struct: "keys with values", reflect.Map: "keys with values", reflect.Slice: "a list",
		reflect.Int: "a whole number", reflect.Bool: "true or false",
	}[into.Kind()]
	if wanted == "" {
		wanted = "text (put it in quotes if it holds a colon or brackets)"
	}
	name := path[strings.LastIndex(path, ".")+1:]
	if path == "" {
		name = "a workflow"
	} else if strings.Trim(name, "0123456789") == "" {
		name = "this item"
	}
	return errorAt(path, "%s must be %s", name, wanted)
}

// mapping applies what << merges in first, so that the mapping's own keys win.
func (d *decoder) mapping(node *yaml.Node, into reflect.Value, path string, merges int) error {
	const deepestMerge = 10
	if d.values++; node.Kind != yaml.MappingNode || merges > deepestMerge || d.values > maxValues {
		return errorAt(path, "<< takes an alias of other keys with values")
	}
	pairs := slices.Collect(slices.Chunk(node.Content, 2))
	for _, pair := range pairs {
		if pair[0].Tag == "!!merge" {
			merged := pair[1]
			if merged.Kind == yaml.AliasNode {
				merged = merged.Alias
			}
			if err := d.mapping(merged, into, path, merges+1); err != nil {
				return err
			}
		}
	}
	seen := map[string]bool{}
	for _, pair := range pairs {
		key := pair[0].Value
		if pair[0].Tag == "!!merge" {
			continue
		}
		keyPath := strings.TrimPrefix(path+"."+key, ".")
		if d.lines[keyPath] = pair[0].Line; seen[key] {
			return errorAt(keyPath, "%.40s is given twice", key)
		}
		seen[key] = true
		if err := d.entry(key, pair[1], into, keyPath); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) entry(key string, node *yaml.Node, into reflect.Value, path string) error {
	if into.Kind() == reflect.Map {
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		value := reflect.New(into.Type().Elem()).Elem()
		err := d.decode(node, value, path)
		into.SetMapIndex(reflect.ValueOf(key), value)
		return err
	}
	fields := d.fields(into.Type())
	if fields[key] == nil {
		known := slices.Sorted(maps.Keys(fields))
		if advice := hint(key, known); advice != "" {
			return errorAt(path, "unknown key %.40q%s", key, advice)
		}
		return errorAt(path, "unknown key %.40q; the keys here are %s", key, strings.Join(known, ", "))
	}
	return d.decode(node, into.FieldByIndex(fields[key]), path)
}

func (d *decoder) fields(t reflect.Type) map[string][]int {
	if d.keys[t] == nil {
		d.keys[t] = map[string][]int{}
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				d.keys[t][name] = field.Index
			}
		}
	}
	return d.keys[t]
}
