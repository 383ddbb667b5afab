package parser

import "testing"

func TestComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"":                               true,
		"SELECT 1":                       false,
		"SELECT 1; -- done":              true,
		"SELECT 1 -- not yet;":           false,
		"SELECT 'a;":                     false,
		"SELECT (1;":                     true, // it is wrong, and running it says so
		"SELECT ${n};":                   true,
		"IF (TRUE) BEGIN SELECT 1;":      false,
		"IF (TRUE) BEGIN SELECT 1; END;": true,
	} {
		if got := Complete(text); got != want {
			t.Errorf("Complete(%q) = %v", text, got)
		}
	}
}
