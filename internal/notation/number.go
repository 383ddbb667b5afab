package notation

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

var errNotNumber = errors.New("is not a number")

// Integer reads a whole number of 64 bits.
func (s Style) Integer(text string) (int64, error) {
	if n, ok := s.Short(text, 18, 0); ok {
		return n, nil
	}
	n, err := s.number(text)
	if err != nil {
		return 0, err
	}
	whole, fraction := n.significant()
	switch {
	case fraction > 0 && !s.has(Round):
		if !s.has(DecimalPoint|DecimalComma) && len(n.fraction) == 3 && len(n.whole) <= 3 {
			return 0, errors.New("is not a whole number; add --decimal , if the point groups thousands")
		}
		return 0, errors.New("is not a whole number; --round rounds it")
	case whole > 11 && n.exponent > len(n.fraction):
		return 0, errors.New("has lost its last digits, as long numbers do in a spreadsheet")
	case whole > 19:
		return 0, errors.New("is out of range")
	}
	return n.integer()
}

// Short is the usual case of Integer and Decimal, made quick: plain digits that fit the precision
// and scale, and 18 in all. It returns the number times ten to the power of scale.
func (s Style) Short(text string, precision, scale int) (n int64, ok bool) {
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction := len(digits), 0
	for i := range len(digits) {
		if digit := digits[i] - '0'; digit <= 9 {
			n = n*10 + int64(digit)
		} else if digits[i] == '.' && whole == len(digits) && !s.has(DecimalComma) {
			whole, fraction = i, len(digits)-i-1
		} else {
			return 0, false
		}
	}
	for range scale - fraction {
		n *= 10
	}
	if negative {
		n = -n
	}
	return n, whole > 0 && fraction <= scale && whole+scale <= min(precision, 18)
}

// Float reads a number, an infinity or NaN, as the nearest of the given size.
func (s Style) Float(text string, bits int) (float64, error) {
	n, err := s.number(text)
	if err != nil {
		if special, err := strconv.ParseFloat(text, 64); err == nil && !strings.ContainsAny(text, "0123456789") {
			return special, nil
		}
		return 0, err
	}
	x, err := strconv.ParseFloat(n.plain, bits)
	if err != nil {
		return 0, errors.New("is out of range")
	}
	return x, nil
}

// Decimal returns a number as SQL spells it, having checked that it fits a DECIMAL.
func (s Style) Decimal(text string, precision, scale int) (string, error) {
	n, err := s.number(text)
	if err != nil {
		return "", err
	}
	switch whole, fraction := n.significant(); {
	case whole > precision-scale:
		return "", errors.New("is out of range")
	case fraction > scale && !s.has(Round):
		return "", fmt.Errorf("has more than %d digits after the point; --round rounds it", scale)
	}
	return n.plain, nil
}

// A number is digits, on both sides of a point, times a power of ten.
type number struct {
	plain           string // all of it, with no grouping
	whole, fraction string
	exponent        int
}

// significant counts the digits that the value needs on each side of the point.
func (n number) significant() (whole, fraction int) {
	leading := len(n.whole) - len(strings.TrimLeft(n.whole, "0"))
	if leading == len(n.whole) {
		leading += len(n.fraction) - len(strings.TrimLeft(n.fraction, "0"))
	}
	if leading == len(n.whole)+len(n.fraction) {
		return 0, 0
	}
	trailing := len(n.fraction) - len(strings.TrimRight(n.fraction, "0"))
	if trailing == len(n.fraction) {
		trailing += len(n.whole) - len(strings.TrimRight(n.whole, "0"))
	}
	return max(len(n.whole)-leading+n.exponent, 0), max(len(n.fraction)-trailing-n.exponent, 0)
}

// integer rounds half away from zero.
func (n number) integer() (int64, error) {
	digits, point := n.whole+n.fraction+strings.Repeat("0", max(n.exponent+1, 1)), len(n.whole)+n.exponent
	if point < 0 {
		return 0, nil
	}
	sign, away := "+0", int64(1)
	if n.plain[0] == '-' {
		sign, away = "-0", -1
	}
	value, err := strconv.ParseInt(sign+digits[:point], 10, 64)
	if digits[point] >= '5' {
		value += away
	}
	if err != nil || value != 0 && (value < 0) != (away < 0) {
		return 0, errors.New("is out of range")
	}
	return value, nil
}

func (s Style) number(text string) (number, error) {
	if !s.has(DecimalComma) {
		if n, ok := scanNumber(text); ok {
			return n, nil
		}
	}
	plain, err := s.ungroup(strings.Replace(text, "\u2212", "-", 1))
	if err != nil {
		return number{}, err
	}
	if n, ok := scanNumber(plain); ok {
		return n, nil
	}
	return number{}, errNotNumber
}

func scanNumber(text string) (n number, ok bool) {
	n.plain = text
	if text != "" && (text[0] == '-' || text[0] == '+') {
		text = text[1:]
	}
	if n.whole, text = cutDigits(text); text != "" && text[0] == '.' {
		n.fraction, text = cutDigits(text[1:])
	}
	if len(text) > 1 && len(text) <= len("e+0000") && text[0]|0x20 == 'e' {
		var err error
		if n.exponent, err = strconv.Atoi(text[1:]); err == nil {
			text = ""
		}
	}
	return n, text == "" && len(n.whole)+len(n.fraction) > 0
}

// ungroup takes out the marks between thousands, and makes the decimal mark a point.
func (s Style) ungroup(text string) (string, error) {
	if s.has(DecimalComma) {
		return withPoint(text, ',')
	}
	plain, err := withPoint(text, '.')
	if s.has(DecimalPoint) || !strings.Contains(text, ",") {
		return plain, err
	}
	// One decimal comma would make the points in other rows suspect, so it is never assumed.
	other, otherErr := withPoint(text, ',')
	switch _, isNumber := scanNumber(other); {
	case otherErr != nil || !isNumber:
		return plain, err
	case err != nil || strings.Contains(plain, ","):
		return "", fmt.Errorf("%w; add --decimal , if the comma is the decimal mark", ErrAmbiguous)
	}
	return "", fmt.Errorf("%w: with --decimal . it is %s, and with --decimal , it is %s", ErrAmbiguous, plain, other)
}

func withPoint(text string, mark rune) (string, error) {
	var plain strings.Builder
	whole, fraction, marked := strings.Cut(text, string(mark))
	digits, grouped := 0, false
	for _, c := range whole {
		if !strings.ContainsRune(",.' \u00a0\u202f\u2009\u2019", c) {
			if plain.WriteRune(c); c >= '0' && c <= '9' {
				digits++
			}
			continue
		}
		// India groups by two, until the last three.
		if digits == 0 || digits > 3 || grouped && digits < 2 || strings.TrimLeft(plain.String(), "+-0") == "" {
			return "", errNotNumber
		}
		digits, grouped = 0, true
	}
	if grouped && digits != 3 {
		return "", errNotNumber
	}
	if marked {
		plain.WriteString("." + fraction)
	}
	return plain.String(), nil
}

// DecimalMark is the character that a number's fraction follows.
func (s Style) DecimalMark() string {
	if s.has(DecimalComma) {
		return ","
	}
	return "."
}
