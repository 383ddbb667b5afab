package diag

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// How many characters of a long line are shown before the error, and in all.
const shownBefore, shownInAll = 60, 100

// Render returns err's message and, if it has a place in the script, that line with the place marked.
func Render(err error) string {
	if e, ok := errors.AsType[*Error](err); ok && e.Line > 0 {
		return err.Error() + "\n" + e.Excerpt()
	}
	return err.Error()
}

// Excerpt returns two lines: the source of a located error, and carets under its span.
func (e *Error) Excerpt() string {
	var source, marks strings.Builder
	first := max(e.Column-1-shownBefore, 0)
	if first > 0 {
		source.WriteString("...")
		marks.WriteString("   ")
	}
	column, spanEnd := 0, 0
	for offset, r := range e.SourceLine {
		if column++; column <= first {
			continue
		}
		if column > first+shownInAll {
			source.WriteString("...")
			break
		}
		if column == e.Column {
			spanEnd = offset + max(e.Span.End-e.Span.Start, 1)
		}
		if !unicode.IsGraphic(r) { // a tab has no known width, and an escape would reach the terminal
			r = ' '
		}
		source.WriteRune(r)
		if column < e.Column {
			marks.WriteString(strings.Repeat(" ", cells(r)))
		} else if offset < spanEnd {
			marks.WriteString(strings.Repeat("^", cells(r)))
		}
	}
	if !strings.HasSuffix(marks.String(), "^") {
		marks.WriteString("^")
	}
	number := fmt.Sprint(e.Line)
	return fmt.Sprintf("  %s | %s\n  %*s | %s", number, source.String(), len(number), "", marks.String())
}

// cells is how many columns of a terminal r takes.
func cells(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.Is(unicode.Mn, r):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}
