package xlsx

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// A format is what a cell's number format says about the meaning of its number.
type format struct {
	date, clock bool
	width       int // of a code such as 00000, which shows leading zeros
}

func (r *Reader) readFormats(part string) error {
	type numberFormat struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []numberFormat `xml:"numFmts>numFmt"`
		Cells  []numberFormat `xml:"cellXfs>xf"`
	}
	err := r.decode(part, &styles)
	custom := map[int]format{}
	for _, f := range styles.Custom {
		custom[f.ID] = parseFormat(f.Code)
	}
	for _, style := range styles.Cells {
		f, isCustom := custom[style.ID]
		if id := style.ID; !isCustom { // those from 27 to 36 and from 50 to 58 are East Asian
			f.clock = id >= 18 && id <= 22 || id >= 32 && id <= 35 || id >= 45 && id <= 47 || id == 55 || id == 56
			f.date = id == 22 || !f.clock && (id >= 14 && id <= 17 || id >= 27 && id <= 36 || id >= 50 && id <= 58)
		}
		r.formats = append(r.formats, f)
	}
	return err
}

func parseFormat(code string) (f format) {
	if len(code) > 1 && strings.Trim(code, "0") == "" {
		return format{width: len(code)}
	}
	for code = strings.ReplaceAll(strings.ToLower(code), "general", ""); code != ""; {
		c := code[0]
		switch code = code[1:]; c {
		case '"':
			_, code, _ = strings.Cut(code, `"`)
		case '[':
			_, code, _ = strings.Cut(code, "]")
		case '\\', '_', '*':
			code = code[min(1, len(code)):]
		case 'y', 'd':
			f.date = true
		case 'h', 's':
			f.clock = true
		}
	}
	return f
}

// A date is stored as days since the epoch. The count includes 29 February 1900, a day that never was.
const (
	epoch          = -2209161600 // 30 December 1899, in Unix seconds
	firstTrueDay   = 61
	daysBefore1904 = 1462
	millisADay     = 24 * 60 * 60 * 1000
)

func (f format) cell(number string, from1904 bool) Cell {
	if f.width > 0 && strings.Trim(number, "0123456789") == "" {
		return Cell{Text, strings.Repeat("0", max(f.width-len(number), 0)) + number}
	}
	days, err := strconv.ParseFloat(number, 64)
	if err != nil || !f.date && (!f.clock || days >= 1) || !(days >= 0 && days < 3e6) {
		return Cell{Number, number}
	}
	millis, layout := int64(math.Round(days*millisADay)), "2006-01-02 15:04:05.999"
	switch {
	case !f.date:
		layout = "15:04:05.999"
	case !f.clock && millis%millisADay == 0:
		layout = time.DateOnly
	}
	if from1904 {
		millis += daysBefore1904 * millisADay
	} else if days < firstTrueDay {
		millis += millisADay
	}
	return Cell{Time, time.UnixMilli(epoch*1000 + millis).UTC().Format(layout)}
}
