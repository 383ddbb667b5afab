package incremental

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/progressive"
)

// Tally counts the partitions of a query's windows. One that any part reads from source is computed.
type Tally struct {
	Computed, Reused int
	Saved            time.Duration // what computing the reused ones took
}

// Tally counts the plan's partitions.
func (p *Plan) Tally() Tally {
	var tally Tally
	computed := map[string]bool{}
	count := func(w *progressive.Window, run []progressive.Slice, fromSource bool) {
		for _, slice := range run {
			for scan, partitions := range slice.Partitions {
				for _, partition := range partitions {
					name := w.Scans[scan].Table.FullName() + "\x00" + strings.Join(partition.Values, "\x00")
					computed[name] = computed[name] || fromSource
				}
			}
		}
	}
	for _, w := range p.windows {
		tally.Saved += w.saved()
		for _, s := range w.merged {
			count(w.Window, w.Of(s), w.piece(s).readsSource())
		}
	}
	for _, w := range p.Unsplit {
		count(w, w.Layout().Slices, true)
	}
	for _, fromSource := range computed {
		if fromSource {
			tally.Computed++
		} else {
			tally.Reused++
		}
	}
	return tally
}

func (w *window) saved() (total time.Duration) {
	for _, s := range w.merged {
		if piece := w.piece(s); !piece.readsSource() {
			total += piece.Cost
		}
	}
	return total
}

// Missing names the partitions that the windows' conditions admit and their tables lack, or is empty.
func (p *Plan) Missing() string {
	const shown = 10
	var names []string
	for _, key := range slices.Sorted(maps.Keys(p.extents)) {
		for _, name := range p.extents[key].Missing {
			names = append(names, p.extents[key].table+"/"+name)
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > shown {
		return fmt.Sprintf("%s and %d more, up to %s", strings.Join(names[:shown-1], ", "), len(names)-shown+1, names[len(names)-1])
	}
	return strings.Join(names, ", ")
}

// Explain describes the split, and what would become of each partition.
func (p *Plan) Explain() string {
	var out strings.Builder
	section := func(title, body string) {
		fmt.Fprintf(&out, "%s\n  %s\n", title, strings.ReplaceAll(strings.TrimRight(body, "\n"), "\n", "\n  "))
	}
	for _, w := range p.windows {
		section("Kept for each partition of "+w.Scans[0].Table.FullName()+":", w.fragment.Format())
		if len(w.merged) > 0 {
			section("Partitions:", w.explain())
		}
	}
	if p.Reuses() {
		section("Merge:", plan.Format(p.Merge))
	} else {
		out.WriteString(plan.Format(p.Merge))
	}
	if missing := p.Missing(); missing != "" {
		fmt.Fprintf(&out, "Missing from the window: %s\n", missing)
	}
	if p.Reason != "" {
		fmt.Fprintf(&out, "%s\n", p.WhyPlain())
	}
	return out.String()
}

// WhyPlain says why a window is read whole.
func (p *Plan) WhyPlain() string {
	if p.Reuses() {
		return fmt.Sprintf("Plain plan for %s: %s", p.Unsplit[0].Scans[0].Table.FullName(), p.Reason)
	}
	return "Plain plan: " + p.Reason
}

func (w *window) explain() string {
	var out strings.Builder
	for _, cell := range w.fates() {
		fmt.Fprintf(&out, "%-8s %s: %s\n", cell.State, cell.Partition, cell.Reason)
	}
	return out.String()
}
