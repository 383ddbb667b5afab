package kernels

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/windrow-project/windrow/internal/sql/diag"
)

func jsonKernels() map[string]kernel {
	return map[string]kernel{
		"get_json_object": fn3(getJSONObject),
		"json_tuple":      fn2(jsonTuple),
		"json_quote":      fn1(func(b *batch, s string) string { return b.keep(appendQuoted(b.buffer(), s)) }),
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
	var value gjson.Result
	if path != nil && isJSON(document) {
		value = follow(gjson.Parse(document), path, newRules)
	}
	if value.Type == gjson.String && !newRules {
		quoted := b.keep(appendQuoted(b.buffer(), value.Str))
		return quoted[1 : len(quoted)-1]
	}
	text := jsonText(b, value)
	if text == absent {
		b.null()
		return ""
	}
	return text
}

func follow(value gjson.Result, path jsonPath, newRules bool) gjson.Result {
	for i, step := range path {
		if value.Type != gjson.JSON || value.IsArray() != (step.index || step.every) || step.bracket && !newRules {
			return gjson.Result{}
		}
		if !step.every {
			value = value.Get(step.key)
			continue
		}
		if i == len(path)-1 {
			break
		}
		var found []string
		for _, element := range value.Array() {
			if inner := follow(element, path[i+1:], newRules); inner.Exists() {
				found = append(found, inner.Raw)
			}
		}
		if found == nil {
			return gjson.Result{}
		}
		return gjson.Parse("[" + strings.Join(found, ",") + "]")
	}
	return value
}

// jsonText is a string without its quotes, absent for null, and anything else as compact JSON.
func jsonText(b *batch, value gjson.Result) string {
	switch value.Type {
	case gjson.Null:
		return absent
	case gjson.String:
		if !utf8.ValidString(value.Str) {
			return strings.ToValidUTF8(value.Str, "\uFFFD")
		}
		return value.Str
	case gjson.JSON:
		return b.keep(appendCompact(b.buffer(), value.Raw))
	}
	return value.Raw
}

// jsonTuple reads several members with one validation. A key that names no member may be a path.
func jsonTuple(b *batch, document string, keys elements) []string {
	var root gjson.Result
	if isJSON(document) {
		root = gjson.Parse(document)
	}
	list := b.list()
	for i := range keys.length {
		var value gjson.Result
		if k := keys.key(i); k.valid && root.IsObject() {
			value = root.Get(gjson.Escape(k.bytes))
			if !value.Exists() && strings.ContainsAny(k.bytes, ".[") {
				if path := parseJSONPath("$." + k.bytes); path != nil {
					value = follow(root, path, true)
				}
			}
		}
		list = append(list, jsonText(b, value))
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

// appendQuoted escapes only what JSON requires; the libraries also escape <, > and &.
func appendQuoted(out []byte, s string) []byte {
	const digits = "0123456789abcdef"
	out = append(out, '"')
	for _, c := range bytesOf(s) {
		if c >= ' ' && c != '"' && c != '\\' {
			out = append(out, c)
		} else if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			out = append(out, '\\', `"\bfnrt`[i])
		} else {
			out = append(out, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
	}
	return append(out, '"')
}
