package notation

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/sql/types"
)

var errNotDate = errors.New("is not a date, such as 2025-01-31 or 2025-01-31 14:30:00")

// Date reads a date. It may be followed by a time, if that is midnight.
func (s Style) Date(text string) (time.Time, error) {
	day, rest, err := s.cutDate(text)
	if err != nil || rest == "" {
		return day, err
	}
	clock, _, _, ok := readClock(rest)
	switch {
	case !ok:
		return day, errNotDate
	case clock != 0:
		return day, errors.New("has a time of day, which a DATE cannot hold")
	}
	return day, nil
}

// Time reads a date and perhaps a time. If the text gives an offset, zoned is true and the result
// is the instant; otherwise it is the clock's reading, as if in UTC.
func (s Style) Time(text string) (t time.Time, zoned bool, err error) {
	if t, ok := types.ParseWallClock(text); ok { // the usual case, made quick
		return t, false, nil
	}
	day, rest, err := s.cutDate(text)
	if err != nil || rest == "" {
		return day, false, err
	}
	clock, offset, zoned, ok := readClock(rest)
	if !ok {
		return day, false, errNotDate
	}
	return day.Add(clock - offset), zoned, nil
}

// cutDate reads the date that text starts with.
func (s Style) cutDate(text string) (date time.Time, rest string, err error) {
	var parts [3]string
	switch digits, after := cutDigits(text); {
	case len(digits) == 4 && len(text) >= 10 && text[4] == '-' && text[7] == '-' && isDigit(text[9]):
		parts, rest = [3]string{digits, text[5:7], text[8:10]}, text[10:]
	case len(digits) == 8:
		parts, rest = [3]string{digits[:4], digits[4:6], digits[6:]}, after
	case len(digits) == 14:
		parts, rest = [3]string{digits[:4], digits[4:6], digits[6:8]}, "T"+text[8:]
	default:
		if weekday, after := cutWord(text); indexOfName(weekday, 7, func(i int) string { return time.Weekday(i).String() }) >= 0 {
			text = after
		}
		for i := range parts {
			if i > 0 || len(digits) == 0 {
				text = strings.TrimLeft(text, "-/., 年月")
			}
			if parts[i], text = cutWord(text); parts[i] == "" {
				return date, "", errNotDate
			}
		}
		rest = strings.TrimPrefix(text, "日")
	}
	year, month, day, err := s.order(parts)
	if err != nil {
		return date, "", err
	}
	date, exists := types.WallClock(year, month, day, 0, 0, 0, 0)
	if !exists {
		return date, "", errors.New("is not a day of the calendar")
	}
	return date, rest, nil
}

// order decides which of a date's parts is which.
func (s Style) order(parts [3]string) (year, month, day int, err error) {
	value := func(part string) int {
		if isDigit(part[0]) && len(part) <= 2 {
			return types.Digits(part)
		}
		return -1
	}
	named := func(part string) int {
		return 1 + indexOfName(part, 12, func(i int) string { return time.Month(i + 1).String() })
	}
	if len(parts[0]) == 4 && isDigit(parts[0][0]) {
		if month = value(parts[1]); month < 0 {
			month = named(parts[1])
		}
		return types.Digits(parts[0]), month, value(parts[2]), nil
	}
	year, stated := types.Digits(parts[2]), s.has(DayFirst|MonthFirst)
	switch first, second := value(parts[0]), value(parts[1]); {
	case year < 0 || len(parts[2]) != 2 && len(parts[2]) != 4 || first < 0 && second < 0:
		return 0, 0, 0, errNotDate
	case len(parts[2]) == 2 && !stated:
		return 0, 0, 0, fmt.Errorf("%w, since its year has two digits; add --date-order dmy or --date-order mdy", ErrAmbiguous)
	case first < 0:
		month, day = named(parts[0]), second
	case second < 0:
		month, day = named(parts[1]), first
	case s.has(DayFirst) || !stated && first > 12:
		month, day = second, first
	case s.has(MonthFirst) || second > 12 || first == second:
		month, day = first, second
	default:
		return 0, 0, 0, fmt.Errorf("%w: add --date-order dmy if the day comes first, or --date-order mdy if the month does", ErrAmbiguous)
	}
	if len(parts[2]) == 2 {
		year = 1969 + (year+31)%100 // as POSIX has it
	}
	return year, month, day, nil
}

