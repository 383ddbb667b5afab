package functions

import "github.com/windrow-project/windrow/internal/sql/types"

// mapOf spells the map of a list of (key, value) structs.
func (s *site) mapOf(entries string, _ types.Type) string { return "map_from_entries(" + entries + ")" }
