package intermediates

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/windrow-project/windrow/internal/catalog"
	"github.com/windrow-project/windrow/internal/sql/progressive"
)

const (
	// unusedLife is long enough for a monthly job to come round.
	unusedLife = 35 * 24 * time.Hour
	// nextNight is long enough for a nightly job to come round.
	nextNight = 36 * time.Hour
	// SmallBytes is so little that to weigh it against its source would make a trial on a small table
	// behave unlike production.
	SmallBytes = 4 << 20
	// maxSpares is how many intermediates outside every window may wait for a rerun of an earlier date.
	maxSpares = 64
)

// Claim is a window's hold on intermediates, which lasts until its job runs again.
type Claim struct {
	From        time.Time `json:"from"`
	To          time.Time `json:"to"`
	SourceBytes int64     `json:"source_bytes"`
	Digests     []string  `json:"digests"`
	At          time.Time `json:"at"`
}

// replaces reports whether the older claim was most likely made by an earlier run of the same job, or
// has been left behind. A backfill replaces no later window, and this week does not replace the last
// week that a script compares it with.
func (c Claim) replaces(older Claim) bool {
	length, ahead, age := older.To.Sub(older.From), c.To.Sub(older.To), c.At.Sub(older.At)
	switch {
	case age > unusedLife:
		return true
	case ahead < 0:
		return false
	case c.From.Equal(older.From):
		return true
	case ahead <= length:
		return c.To.Sub(c.From) == length
	}
	return age >= min(2*length, nextNight)
}

// Use is what one run did with a series.
type Use struct {
	Series Series
	Claims []Claim
	Saved  time.Duration
}

// Settle records a statement's claims, and removes whatever no job needs or the project's budget
// has no room for.
func (s Store) Settle(ctx context.Context, uses []Use, budget int64) error {
	return s.Catalog.WriteUnsynced(ctx, func(tx *sql.Tx) error {
		for _, use := range uses {
			if err := s.claim(ctx, tx, use); err != nil {
				return err
			}
		}
		return s.trim(ctx, tx, uses, budget)
	})
}

func (s Store) claim(ctx context.Context, tx *sql.Tx, use Use) error {
	var text []byte
	if found, err := catalog.Row(ctx, tx, `SELECT claims FROM series WHERE id = $1`, []any{use.Series.ID}, &text); err != nil || !found {
		return err
	}
	var claims []Claim
	if err := json.Unmarshal(text, &claims); err != nil {
		return err
	}
	for i := range use.Claims {
		use.Claims[i].At = s.Now()
		claims = slices.DeleteFunc(claims, use.Claims[i].replaces)
	}
	claims = append(claims, use.Claims...)
	text, err := json.Marshal(claims)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(`UPDATE series SET claims = $1, used_at = $2, saved_ms = saved_ms + $3 WHERE id = $4`,
		string(text), s.Now().UnixMilli(), use.Saved.Milliseconds(), use.Series.ID); err != nil {
		return err
	}
	kept, err := entries(ctx, tx, use.Series.ID)
	if err != nil {
		return err
	}
	return s.forget(tx, use.Series.ID, unneeded(kept, claims))
}

// unneeded picks the entries that no window claims, other than some of the newest that were computed from source.
func unneeded(kept []Entry, claims []Claim) []Entry {
	claimed := map[string]bool{}
	var sourceBytes, claimedBytes int64
	for _, claim := range claims {
		sourceBytes = max(sourceBytes, claim.SourceBytes)
		for _, digest := range claim.Digests {
			claimed[digest] = true
		}
	}
	for _, e := range kept {
		if claimed[e.Digest] {
			claimedBytes += e.Bytes
		}
	}
	room, spares := max(SmallBytes-claimedBytes, min(claimedBytes/2, sourceBytes-claimedBytes)), 0
	return slices.DeleteFunc(kept, func(e Entry) bool {
		if !claimed[e.Digest] && !e.RolledUp && e.Bytes <= room && spares < maxSpares {
			room, spares = room-e.Bytes, spares+1
			return true
		}
		return claimed[e.Digest]
	})
}

// trim removes the series that no job has used for long, and then the least recently used until the rest fit.
func (s Store) trim(ctx context.Context, tx *sql.Tx, uses []Use, budget int64) error {
	unused, err := catalog.Column[string](ctx, tx, `SELECT id FROM series WHERE used_at < $1`, s.Now().Add(-unusedLife).UnixMilli())
	if err != nil {
		return err
	}
	var id string
	var bytes int64
	var excess []string
	err = catalog.Each(ctx, tx, `SELECT id, bytes FROM series WHERE project = $1 AND bytes > 0 ORDER BY used_at DESC`,
		[]any{uses[0].Series.Project}, []any{&id, &bytes}, func() error {
			if bytes > budget {
				excess = append(excess, id)
			} else {
				budget -= bytes
			}
			return nil
		})
	if err != nil {
		return err
	}
	if err := s.remove(tx, append(unused, excess...)); err != nil {
		return err
	}
	for _, use := range uses {
		if slices.Contains(excess, use.Series.ID) {
			if err := s.object(tx, use.Series, progressive.Objection{Reason: overBudget}); err != nil {
				return err
			}
		}
	}
	return nil
}

const overBudget = "its intermediates did not fit in windrow.progressive.cache.size (after raising it, run: windrow cache drop --all)"
