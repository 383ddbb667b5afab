package process

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

func TestSecretsAreMaskedWhereALongLineIsCut(t *testing.T) {
	const secret = "correct-horse"
	for before := range len(secret) + 2 {
		ours, theirs, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		padding := strings.Repeat("x", longLine-before)
		go func() {
			defer theirs.Close()
			_, _ = theirs.WriteString(padding + secret + " and\r\nline one\n}\n")
		}()
		var log bytes.Buffer
		outputPipe{ours: ours, mask: newMask([]string{secret, "line one\r\n}"}), receive: func(text []byte, _ bool) { log.Write(text) }}.read()
		ours.Close()
		if got := strings.TrimPrefix(log.String(), padding); got != "*** and\r\n***\n}\n" {
			t.Errorf("with %d bytes before the cut: %.50q", before, got)
		}
	}
}
