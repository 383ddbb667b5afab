package diag

import (
	"strings"
	"testing"
)

func TestExcerpt(t *testing.T) {
	long := strings.Repeat("a", 1000)
	for _, c := range []struct{ source, marked, want string }{
		{"x\r\nSELECT bad FROM t\r\n", "bad", "  2 | SELECT bad FROM t\n    |        ^^^"},
		{"x\r\ry bad\rz", "bad", "  3 | y bad\n    |   ^^^"},
		{"\uFEFF'销售', 金额 x", "金额", "  1 | '销售', 金额 x\n    |         ^^^^"},
		{"\tf('\x1b[2J',\nb)", "f('\x1b[2J',\nb)", "  1 |  f(' [2J',\n    |  ^^^^^^^^^"},
		{long + "!" + long, "!", "  1 | ..." + long[:60] + "!" + long[:39] + "...\n    | " + strings.Repeat(" ", 63) + "^"},
	} {
		start := strings.Index(c.source, c.marked)
		err := Errorf(Parse, "no").At(Span{start, start + len(c.marked)}).Locate(c.source)
		if got := Render(err); got != err.Error()+"\n"+c.want {
			t.Errorf("got\n%s\nwant\n%s", got, c.want)
		}
	}
	if err := Errorf(Overflow, "too big"); Render(err) != "ODPS-0121145:Data overflow - too big" {
		t.Errorf("an error with no place gave %s", Render(err))
	}
}
