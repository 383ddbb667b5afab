package parser

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/windrow-project/windrow/internal/sql/diag"
)

type tokenKind int

const (
	tokenEnd       tokenKind = iota
	tokenWord                // a keyword or a name
	tokenQuoted              // a name in backticks
	tokenVariable            // @name
	tokenNumber              // with its suffix
	tokenString              // one literal; the parser joins neighbours
	tokenSymbol              // an operator or punctuation
	tokenParameter           // a word that holds a ${name}
	tokenCode                // #CODE … #END CODE
	tokenInvalid             // text says why
)

type token struct {
	diag.Span
	kind tokenKind
	key  string // a word in capitals, or a symbol; empty for other kinds
	text string // as written, less quotes and escapes
}

// scan returns the first token at or after pos. It keeps no state, so looking ahead is only
// scanning again, and text that is not made of tokens (a SET value, a path) does no harm.
func scan(src string, pos int) token {
	pos = skipBlank(src, pos)
	t, size := scanAt(src, pos)
	t.Span = diag.Span{Start: pos, End: pos + size}
	return t
}

func scanAt(src string, pos int) (t token, size int) {
	rest := src[pos:]
	if rest == "" {
		return token{kind: tokenEnd}, 0
	}
	previous, _ := utf8.DecodeLastRuneInString(src[:pos])
	switch c := rest[0]; {
	case c == '\'' || c == '"':
		return scanString(rest)
	case (c == 'R' || c == 'r') && (strings.HasPrefix(rest[1:], `"(`) || strings.HasPrefix(rest[1:], `'(`)):
		return scanRawString(rest)
	case c == '`':
		return scanQuoted(rest)
	case c == '@' && wordSize(rest[1:]) > 0:
		size = 1 + wordSize(rest[1:])
		return token{kind: tokenVariable, text: rest[:size]}, size
	case hasPrefixFold(rest, codeStart):
		return scanCode(rest)
	case strings.HasPrefix(rest, "/*"):
		return invalid("this comment is never closed"), len(rest)
	case isDigit(c) && previous != '.', c == '.' && !isWordRune(previous) && !strings.ContainsRune(")]`}", previous):
		// Digits followed by letters are a name, as in 7d_sales.
		if size = numberSize(rest); size > 0 && wordSize(rest) <= size {
			return token{kind: tokenNumber, text: rest[:size]}, size
		}
	}
	if size = wordSize(rest); size == 0 {
		return scanSymbol(rest)
	}
	word := rest[:size]
	if strings.Contains(word, "${") {
		return token{kind: tokenParameter, text: word}, size
	}
	return token{kind: tokenWord, key: strings.ToUpper(word), text: word}, size
}

func invalid(why string) token { return token{kind: tokenInvalid, text: why} }

// skipBlank passes over space, comments and hints, and stops at a comment that is never closed.
func skipBlank(src string, pos int) int {
	for pos < len(src) {
		rest := src[pos:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B':
		case strings.HasPrefix(rest, "--"):
			size = lineSize(rest)
		case strings.HasPrefix(rest, "/*"):
			inside := strings.Index(rest[2:], "*/")
			if inside < 0 {
				return pos
			}
			size = inside + len("/**/")
		default:
			return pos
		}
		pos += size
	}
	return pos
}

func lineSize(s string) int {
	if end := strings.IndexAny(s, "\r\n"); end >= 0 {
		return end
	}
	return len(s)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func wordSize(s string) int {
	end := 0
	for end < len(s) {
		r, size := utf8.DecodeRuneInString(s[end:])
		if !isWordRune(r) {
			if size = parameterSize(s[end:]); size == 0 {
				break
			}
		}
		end += size
	}
	return end
}

// numberSize measures 12, 1.5, .5 or 1e-3, with any type suffix.
func numberSize(s string) int {
	digits := func(from int) int {
		for from < len(s) && isDigit(s[from]) {
			from++
		}
		return from
	}
	end := digits(0)
	if strings.HasPrefix(s[end:], ".") {
		if end = digits(end + 1); end == 1 {
			return 0
		}
	}
	if hasPrefixFold(s[end:], "e") {
		exponent := end + 1
		if exponent < len(s) && (s[exponent] == '+' || s[exponent] == '-') {
			exponent++
		}
		if digits(exponent) > exponent {
			end = digits(exponent)
		}
	}
	if suffix := s[end : end+wordSize(s[end:])]; suffixKind(suffix) != "" {
		end += len(suffix)
	}
	return end
}

func scanSymbol(s string) (token, int) {
	for _, symbol := range [...]string{"<=>", "<=", ">=", "<>", "!=", "==", "||", ":=", "->", "::"} {
		if strings.HasPrefix(s, symbol) {
			return token{kind: tokenSymbol, key: symbol, text: symbol}, len(symbol)
		}
	}
	r, size := utf8.DecodeRuneInString(s)
	key := s[:size]
	switch r {
	case '，', '；', '（', '）':
		key = string(r - '，' + ',') // full-width forms are in ASCII's order
	case utf8.RuneError:
		return invalid(notUTF8), size
	}
	return token{kind: tokenSymbol, key: key, text: s[:size]}, size
}

const notUTF8 = "the script is not valid UTF-8 here; save it as UTF-8, not as GBK or UTF-16"

const codeStart, codeEnd = "#CODE", "#END CODE"

func scanCode(s string) (token, int) {
	for i := range len(s) {
		if s[i] == '#' && hasPrefixFold(s[i:], codeEnd) {
			return token{kind: tokenCode, text: s[:i]}, i + len(codeEnd)
		}
	}
	return invalid("this #CODE block has no #END CODE"), len(s)
}
