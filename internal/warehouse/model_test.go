package warehouse

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/windrow-project/windrow/internal/sql/schema"
)

// tableModel is the text of each partition; nil if the table does not exist.
type tableModel map[string]string

func (m tableModel) String() string {
	if m == nil {
		return "absent"
	}
	var parts []string
	for _, ds := range slices.Sorted(maps.Keys(m)) {
		parts = append(parts, ds+":"+m[ds])
	}
	return strings.Join(parts, " ")
}

// TestAgainstModel makes random changes and restores while time passes and old snapshots stay open.
func TestAgainstModel(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, h := rand.New(rand.NewPCG(seed, 0)), newHome(t)
			h.create(definition("t", "ds"))
			model := tableModel{}
			past := map[int64]tableModel{1: {}}
			readers := map[*Snapshot]string{}
			for step := range 150 {
				h.now = h.now.Add(time.Duration(r.IntN(7)-1) * time.Hour) // clocks are also set back
				s := h.snapshot()
				changes, next := randomChanges(r, h, s, model, past, fmt.Sprint(step, ","))
				h.check(s.Commit(t.Context(), Commit{Changes: changes}))
				if readers[s] = model.String(); r.IntN(10) > 0 {
					h.check(s.Close())
					delete(readers, s)
				}
				model, past[s.seq+1] = next, next
				h.expect("t", model.String())
				for reader, want := range readers {
					if equal(t, h.contents(reader, "t"), want); s.seq > reader.seq+12 {
						h.check(reader.Close())
						delete(readers, reader)
					}
				}
			}
			for reader := range readers {
				h.check(reader.Close())
			}
			h.expectNoLeaks()
			h.expect("t", model.String())
		})
	}
}

func randomChanges(r *rand.Rand, h *testHome, s *Snapshot, model tableModel, past map[int64]tableModel, text string) ([]Change, tableModel) {
	table := must(s.Table(h.t.Context(), DefaultProject, "t"))
	if table == nil || r.IntN(8) == 0 {
		history, _ := h.History(h.t.Context(), DefaultProject, "t", nil)
		history = slices.DeleteFunc(history, func(r Revision) bool { return past[r.Version] == nil })
		if len(history) == 0 {
			return []Change{CreateTable{NewTable(definition("t", "ds"))}}, tableModel{}
		}
		version := history[r.IntN(len(history))].Version
		return []Change{Restore{Project: DefaultProject, Name: "t", Version: fmt.Sprint(version)}}, past[version]
	}
	if r.IntN(30) == 0 {
		return []Change{DropTable{table}}, nil
	}
	model = maps.Clone(model)
	var changes []Change
	for _, i := range r.Perm(4)[:1+r.IntN(3)] {
		changes = append(changes, randomChange(r, s, table, model, fmt.Sprint(i), text))
	}
	return changes, model
}

func randomChange(r *rand.Rand, s *Snapshot, table *schema.Table, model tableModel, ds, text string) Change {
	old, exists := model[ds]
	to := fmt.Sprint(r.IntN(6))
	_, taken := model[to]
	switch kind := r.IntN(7); {
	case kind == 0:
		delete(model, ds)
		return DropPartition{table, []string{ds}, true}
	case kind == 1:
		model[ds] = old
		return AddPartition{table, []string{ds}, true}
	case kind == 2 && exists && !taken:
		delete(model, ds)
		model[to] = old
		return RenamePartition{table, []string{ds}, []string{to}}
	case kind == 3 && exists:
		return Touch{table, []string{ds}}
	case kind == 4:
		model[ds] = text
		return staged(s, table, ds, text, true)
	}
	model[ds] += text
	return staged(s, table, ds, text, false)
}
