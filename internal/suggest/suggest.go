// Package suggest finds the name that a user probably meant.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate closest to name, or "" if none is close enough to be a slip.
func Nearest(name string, candidates []string) string {
	name = strings.ToLower(name)
	best, limit := "", min(len(name)/3+2, len(name))
	for _, candidate := range candidates {
		if d := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); d < limit {
			best, limit = candidate, d
		}
	}
	return best
}

// Hint words the result of Nearest for an error message. It is empty if nothing is near.
func Hint(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return ""
}
