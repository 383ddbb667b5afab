package functions

import (
	"math"
	"slices"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/plan"
)

func textFunctions() []*Function {
	trim := func(name, where string) *Function {
		return scalar(name, "Removes the given characters from "+where+".", as("s STRING, characters STRING = ' ' -> STRING", "windrow_"+name+"($1, $2)"))
	}
	pad := func(name, side string) *Function {
		return scalar(name, "Pads text on the "+side+" to n characters, or cuts it to its first n.",
			as("s STRING, n BIGINT, pad STRING -> STRING", "windrow_"+name+"$!($*)")).fallible()
	}
	return []*Function{
		scalar("concat", "Joins texts, or arrays. NULL if any argument is.",
			by("s STRING, more STRING... -> STRING", concat),
			by("a ARRAY<T>, more ARRAY<T>... -> ARRAY<T>", func(s *site) string { return unlessAnyNull(s.arguments(0), "list_concat($*)") })),
		operator("||", "CONCAT.", rewritten("a ANY, b ANY -> ANY", concatOperator)),
		scalar("concat_ws", "Joins texts with a separator. NULL if any argument is; NULL elements of an array are left out.",
			by("separator STRING, s STRING, more STRING... -> STRING", func(s *site) string { return unlessAnyNull(s.arguments(0), "concat_ws($*)") }),
			as("separator STRING, a ARRAY<STRING> -> STRING", "windrow_join($2, $1)")),
		scalar("substr, substring", "Part of a text. Positions count from 1, or from the end if negative; 0 gives '', but in Hive mode is 1.",
			by("s STRING, start BIGINT -> STRING", substr), by("s STRING, start BIGINT, length BIGINT -> STRING", substr)),
		scalar("instr", "Where the nth occurrence of a part begins, or 0. A negative start searches backwards from the end.",
			as("s STRING, part STRING -> BIGINT", "instr($1, $2)"),
			as("s STRING, part STRING, start BIGINT, nth BIGINT = 1 -> BIGINT", "windrow_instr$!($*)")).fallible(),
		scalar("locate", "INSTR with the part first.",
			as("part STRING, s STRING -> BIGINT", "instr($2, $1)"),
			as("part STRING, s STRING, start BIGINT -> BIGINT", "windrow_instr($2, $1, CASE WHEN $3 < 0 THEN 0 ELSE $3 END, 1)")),
		scalar("find_in_set", "The place of a text among items with commas between them, or 0.", as("s STRING, items STRING -> BIGINT", "windrow_find_in_set($1, $2)")),
		scalar("split_part", "The nth part, or a range of parts, between literal separators; '' past the end.",
			by("s STRING, separator STRING, nth BIGINT -> STRING", splitPart),
			as("s STRING, separator STRING, from BIGINT, to BIGINT -> STRING", "windrow_split_part$!($*)")).fallible(),
		scalar("substring_index", "The text before the nth separator or, for a negative n, after the nth from the right.",
			as("s STRING, separator STRING, n BIGINT -> STRING", "windrow_substring_index($*)")),
		scalar("keyvalue", "The first value of a key in text such as 'a:1;b:2', or NULL.",
			as("s STRING, key STRING -> STRING", "windrow_keyvalue($1, ';', ':', $2)"),
			as("s STRING, betweenPairs STRING, withinPair STRING, key STRING -> STRING", "windrow_keyvalue($*)")),
		scalar("length, char_length", "The number of characters.", as("s STRING -> BIGINT", "length($1)"), as("bytes BINARY -> BIGINT", "octet_length($1)")),
		scalar("lengthb", "The number of bytes.", as("s STRING -> BIGINT", "strlen($1)"), as("bytes BINARY -> BIGINT", "octet_length($1)")),
		scalar("tolower, lower", "The text in lower case.", as("s STRING -> STRING", "lower($1)")),
		scalar("toupper, upper", "The text in upper case.", as("s STRING -> STRING", "upper($1)")),
		scalar("initcap", "Each word with a capital, and the rest in lower case.", as("s STRING -> STRING", "windrow_initcap($1)")),
		scalar("reverse", "A text or an array, backwards.", as("s STRING -> STRING", "reverse($1)"), as("a ARRAY<T> -> ARRAY<T>", "list_reverse($1)")),
		scalar("repeat", "A text n times over.", as("s STRING, n BIGINT -> STRING", "windrow_repeat$!($1, $2)")).fallible(),
		scalar("space", "So many spaces.", as("n BIGINT -> STRING", "windrow_repeat$!(' ', $1)")).fallible(),
		trim("trim", "both ends"), trim("ltrim", "the start"), trim("rtrim", "the end"),
		pad("lpad", "left"), pad("rpad", "right"),
		scalar("replace", "Replaces every occurrence of a literal text.", as("s STRING, old STRING, new STRING -> STRING", "replace($*)")),
		scalar("translate", "Replaces each character of from by the one at its place in to, or removes it.", as("s STRING, from STRING, to STRING -> STRING", "translate($*)")),
		scalar("ascii", "The code of the first character, or 0.", as("s STRING -> BIGINT", "CAST(ascii($1) AS BIGINT)")),
		scalar("chr", "The character with a code.", as("code BIGINT -> STRING", "windrow_chr$!($1)")).fallible(),
		scalar("soundex", "The Soundex code of a name.", as("s STRING -> STRING", "windrow_soundex($1)")),
		scalar("char_matchcount", "How many characters of a occur in b.", as("a STRING, b STRING -> BIGINT", "windrow_char_matchcount($1, $2)")),
	}
}

// concat uses DuckDB's concat, which skips NULL, where a chain of || would copy the text many times.
func concat(s *site) string {
	if len(s.Args) <= 3 {
		return joined("||")(s)
	}
	return unlessAnyNull(s.arguments(0), "concat($*)")
}

// concatOperator makes a short chain of || into one call.
func concatOperator(env Env, c *plan.Call) plan.Expr {
	const longest = 64
	if left, ok := c.Args[0].(*plan.Call); ok && left.Name == "concat" && len(left.Args) < longest {
		return env.call("concat", append(slices.Clip(left.Args), c.Args[1])...)
	}
	return env.call("concat", c.Args...)
}

func substr(s *site) string {
	// DuckDB's own agrees for small positive arguments.
	ordinary := true
	for _, arg := range s.Args[1:] {
		n, ok := constant[int64](arg)
		ordinary = ordinary && ok && n > 0 && n <= math.MaxInt32
	}
	if ordinary {
		return "substr($*)"
	}
	args := append(s.arguments(0), "9223372036854775807")[:3]
	if s.settings.Hive {
		args[1] = "CASE WHEN $2 = 0 THEN 1 ELSE $2 END"
	}
	return "windrow_substr(" + strings.Join(args, ", ") + ")"
}

func splitPart(s *site) string {
	separator, _ := constant[string](s.Args[1])
	if nth, _ := constant[int64](s.Args[2]); nth == 1 && separator != "" {
		return "windrow_before($1, $2)"
	}
	return "windrow_split_part$!($*, $3)"
}
