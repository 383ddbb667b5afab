package kernels

import (
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/windrow-project/windrow/internal/sql/diag"
)

func urlKernels() map[string]kernel {
	return map[string]kernel{
		"parse_url":  fn2(parseURL),
		"url_encode": fn1(urlEncode),
		"url_decode": fn1(urlDecode),
	}
}

// parseURL cuts a part out as it is written. Package url would unescape it, and refuses the stray
// spaces and percent signs that logged addresses have.
func parseURL(b *batch, address, part string) string {
	protocol, rest, ok := strings.Cut(address, "://")
	if !ok || protocol == "" || strings.ContainsAny(protocol, "/?#") {
		b.null()
		return ""
	}
	rest, ref, hasRef := strings.Cut(rest, "#")
	location, query, hasQuery := strings.Cut(rest, "?")
	authority := before(b, location, "/")
	at := strings.LastIndexByte(authority, '@')
	var value string
	switch part {
	case "PROTOCOL":
		value = protocol
	case "AUTHORITY":
		value = authority
	case "USERINFO":
		value, ok = authority[:max(at, 0)], at >= 0
	case "HOST":
		value = authority[at+1:]
		if colon := strings.LastIndexByte(value, ':'); colon > strings.IndexByte(value, ']') {
			value = value[:colon]
		}
	case "PATH":
		value = location[len(authority):]
	case "FILE":
		value = rest[len(authority):]
	case "QUERY":
		value, ok = query, hasQuery
	case "REF":
		value, ok = ref, hasRef
	default:
		if name, key, _ := strings.Cut(part, ":"); strings.EqualFold(name, "QUERY") && name != part {
			return keyValue(b, query, "&", "=", key)
		}
		if upper := strings.ToUpper(part); upper != part {
			return parseURL(b, address, upper)
		}
		b.bad(diag.InvalidArguments, part, "is none of HOST, PATH, QUERY, REF, PROTOCOL, AUTHORITY, FILE and USERINFO")
	}
	if !ok {
		b.null()
	}
	return value
}

// urlEncode differs from url.QueryEscape in keeping * and escaping ~.
func urlEncode(b *batch, s string) string {
	const digits = "0123456789ABCDEF"
	out := b.buffer()
	for _, c := range bytesOf(s) {
		switch {
		case c|0x20 >= 'a' && c|0x20 <= 'z', c >= '0' && c <= '9', c == '.', c == '-', c == '*', c == '_':
			out = append(out, c)
		case c == ' ':
			out = append(out, '+')
		default:
			out = append(out, '%', digits[c>>4], digits[c&15])
		}
	}
	return b.keep(out)
}

func urlDecode(b *batch, s string) string {
	decoded, err := url.QueryUnescape(s)
	if err != nil || !utf8.ValidString(decoded) {
		b.bad(diag.InvalidArguments, s, "is not URL-encoded UTF-8")
		return ""
	}
	return decoded
}
