package cli

import (
	"slices"
	"strings"
	"unicode"

	"github.com/windrow-project/windrow"
	"github.com/windrow-project/windrow/internal/sql/functions"
)

const keywords = `add all alter and as asc between bigint boolean by case cast column columns comment create cross cube
datetime decimal delete desc describe distinct double drop else end except exists explain external false from full
function functions group grouping having history if in inner insert intersect into is join lateral left lifecycle like
limit location matched merge not null on or order outer over overwrite partition partitioned partitions project projects
qualify rename restore right rlike rollup select set setproject sets show stored string table tables then timestamp true
truncate union update use using values view when where with`

func outsideWord(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// namesFor lists the tables, and the columns of those that text mentions.
func namesFor(text string, tables []windrow.Table) (names []string) {
	mentioned := strings.FieldsFunc(strings.ToLower(text), outsideWord)
	for _, table := range tables {
		if names = append(names, table.Name); slices.Contains(mentioned, table.Name) {
			for _, column := range slices.Concat(table.Columns, table.PartitionColumns) {
				names = append(names, column.Name)
			}
		}
	}
	return names
}

func lastWord(text string) string {
	return text[len(strings.TrimRightFunc(text, func(r rune) bool { return !outsideWord(r) })):]
}

// complete lists the names, keywords and functions that begin with a word, in its letter case.
func complete(word string, names []string) []string {
	if word != "" { // all of them would bury the names
		names = slices.Concat(names, strings.Fields(keywords), functions.Names())
	}
	lower := strings.ToLower(word)
	var found []string
	for _, name := range names {
		if rest, matches := strings.CutPrefix(name, lower); matches {
			if word != lower && word == strings.ToUpper(word) {
				rest = strings.ToUpper(rest)
			}
			found = append(found, word+rest)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
