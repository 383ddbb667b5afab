package mr

import (
	"cmp"
	"strings"

	"github.com/windrow-project/windrow/internal/mapreduce/shuffle"
)

// A job that has a Group shuffles each key behind its group's name. The name ends in two zero
// bytes and has its own zeros escaped, so byte order keeps a group together and sorts it by key.
const (
	groupEnd    = "\x00\x00"
	escapedZero = "\x00\xff"
)

func appendGrouped(dst []byte, group, key string) []byte {
	dst = append(dst, strings.ReplaceAll(group, "\x00", escapedZero)...)
	return append(append(dst, groupEnd...), key...)
}

// cutGrouped leaves the group's name escaped.
func cutGrouped(shuffled string) (group, key string) {
	group, key, _ = strings.Cut(shuffled, groupEnd)
	return group, key
}

func groupName(shuffled string) string {
	group, _ := cutGrouped(shuffled)
	return strings.ReplaceAll(group, escapedZero, "\x00")
}

// order returns how the shuffle must compare keys. Only identical keys are equal in it.
func (j *Job[V]) order() shuffle.Compare {
	if j.Compare == nil {
		return nil
	}
	byKey := func(a, b string) int {
		if a == b {
			return 0
		}
		return cmp.Or(j.Compare(a, b), strings.Compare(a, b))
	}
	if j.Group == nil {
		return byKey
	}
	return func(a, b string) int {
		groupA, keyA := cutGrouped(a)
		groupB, keyB := cutGrouped(b)
		if groupA != groupB {
			return strings.Compare(groupA, groupB)
		}
		return byKey(keyA, keyB)
	}
}
