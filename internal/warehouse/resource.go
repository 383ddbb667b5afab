package warehouse

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/windrow-project/windrow/internal/access"
	"github.com/windrow-project/windrow/internal/catalog"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/schema"
)

const (
	maxResourceBytes = 2 << 30
	// keepUnusedContents is how long statements that are under way may still read replaced contents.
	keepUnusedContents = 7 * 24 * time.Hour
)

func (w *Warehouse) contentsPath(hash string) string { return filepath.Join(w.Home, "resources", hash) }

// Resource returns a resource, or nil if there is none of that name. Like functions, resources have no
// history: a snapshot keeps to the one that it first saw.
func (s *Snapshot) Resource(ctx context.Context, project, name string) (*schema.Resource, error) {
	key := [2]string{strings.ToLower(project), strings.ToLower(name)}
	s.mu.Lock()
	defer s.mu.Unlock()
	if seen := s.resources[key]; seen != nil || !seesResources(ctx, key[0]) {
		return seen, nil
	}
	r := &schema.Resource{Project: key[0]}
	var definition string
	found, err := catalog.Row(ctx, s.w.Catalog, `SELECT hash, definition FROM resources WHERE project = $1 AND name = $2`, []any{key[0], key[1]}, &r.Hash, &definition)
	if !found || err != nil {
		return nil, err
	}
	if s.resources == nil {
		s.resources = map[[2]string]*schema.Resource{}
	}
	s.resources[key] = r
	return r, json.Unmarshal([]byte(definition), r)
}

// ResourceNames lists a project's resources, in order.
func (s *Snapshot) ResourceNames(ctx context.Context, project string) ([]string, error) {
	if !access.From(ctx).In(strings.ToLower(project)) {
		return nil, nil
	}
	return catalog.Column[string](ctx, s.w.Catalog, `SELECT name FROM resources WHERE project = $1 ORDER BY name`, strings.ToLower(project))
}

// StoreContents keeps a file's contents under their hash, for an AddResource.
func (s *Snapshot) StoreContents(from io.Reader) (hash string, size int64, err error) {
	staged, err := os.Create(s.StagePath())
	if err != nil {
		return "", 0, err
	}
	defer staged.Close()
	sum := sha256.New()
	if size, err = io.Copy(io.MultiWriter(staged, sum), io.LimitReader(from, maxResourceBytes+1)); size > maxResourceBytes {
		err = errors.New("a resource may hold at most 2 GB")
	}
	hash = hex.EncodeToString(sum.Sum(nil))
	path := s.w.contentsPath(hash)
	if err := errors.Join(err, staged.Sync(), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return "", 0, err
	}
	if err := os.Rename(staged.Name(), path); err != nil {
		return "", 0, err
	}
	return hash, size, errors.Join(syncDir(filepath.Dir(path)), syncDir(s.w.Home))
}

// OpenContents opens what StoreContents kept, having checked that it is unchanged.
func (w *Warehouse) OpenContents(hash string) (*os.File, error) {
	file, err := os.Open(w.contentsPath(hash))
	if errors.Is(err, os.ErrNotExist) {
		return nil, errors.New("its stored contents are missing; add it again with -f")
	}
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	if _, err = io.Copy(sum, io.NewSectionReader(file, 0, maxResourceBytes+1)); err == nil && hex.EncodeToString(sum.Sum(nil)) != hash {
		err = fmt.Errorf("%w; add it again with -f", ErrDamaged)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// AddResource names stored contents, or a table.
type AddResource struct {
	Resource *schema.Resource
	Replace  bool
}

func (c AddResource) apply(tx *transaction) error {
	r := *c.Resource
	r.Modified = time.UnixMilli(tx.now).UTC()
	definition, err := json.Marshal(r)
	if err != nil {
		return err
	}
	existed, err := tx.removeResource(r.Project, r.Name)
	if err != nil {
		return err
	}
	if existed && !c.Replace {
		exists := diag.Errorf(diag.DDL, "resource %s already exists in %s", r.Name, r.Project)
		exists.Hint = "add -f to replace it"
		return exists
	}
	return tx.exec(`INSERT INTO resources VALUES ($1, $2, $3, $4)`, r.Project, strings.ToLower(r.Name), r.Hash, string(definition))
}

// DropResource drops a resource. Functions that name it fail until it is added again.
type DropResource struct {
	Project, Name string
	IfExists      bool
}

func (c DropResource) apply(tx *transaction) error {
	existed, err := tx.removeResource(c.Project, c.Name)
	if err == nil && !existed && !c.IfExists {
		return diag.Errorf(diag.DDL, "resource %s does not exist in %s", c.Name, c.Project)
	}
	return err
}

// removeResource also removes the contents that have long been unused. A file's time is when it was
// last added or let go. Failing to tidy costs only space, until the next try.
func (tx *transaction) removeResource(project, name string) (existed bool, err error) {
	used, err := catalog.Column[string](tx.ctx, tx, `SELECT DISTINCT hash FROM resources`)
	if err != nil {
		return false, err
	}
	slices.Sort(used)
	entries, _ := os.ReadDir(tx.snapshot.w.contentsPath(""))
	for _, entry := range entries {
		if _, isUsed := slices.BinarySearch(used, entry.Name()); !isUsed {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepUnusedContents {
				_ = os.Remove(tx.snapshot.w.contentsPath(entry.Name()))
			}
		}
	}
	var old string
	existed, err = tx.row(`DELETE FROM resources WHERE project = $1 AND name = $2 RETURNING hash`, []any{project, strings.ToLower(name)}, &old)
	if old != "" {
		_ = os.Chtimes(tx.snapshot.w.contentsPath(old), time.Time{}, time.Now())
	}
	return existed, err
}
