package keyfield

import "unicode/utf16"

// HashPartition is Hadoop's default partitioner for text keys.
func HashPartition(key string, partitions int) int { return modulo(hashBytes(1, key), partitions) }

// Partition is Hadoop's KeyFieldBasedPartitioner.
func (f *Fields) Partition(key string, partitions int) int {
	var hash int32
	if len(f.specs) == 0 {
		for _, unit := range utf16.Encode([]rune(key)) { // Java's String.hashCode
			hash = 31*hash + int32(unit)
		}
	}
	for _, s := range f.specs {
		part, _ := f.pick(key, s)
		hash = hashBytes(hash, part)
	}
	return modulo(hash, partitions)
}

func hashBytes(hash int32, s string) int32 {
	for i := range len(s) {
		hash = 31*hash + int32(int8(s[i]))
	}
	return hash
}

func modulo(hash int32, partitions int) int { return int(hash&0x7fffffff) % partitions }
