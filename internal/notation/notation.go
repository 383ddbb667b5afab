// Package notation reads values as people and other programs write them in files. Unlike CAST it
// takes many spellings, and refuses any that is ambiguous or would lose part of the value.
//
// An error says what is wrong with the text, and reads on from it: `"x" is not a number`.
package notation

import (
	"errors"
	"strings"
)

// Style settles what text alone cannot. It is a number so that SQL can hand it to a kernel.
type Style int64

// The choices, which combine.
const (
	DecimalPoint Style = 1 << iota // and so commas group thousands
	DecimalComma                   // and so points do
	DayFirst
	MonthFirst
	Round // to the digits that the column keeps
)

func (s Style) has(choice Style) bool { return s&choice != 0 }

// ErrAmbiguous is wrapped by the errors that a Style would settle.
var ErrAmbiguous = errors.New("is ambiguous")

// FormulaStarts are the characters after which a spreadsheet may run a cell's text.
const FormulaStarts = "=+-@\t\r"

// Trim removes the spaces around a value that is not text. What is left empty is NULL.
func Trim(text string) string {
	if n := len(text); n > 0 && text[0]-'!' <= '~'-'!' && text[n-1]-'!' <= '~'-'!' {
		return text
	}
	return strings.TrimSpace(text)
}

// Boolean reads true, t, yes, y or 1, or its opposite, in any case.
func Boolean(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1":
		return true, nil
	case "false", "f", "no", "n", "0":
		return false, nil
	}
	return false, errors.New("is neither true nor false")
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// cutDigits splits text after its leading digits.
func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}
