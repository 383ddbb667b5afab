package types

import "time"

// ParseWallClock reads yyyy-mm-dd, with or without hh:mi:ss and a fraction of a second after it.
// The result is that wall clock in UTC.
func ParseWallClock(text string) (time.Time, bool) {
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return time.Time{}, false
	}
	var hour, minute, second, nanos int
	if clock := text[10:]; clock != "" {
		if len(clock) < 9 || clock[0] != ' ' || clock[3] != ':' || clock[6] != ':' {
			return time.Time{}, false
		}
		hour, minute, second = Digits(clock[1:3]), Digits(clock[4:6]), Digits(clock[7:9])
		if fraction := clock[9:]; fraction != "" {
			if fraction[0] != '.' || len(fraction) < 2 || len(fraction) > 10 {
				return time.Time{}, false
			}
			nanos = Digits(fraction[1:])
			for range 10 - len(fraction) {
				nanos *= 10
			}
		}
	}
	return WallClock(Digits(text[:4]), Digits(text[5:7]), Digits(text[8:10]), hour, minute, second, nanos)
}

// WallClock returns the time in UTC that has these fields, if there is one.
func WallClock(year, month, day, hour, minute, second, nanos int) (time.Time, bool) {
	if year < 0 || month < 1 || month > 12 || day < 1 || day > DaysIn(year, month) ||
		uint(hour) > 23 || uint(minute) > 59 || uint(second) > 59 || nanos < 0 {
		return time.Time{}, false
	}
	return time.Unix(EpochDay(year, month, day)*24*60*60+int64(hour*3600+minute*60+second), int64(nanos)).UTC(), true
}

// DaysIn is the length of a month.
func DaysIn(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]
}

// EpochDay counts the days from 1970-01-01 to a date of the year 0 or later. It is called for
// each row, and costs a fraction of time.Date.
func EpochDay(year, month, day int) int64 {
	// Years are taken to start in March, so that a leap day comes last, and 400 later, to be positive.
	const epoch = 865565
	y, m := uint(year+400), uint(month+9)%12
	if month < 3 {
		y--
	}
	return int64(y*365+y/4-y/100+y/400+(153*m+2)/5) + int64(day-1) - epoch
}

// Digits is the value of a short run of decimal digits, or -1 if it holds anything else.
func Digits(text string) int {
	n := 0
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return -1
		}
		n = n*10 + int(digit)
	}
	return n
}

// Instant returns the second at which a zone's clocks show wall, given the zone's offset at any
// second. A time that they show twice is the earlier; one that they skip moves on by the gap.
func Instant(wall int64, offset func(second int64) int64) int64 {
	const day = 24 * 60 * 60
	before, after := offset(wall-day), offset(wall+day)
	if before != after && offset(wall-before) != before && offset(wall-after) == after {
		return wall - after
	}
	return wall - before
}

// Offset is how many seconds a zone is ahead of UTC at a second since the epoch.
func Offset(zone *time.Location, second int64) int64 {
	_, offset := time.Unix(second, 0).In(zone).Zone()
	return int64(offset)
}
