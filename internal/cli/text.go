package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/windrow-project/windrow"
)

// printable keeps text that came from a job from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// printCounters lists counters by group, in Hadoop's layout.
func printCounters(w io.Writer, counters windrow.Counters) {
	count, text := 0, &strings.Builder{}
	for _, group := range slices.Sorted(maps.Keys(counters)) {
		fmt.Fprintf(text, "\t%s\n", group)
		for _, name := range slices.Sorted(maps.Keys(counters[group])) {
			fmt.Fprintf(text, "\t\t%s=%d\n", name, counters[group][name])
			count++
		}
	}
	if count > 0 {
		fmt.Fprintf(w, "Counters: %d\n%s", count, printable(text.String()))
	}
}
