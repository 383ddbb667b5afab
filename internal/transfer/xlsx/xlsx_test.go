package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

// workbook writes one whose sheets hold the given rows, with the styles and strings that Excel would keep apart.
func workbook(t *testing.T, properties string, sheets ...string) string {
	files := map[string]string{
		"xl/sharedStrings.xml": `<sst><si><t>a_x000D_</t></si><si><r><t>北</t></r><r><t>京</t></r><rPh><t>ペキン</t></rPh></si></sst>`,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/><numFmt numFmtId="165" formatCode="[Red]0.0 &quot;days&quot;"/>
			</numFmts><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="22"/><xf numFmtId="20"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>`,
	}
	list, links := "", `<Relationship Type="x/sharedStrings" Target="sharedStrings.xml"/><Relationship Type="x/styles" Target="/xl/styles.xml"/>`
	for i, rows := range sheets {
		files[fmt.Sprintf("xl/%d.xml", i)] = "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"
		list += fmt.Sprintf(`<sheet name="S%d" r:id="r%[1]d"/>`, i)
		links += fmt.Sprintf(`<Relationship Id="r%d" Target="%[1]d.xml"/>`, i)
	}
	files["xl/workbook.xml"] = "<workbook><workbookPr " + properties + "/><sheets>" + list + "</sheets></workbook>"
	files["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links + "</Relationships>"
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, text := range files {
		file, _ := w.Create(name)
		_, _ = io.WriteString(file, text)
	}
	w.Close()
	return save(t, archive.Bytes())
}

func save(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "book.xlsx")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func firstRow(path, sheet string) string {
	r, err := Open(path, sheet)
	if err != nil {
		return err.Error()
	}
	defer r.Close()
	row, err := r.Read()
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(r.Row, row)
}

func TestRead(t *testing.T) {
	const dates = `<row><c s="1"><v>45688</v></c><c s="2"><v>45688.6041666667</v></c><c s="3"><v>0.5</v></c><c s="1"><v>1</v></c></row>`
	const one = `<row><c><v>1</v></c></row>`
	for _, c := range []struct{ path, sheet, want string }{
		{workbook(t, "", dates), "", "1 [{4 2025-01-31} {4 2025-01-31 14:30:00} {4 12:00:00} {4 1900-01-01}]"},
		{workbook(t, `date1904="1"`, dates), "", "1 [{4 2029-02-01} {4 2029-02-01 14:30:00} {4 12:00:00} {4 1904-01-02}]"},
		{workbook(t, "", `<row r="7"><c r="B7" t="s"><v>0</v></c><c t="s"><v>1</v></c><c s="4"><v>501</v></c><c s="5"><v>2</v></c><c t="b"><v>1</v></c><c r="Z7"/></row>`),
			"", "7 [{0 } {1 a\r} {1 北京} {1 00501} {2 2} {3 true}]"},
		{workbook(t, "", `<row><c r="A1"><f>1+1</f></c></row>`), "", "cell A1 holds a formula that was never calculated"},
		{workbook(t, "", "<row><c/></row>", one), "", "1 [{2 1}]"},
		{workbook(t, "", dates, one), "", `choose one of its sheets, ["S0" "S1"], with --sheet`},
		{workbook(t, "", dates, one), "s1", "1 [{2 1}]"},
	} {
		if got := firstRow(c.path, c.sheet); !strings.HasPrefix(got, c.want) {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}

// FuzzText checks that any text comes back as text, formulas included.
func FuzzText(f *testing.F) {
	f.Add("=1+1")
	f.Add(" <a&b>\r\n\x01_x0041__x0041\x02 ")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > MaxText {
			return
		}
		var book bytes.Buffer
		w, err := NewWriter(&book)
		if err := errors.Join(err, w.Write([]Cell{{Text, text}}), w.Close()); err != nil {
			t.Fatal(err)
		}
		if got, want := firstRow(save(t, book.Bytes()), ""), fmt.Sprint(1, []Cell{{Text, text}}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzSheet(f *testing.F) {
	f.Add(`<row r="2"><c r="B2" s="1"><v>45688.5</v></c><c t="s"><v>0</v></c></row>`, `yyyy\-mm "x"[h]`)
	f.Fuzz(func(t *testing.T, rows, code string) {
		r := &Reader{sheet: xml.NewDecoder(strings.NewReader(rows)), strings: []string{"a"}, formats: []format{{}, parseFormat(code)}}
		for row, err := r.Read(); err == nil; row, err = r.Read() {
			if len(row) > MaxColumns {
				t.Fatalf("a row has %d cells", len(row))
			}
		}
	})
}