// cutWord splits text after its leading digits, without an ordinal's ending, or its leading letters.
func cutWord(text string) (word, rest string) {
	if word, rest = cutDigits(text); word == "" {
		rest = strings.TrimLeftFunc(text, func(c rune) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' })
		return text[:len(text)-len(rest)], rest
	}
	if len(rest) >= 2 && (rest[:2] == "st" || rest[:2] == "nd" || rest[:2] == "rd" || rest[:2] == "th") {
		rest = rest[2:]
	}
	return word, rest
}

// indexOfName finds the name that starts with word, which has three letters or more.
func indexOfName(word string, count int, name func(int) string) int {
	for i := 0; i < count && len(word) >= 3; i++ {
		if full := name(i); len(word) <= len(full) && strings.EqualFold(word, full[:len(word)]) {
			return i
		}
	}
	return -1
}

// readClock reads what follows a date: a time of day, and perhaps an offset from UTC.
func readClock(text string) (clock, offset time.Duration, zoned, ok bool) {
	if isDigit(text[0]) {
		return 0, 0, false, false
	}
	hours, minutes, seconds, text, ok := cutClock(strings.TrimLeft(text, "T, "))
	if !ok || minutes < 0 {
		return 0, 0, false, false
	}
	if len(text) > 1 && (text[0] == '.' || text[0] == ',') && seconds >= 0 {
		var fraction string
		fraction, text = cutDigits(text[1:])
		for i, unit := 0, time.Second/10; i < len(fraction); i, unit = i+1, unit/10 {
			clock += time.Duration(fraction[i]-'0') * unit
		}
	}
	if text != "" {
		text = strings.ToUpper(strings.TrimSpace(text))
		if len(text) >= 2 && (text[:2] == "AM" || text[:2] == "PM") && hours >= 1 && hours <= 12 {
			if hours %= 12; text[0] == 'P' {
				hours += 12
			}
			text = strings.TrimSpace(text[2:])
		}
	}
	if zoned = text != ""; zoned {
		offset, ok = readOffset(text)
	}
	return clock + time.Duration(hours*3600+minutes*60+max(seconds, 0))*time.Second, offset, zoned, ok
}

// cutClock reads 9, 9:05, 09:05:30, 0905 or 090530. What is not there is -1.
func cutClock(text string) (hours, minutes, seconds int, rest string, ok bool) {
	fields := [3]int{-1, -1, -1}
	digits, rest := cutDigits(text)
	switch len(digits) {
	case 4, 6:
		for i := range len(digits) / 2 {
			fields[i] = types.Digits(digits[2*i : 2*i+2])
		}
	case 1, 2:
		fields[0] = types.Digits(digits)
		for i := 1; i < 3 && len(rest) >= 3 && rest[0] == ':' && isDigit(rest[1]) && isDigit(rest[2]); i++ {
			fields[i], rest = types.Digits(rest[1:3]), rest[3:]
		}
	}
	return fields[0], fields[1], fields[2], rest, uint(fields[0]) <= 23 && fields[1] <= 59 && fields[2] <= 59
}

func readOffset(text string) (time.Duration, bool) {
	text = strings.TrimPrefix(strings.TrimPrefix(text, "UTC"), "GMT")
	if text == "" || text == "Z" {
		return 0, true
	}
	hours, minutes, seconds, rest, ok := cutClock(text[1:])
	offset := time.Duration(hours*3600+max(minutes, 0)*60+max(seconds, 0)) * time.Second
	if text[0] == '-' {
		offset = -offset
	}
	return offset, ok && rest == "" && (text[0] == '-' || text[0] == '+')
}
