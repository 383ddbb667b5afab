package sharding

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Limits on a job. The second is under the least that any system allows for one argument.
const (
	maxShards    = 1_000_000
	maxParameter = 64 << 10
)

// shard is one worker's spec.
type shard struct {
	ID        int64   `json:"id"`
	Parameter *string `json:"parameter,omitempty"` // nil if the shard has no entry
}

func (s shard) String() string {
	if s.Parameter == nil || *s.Parameter == "" {
		return fmt.Sprint("shard ", s.ID)
	}
	return fmt.Sprintf("shard %d=%.200s", s.ID, *s.Parameter)
}

// parseShards returns shards 0 to count-1, or if count is 0, those that text lists. They are in order of id.
func parseShards(text string, count int) ([]shard, error) {
	if count < 0 || count > maxShards {
		return nil, fmt.Errorf("the shard count is %d: it must be from 1 to %d", count, maxShards)
	}
	entries, err := parseEntries(text)
	if err != nil {
		return nil, err
	}
	if count == 0 {
		if len(entries) == 0 {
			return nil, errors.New("there are no shards: give parameters such as 0=a,1=b, or a count of 1 or more")
		}
		slices.SortFunc(entries, func(a, b shard) int { return cmp.Compare(a.ID, b.ID) })
		return entries, nil
	}
	shards := make([]shard, count)
	for i := range shards {
		shards[i].ID = int64(i)
	}
	for _, entry := range entries {
		if entry.ID < int64(count) {
			shards[entry.ID] = entry
		}
	}
	return shards, nil
}

func parseEntries(text string) (entries []shard, err error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	seen := map[int64]bool{}
	number := 0
	for line := range strings.Lines(text) {
		number++
		for entry := range strings.SplitSeq(line, ",") {
			if entry = strings.TrimSpace(entry); entry == "" {
				continue
			}
			s, err := parseEntry(entry)
			if err == nil && seen[s.ID] {
				err = fmt.Errorf("shard %d is given twice", s.ID)
			}
			if err != nil {
				return nil, fmt.Errorf("sharding parameters, line %d, entry %.60q: %w", number, entry, err)
			}
			if seen[s.ID], entries = true, append(entries, s); len(entries) > maxShards {
				return nil, fmt.Errorf("the sharding parameters list more than %d shards", maxShards)
			}
		}
	}
	return entries, nil
}

func parseEntry(entry string) (shard, error) {
	idText, parameter, found := strings.Cut(entry, "=")
	id, err := strconv.ParseUint(strings.TrimSpace(idText), 10, 63)
	parameter = strings.TrimSpace(parameter)
	switch {
	case !utf8.ValidString(entry) || strings.ContainsRune(entry, 0):
		return shard{}, errors.New("it is not UTF-8 text")
	case !found:
		return shard{}, errors.New("want ID=PARAMETER, such as 0=a (a parameter cannot hold a comma)")
	case err != nil:
		return shard{}, errors.New("the id before = must be a whole number, 0 or more")
	case strings.Contains(parameter, "="):
		return shard{}, errors.New("a parameter cannot hold =; entries are separated by commas or line breaks")
	case len(parameter) > maxParameter:
		return shard{}, fmt.Errorf("a parameter can have up to %d bytes", maxParameter)
	}
	return shard{int64(id), &parameter}, nil
}
