package keyfield

import (
	"encoding/binary"
	"strings"
)

// AppendSortKey appends bytes that sort as Hadoop's KeyFieldBasedComparator sorts key. Fields are
// then found and numbers read once for each record, not once for each comparison.
func (f *Fields) AppendSortKey(dst []byte, key string) []byte {
	if len(f.specs) == 0 {
		return appendPart(dst, key, true, f.global)
	}
	for _, s := range f.specs {
		part, present := f.pick(key, s)
		dst = appendPart(dst, part, present, s.order)
	}
	return dst
}

// The first byte of a part.
const (
	missing = iota
	negative
	zero
	positive
	text
)

// appendPart writes no part as the start of another, so inverting its bits reverses its order.
func appendPart(dst []byte, part string, present bool, o order) []byte {
	start := len(dst)
	switch {
	case !present:
		dst = append(dst, missing)
	case o.numeric:
		dst = appendNumber(dst, part)
	default:
		dst = append(append(dst, text), strings.ReplaceAll(part, "\x00", "\x00\xff")...)
		dst = append(dst, 0, 0)
	}
	if o.reverse {
		invert(dst[start:])
	}
	return dst
}

// appendNumber encodes the decimal that starts s, at any precision. Anything else counts as zero.
func appendNumber(dst []byte, s string) []byte {
	s, isNegative := strings.CutPrefix(s, "-")
	whole := leadingDigits(s)
	var fraction string
	if rest, ok := strings.CutPrefix(s[len(whole):], "."); ok {
		fraction = strings.TrimRight(leadingDigits(rest), "0")
	}
	if whole = strings.TrimLeft(whole, "0"); whole == "" && fraction == "" {
		return append(dst, zero)
	}
	start := len(dst)
	dst = append(dst, positive, byte(min(len(whole), 0xff)))
	if len(whole) >= 0xff {
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(whole)))
	}
	dst = append(append(append(dst, whole...), fraction...), 0)
	if isNegative {
		invert(dst[start:])
		dst[start] = negative
	}
	return dst
}

func leadingDigits(s string) string {
	n := 0
	for n < len(s) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return s[:n]
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}
