package kernels

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/windrow-project/windrow/internal/sql/diag"
)

func textKernels() map[string]kernel {
	return map[string]kernel{
		"substr":          fn3(substr),
		"instr":           fn4(instr),
		"before":          fn2(before),
		"split_part":      fn4(splitPart),
		"substring_index": fn3(substringIndex),
		"find_in_set":     fn2(findInSet),
		"keyvalue":        fn4(keyValue),
		"trim":            fn2(func(_ *batch, s, set string) string { return strings.Trim(s, set) }),
		"ltrim":           fn2(func(_ *batch, s, set string) string { return strings.TrimLeft(s, set) }),
		"rtrim":           fn2(func(_ *batch, s, set string) string { return strings.TrimRight(s, set) }),
		"lpad":            fn3(func(b *batch, s string, n int64, filler string) string { return pad(b, s, n, filler, true) }),
		"rpad":            fn3(func(b *batch, s string, n int64, filler string) string { return pad(b, s, n, filler, false) }),
		"repeat":          fn2(repeat),
		"initcap":         fn1(initcap),
		"chr":             fn1(chr),
		"soundex":         fn1(soundex),
		"char_matchcount": fn2(matchCount),
		"like_pattern":    fn2(likePattern),
	}
}

// skip returns how many bytes the first n characters of s take, and whether it has that many.
func skip(s string, n int64) (int, bool) {
	for i := range len(s) {
		if utf8.RuneStart(s[i]) {
			if n <= 0 {
				return i, true
			}
			n--
		}
	}
	return len(s), n <= 0
}

func characters(s string) int64 { return int64(utf8.RuneCountInString(s)) }

func substr(_ *batch, s string, start, length int64) string {
	if start < 0 {
		start += characters(s) + 1
	}
	if start <= 0 {
		return ""
	}
	from, _ := skip(s, start-1)
	if s = s[from:]; length >= int64(len(s)) {
		return s
	}
	to, _ := skip(s, length)
	return s[:to]
}

