// Package keyfield partitions and orders keys as Hadoop does: by a hash of the whole key, or by
// the fields that options such as "-k1,1 -k2,2nr" pick.
package keyfield

import (
	"fmt"
	"strconv"
	"strings"
)

// Fields picks parts of a key.
type Fields struct {
	separator string
	specs     []spec
	global    order
}

type spec struct {
	from, to position // to.field 0 is the key's end, and to.char 0 the field's
	order
}

type position struct{ field, char int }

type order struct{ numeric, reverse bool }

// Parse reads options in the syntax of sort(1): -n, -r and -k F[.C][nr][,F[.C][nr]].
func Parse(options, separator string) (*Fields, error) {
	if separator == "" {
		return nil, fmt.Errorf("key options %q need a field separator that is not empty", options)
	}
	f := &Fields{separator: separator}
	for words := strings.Fields(options); len(words) > 0; words = words[1:] {
		word := words[0]
		if word == "-k" && len(words) > 1 {
			words = words[1:]
			word += words[0]
		}
		var ok bool
		if text, isSpec := strings.CutPrefix(word, "-k"); isSpec {
			var s spec
			s, ok = parseSpec(text)
			f.specs = append(f.specs, s)
		} else if letters, isFlag := strings.CutPrefix(word, "-"); isFlag {
			ok = letters != "" && f.global.cutLetters(letters) == ""
		}
		if !ok {
			return nil, fmt.Errorf("bad key option %q: expected -n, -r or -k F[.C][nr][,F[.C][nr]], counted from 1, as in -k2,2nr", word)
		}
	}
	for i := range f.specs {
		if f.specs[i].order == (order{}) {
			f.specs[i].order = f.global
		}
	}
	return f, nil
}

func parseSpec(text string) (s spec, ok bool) {
	from, to, bounded := strings.Cut(text, ",")
	if s.from, ok = parsePosition(s.cutLetters(from), 1); !ok || !bounded {
		return s, ok
	}
	s.to, ok = parsePosition(s.cutLetters(to), 0)
	return s, ok
}

func parsePosition(text string, leastChar int) (position, bool) {
	fieldText, charText, hasChar := strings.Cut(text, ".")
	field, err := strconv.ParseUint(fieldText, 10, 31)
	char := uint64(leastChar)
	if err == nil && hasChar {
		char, err = strconv.ParseUint(charText, 10, 31)
	}
	return position{int(field), int(char)}, err == nil && field >= 1 && int(char) >= leastChar
}

// cutLetters notes the letters n and r that end text, and returns what comes before them.
func (o *order) cutLetters(text string) string {
	rest := strings.TrimRight(text, "nr")
	o.numeric = o.numeric || strings.Contains(text[len(rest):], "n")
	o.reverse = o.reverse || strings.Contains(text[len(rest):], "r")
	return rest
}

// pick returns the part of key that s covers, or false if key does not reach it.
func (f *Fields) pick(key string, s spec) (string, bool) {
	start, ok := f.fieldStart(key, s.from.field)
	if start += s.from.char - 1; !ok || start > len(key) {
		return "", false
	}
	end := len(key)
	if last, ok := f.fieldStart(key, s.to.field); ok && s.to.field > 0 {
		if s.to.char > 0 {
			end = min(end, last+s.to.char)
		} else if length := strings.Index(key[last:], f.separator); length >= 0 {
			end = last + length
		}
	}
	return key[start:max(start, end)], true
}

func (f *Fields) fieldStart(key string, field int) (int, bool) {
	start := 0
	for ; field > 1; field-- {
		length := strings.Index(key[start:], f.separator)
		if length < 0 {
			return 0, false
		}
		start += length + len(f.separator)
	}
	return start, true
}
