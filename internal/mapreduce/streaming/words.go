package streaming

import (
	"fmt"
	"strings"
)

// splitWords cuts a command as Hadoop does, with no shell: at spaces, and at every quote mark.
// Quotes keep spaces together, and nothing is an escape.
func splitWords(command string) ([]string, error) {
	var words []string
	for rest := command; rest != ""; {
		var word string
		if quote := rest[:1]; quote == `'` || quote == `"` {
			var closed bool
			if word, rest, closed = strings.Cut(rest[1:], quote); !closed {
				return nil, fmt.Errorf("the quote mark %s is never closed", quote)
			}
		} else if end := strings.IndexAny(rest, ` '"`); end >= 0 {
			word, rest = rest[:end], strings.TrimLeft(rest[end:], " ")
		} else {
			word, rest = rest, ""
		}
		if word != "" {
			words = append(words, word)
		}
	}
	return words, nil
}
