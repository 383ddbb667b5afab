package parser

// Complete reports whether text is ready to run, as far as someone typing it is concerned: it ends
// with a semicolon, which is not inside a string, a comment or an unfinished block.
func Complete(text string) bool {
	var last token
	for t := scan(text, 0); t.kind != tokenEnd; t = scan(text, t.End) {
		last = t
	}
	if last.key != ";" {
		return last.kind == tokenEnd // nothing but comments
	}
	p := &parser{src: text, tok: scan(text, 0), unfilled: true}
	return p.try(func() { p.statements("") }) == nil || p.tok.kind != tokenEnd
}