func instr(b *batch, s, part string, start, nth int64) int64 {
	if nth <= 0 {
		b.bad(diag.InvalidArguments, strconv.FormatInt(nth, 10), "is no occurrence: they count from 1")
		return 0
	}
	if start < 0 {
		return lastInstr(s, part, characters(s)+start, nth)
	}
	at, ok := skip(s, start-1)
	for ok = ok && start > 0; ok; {
		found := strings.Index(s[at:], part)
		if found < 0 {
			break
		}
		if at, nth = at+found, nth-1; nth == 0 {
			return characters(s[:at]) + 1
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		at, ok = at+size, size > 0
	}
	return 0
}

// lastInstr searches backwards for an occurrence with no more than latest characters before it.
func lastInstr(s, part string, latest, nth int64) int64 {
	at, _ := skip(s, latest)
	for ok := latest >= 0; ok; {
		if at = strings.LastIndex(s[:min(at+len(part), len(s))], part); at < 0 {
			break
		}
		if nth--; nth == 0 {
			return characters(s[:at]) + 1
		}
		_, size := utf8.DecodeLastRuneInString(s[:at])
		at, ok = at-size, size > 0
	}
	return 0
}

// before is the first part of SPLIT_PART, for a separator that is not empty.
func before(_ *batch, s, separator string) string {
	if i := strings.Index(s, separator); i >= 0 {
		return s[:i]
	}
	return s
}

// through returns where the nth separator of s ends, or -1.
func through(s, separator string, n int64) int {
	end := 0
	for ; n > 0; n-- {
		i := strings.Index(s[end:], separator)
		if i < 0 {
			return -1
		}
		end += i + len(separator)
	}
	return end
}

func splitPart(b *batch, s, separator string, from, to int64) string {
	if from < 1 {
		b.bad(diag.InvalidArguments, strconv.FormatInt(from, 10), "is no part: they count from 1")
		return ""
	}
	if separator == "" {
		return s
	}
	start := through(s, separator, from-1)
	if start < 0 || to < from {
		return ""
	}
	return substringIndex(b, s[start:], separator, to-from+1)
}

func substringIndex(_ *batch, s, separator string, n int64) string {
	if n == 0 || separator == "" {
		return ""
	}
	if n > 0 {
		if end := through(s, separator, n); end >= 0 {
			return s[:end-len(separator)]
		}
		return s
	}
	at := len(s)
	for ; n < 0; n++ {
		if at = strings.LastIndex(s[:at], separator); at < 0 {
			return s
		}
	}
	return s[at+len(separator):]
}

func findInSet(_ *batch, s, set string) int64 {
	place := int64(0)
	for item := range strings.SplitSeq(set, ",") {
		if place++; item == s {
			return place
		}
	}
	return 0
}

func keyValue(b *batch, s, betweenPairs, withinPair, key string) string {
	for more := betweenPairs != "" && withinPair != ""; more; {
		var pair string
		pair, s, more = strings.Cut(s, betweenPairs)
		if strings.HasPrefix(pair, key) {
			if name, value, ok := strings.Cut(pair, withinPair); ok && name == key {
				return value
			}
		}
	}
	b.null()
	return ""
}

func pad(b *batch, s string, length int64, filler string, left bool) string {
	if length < 0 {
		b.bad(diag.InvalidArguments, strconv.FormatInt(length, 10), "is not a length")
		return ""
	}
	missing := length - characters(s)
	if missing <= 0 || filler == "" {
		end, _ := skip(s, length)
		return s[:end]
	}
	checkLength(length)
	out := b.buffer()
	if !left {
		out = append(out, s...)
	}
	each := characters(filler)
	rest, _ := skip(filler, missing%each)
	out = append(appendRepeated(out, filler, missing/each), filler[:rest]...)
	if left {
		out = append(out, s...)
	}
	return b.keep(out)
}

func repeat(b *batch, s string, n int64) string {
	if n < 0 {
		b.bad(diag.InvalidArguments, strconv.FormatInt(n, 10), "is not a count")
		return ""
	}
	return b.keep(appendRepeated(b.buffer(), s, n))
}

func appendRepeated(out []byte, s string, n int64) []byte {
	total := min(n, maxText+1) * int64(len(s))
	if checkLength(total); total == 0 {
		return out
	}
	start := len(out)
	out = append(out, s...)
	for end := start + int(total); len(out) < end; {
		out = append(out, out[start:min(len(out), start+end-len(out))]...)
	}
	return out
}

func initcap(b *batch, s string) string {
	out, startsWord := b.buffer(), true
	for _, r := range s {
		switch {
		case startsWord:
			out = utf8.AppendRune(out, unicode.ToUpper(r))
		case r > ' ' && r < utf8.RuneSelf && (r < 'A' || r > 'Z'): // most text stays as it is
			out = append(out, byte(r))
			continue
		default:
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
		startsWord = unicode.IsSpace(r)
	}
	return b.keep(out)
}

func chr(b *batch, code int64) string {
	if code != int64(rune(code)) || !utf8.ValidRune(rune(code)) {
		b.bad(diag.InvalidArguments, strconv.FormatInt(code, 10), "is not the code of a character")
	}
	return b.keep(utf8.AppendRune(b.buffer(), rune(code)))
}

func soundex(b *batch, s string) string {
	const sounds = "0123012-02245501262301-202" // for A to Z; H and W do not separate like sounds
	out, last := b.buffer(), byte(0)
	for i := 0; i < len(s) && len(out) < 4; i++ {
		letter := s[i] &^ ('a' - 'A')
		if letter < 'A' || letter > 'Z' {
			continue
		}
		switch sound := sounds[letter-'A']; {
		case len(out) == 0:
			out, last = append(out, letter), sound
		case sound == '0' || sound == last:
			last = sound
		case sound != '-':
			out, last = append(out, sound), sound
		}
	}
	if len(out) == 0 {
		return ""
	}
	return b.keep(append(out, "000"[len(out)-1:]...))
}

func matchCount(_ *batch, s, set string) (count int64) {
	for _, r := range s {
		if strings.ContainsRune(set, r) {
			count++
		}
	}
	return count
}

// likePattern rewrites a pattern so that its escape is a backslash. An escape counts only before
// %, _ or itself, and is otherwise an ordinary character.
func likePattern(b *batch, pattern, escape string) string {
	out := b.buffer()
	for pattern != "" {
		rest, escaped := strings.CutPrefix(pattern, escape)
		if escaped = escaped && escape != "" && rest != "" && (rest[0] == '%' || rest[0] == '_' || strings.HasPrefix(rest, escape)); escaped {
			pattern = rest
		}
		if pattern[0] == '\\' || escaped && (pattern[0] == '%' || pattern[0] == '_') {
			out = append(out, '\\')
		}
		out, pattern = append(out, pattern[0]), pattern[1:]
	}
	return b.keep(out)
}
