package kernels

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/value"
)

func jsonKernels() map[string]kernel {
	return map[string]kernel{
		"get_json_object": fn3(getJSONObject),
		"json_tuple":      fn2(jsonTuple),
		"json_quote":      fn1(func(b *batch, s string) string { return b.keep(value.AppendQuoted(b.buffer(), s)) }),
		"json_parse": fn1(func(b *batch, s string) string {
			if !isJSON(s) {
				b.bad(diag.InvalidArguments, s, "is not JSON")
			}
			return b.keep(appendCompact(b.buffer(), s))
		}),
	}
}

// A jsonPath is the steps of a path such as $.a[0]['b'][*], or nil for text that is no path.
type jsonPath []jsonStep

type jsonStep struct {
	key     string // in gjson's syntax
	index   bool   // key is a place in an array
	every   bool   // [*]
	bracket bool   // written as ['key'], which the old rules lack
}

func parseJSONPath(text string) jsonPath {
	rest, ok := strings.CutPrefix(text, "$")
	path := jsonPath{}
	for ok && rest != "" {
		var step jsonStep
		switch {
		case rest[0] == '.':
			end := strings.IndexAny(rest[1:]+".", ".[") + 1
			step.key, rest = rest[1:end], rest[end:]
			if step.key == "" && strings.HasPrefix(rest, "[") { // $.[0] is a common way to write $[0]
				continue
			}
			ok = step.key != ""
		case strings.HasPrefix(rest, "['"):
			step.key, rest, ok = strings.Cut(rest[2:], "']")
			step.bracket = true
		case rest[0] == '[':
			step.key, rest, ok = strings.Cut(rest[1:], "]")
			_, err := strconv.ParseUint(step.key, 10, 31)
			step.index, step.every = err == nil, step.key == "*"
			ok = ok && (step.index || step.every)
		default:
			ok = false
		}
		step.key = gjson.Escape(step.key)
		path = append(path, step)
	}
	if !ok {
		return nil
	}
	return path
}

// isJSON reports whether s is JSON. Validation recurses, so nesting has a limit.
func isJSON(s string) bool {
	const deepest = 10000
	if len(s) > deepest {
		depth := 0
		for i := 0; i < len(s) && depth <= deepest; i++ {
			switch s[i] {
			case '"':
				i = stringEnd(s, i) - 1
			case '[', '{':
				depth++
			case ']', '}':
				depth--
			}
		}
		if depth > deepest {
			return false
		}
	}
	return gjson.Valid(s)
}

// stringEnd returns where the JSON string that opens at start ends.
func stringEnd(s string, start int) int {
	for i := start + 1; i < len(s); i++ {
		switch s[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(s)
}

func getJSONObject(b *batch, document string, path jsonPath, newRules bool) string {
	var node gjson.Result
	if path != nil && isJSON(document) {
		node = follow(gjson.Parse(document), path, newRules)
	}
	if node.Type == gjson.String && !newRules {
		quoted := b.keep(value.AppendQuoted(b.buffer(), node.Str))
		return quoted[1 : len(quoted)-1]
	}
	text := jsonText(b, node)
	if text == absent {
		b.null()
		return ""
	}
	return text
}

func follow(node gjson.Result, path jsonPath, newRules bool) gjson.Result {
	for i, step := range path {
		if node.Type != gjson.JSON || node.IsArray() != (step.index || step.every) || step.bracket && !newRules {
			return gjson.Result{}
		}
		if !step.every {
			node = node.Get(step.key)
			continue
		}
		if i == len(path)-1 {
			break
		}
		var found []string
		for _, element := range node.Array() {
			if inner := follow(element, path[i+1:], newRules); inner.Exists() {
				found = append(found, inner.Raw)
			}
		}
		if found == nil {
			return gjson.Result{}
		}
		return gjson.Parse("[" + strings.Join(found, ",") + "]")
	}
	return node
}

// jsonText is a string without its quotes, absent for null, and anything else as compact JSON.
func jsonText(b *batch, node gjson.Result) string {
	switch node.Type {
	case gjson.Null:
		return absent
	case gjson.String:
		if !utf8.ValidString(node.Str) {
			return strings.ToValidUTF8(node.Str, "\uFFFD")
		}
		return node.Str
	case gjson.JSON:
		return b.keep(appendCompact(b.buffer(), node.Raw))
	}
	return node.Raw
}

// jsonTuple reads several members with one validation. A key that names no member may be a path.
func jsonTuple(b *batch, document string, keys elements) []string {
	var root gjson.Result
	if isJSON(document) {
		root = gjson.Parse(document)
	}
	list := b.list()
	for i := range keys.length {
		var node gjson.Result
		if k := keys.key(i); k.valid && root.IsObject() {
			node = root.Get(gjson.Escape(k.bytes))
			if !node.Exists() && strings.ContainsAny(k.bytes, ".[") {
				if path := parseJSONPath("$." + k.bytes); path != nil {
					node = follow(root, path, true)
				}
			}
		}
		list = append(list, jsonText(b, node))
	}
	return b.keepList(list)
}

func appendCompact(out []byte, json string) []byte {
	for i := 0; i < len(json); i++ {
		switch c := json[i]; {
		case c == '"':
			end := stringEnd(json, i)
			out, i = append(out, json[i:end]...), end-1
		case c > ' ':
			out = append(out, c)
		}
	}
	return out
}
