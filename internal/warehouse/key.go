package warehouse

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// A partition's key is its values, joined by a character that sorts before any that they may hold.
const keySeparator = "\x01"

// Limits on a table.
const (
	MaxColumns         = 1200
	MaxPartitionLevels = 6
	MaxPartitionValue  = 1024 // bytes
)

// joinKey gives 7 and 07 the same key in an integer column.
func joinKey(t *schema.Table, values []string) string {
	var key strings.Builder
	for i, value := range values {
		if i > 0 {
			key.WriteString(keySeparator)
		}
		if i < len(t.PartitionColumns) && t.PartitionColumns[i].Type.IsInteger() {
			if n, err := strconv.ParseInt(value, 10, 64); err == nil {
				value = strconv.FormatInt(n, 10)
			}
		}
		key.WriteString(value)
	}
	return key.String()
}

// CanonicalValues spells partition values as the warehouse lists them.
func CanonicalValues(t *schema.Table, values []string) []string { return splitKey(joinKey(t, values)) }

func splitKey(key string) []string {
	if key == "" {
		return nil
	}
	return strings.Split(key, keySeparator)
}

// checkedKey is joinKey for values that are to be stored.
func checkedKey(t *schema.Table, values []string) (string, error) {
	if len(values) != len(t.PartitionColumns) {
		return "", diag.Errorf(diag.Partition, "table %s has %d partition columns, but %d values were given", t.FullName(), len(t.PartitionColumns), len(values))
	}
	for i, value := range values {
		if problem := valueProblem(t.PartitionColumns[i].Type, value); problem != "" {
			return "", diag.Errorf(diag.Partition, "partition column %s of table %s cannot be %.80q: %s", t.PartitionColumns[i].Name, t.FullName(), value, problem)
		}
	}
	return joinKey(t, values), nil
}

func valueProblem(typ types.Type, value string) string {
	switch {
	case value == "":
		return "it is empty"
	case len(value) > MaxPartitionValue:
		return "it is longer than " + strconv.Itoa(MaxPartitionValue) + " bytes"
	case !utf8.ValidString(value):
		return "it is not valid UTF-8"
	case strings.ContainsAny(value, "\x00"+keySeparator):
		return "it holds a control character"
	case typ.IsInteger():
		if _, err := strconv.ParseInt(value, 10, typ.Bits()); err != nil {
			return "the column's type is " + typ.String()
		}
	}
	return ""
}

// PartitionName spells a partition as SHOW PARTITIONS does: ds=20250101/hh=01. It is not a path.
func PartitionName(t *schema.Table, values []string) string {
	levels := make([]string, len(values))
	for i, value := range values {
		levels[i] = t.PartitionColumns[i].Name + "=" + value
	}
	return strings.Join(levels, "/")
}

// describe names a partition in a message.
func describe(t *schema.Table, key string) string {
	if key == "" {
		return "table " + t.FullName()
	}
	return "partition " + PartitionName(t, splitKey(key)) + " of table " + t.FullName()
}
