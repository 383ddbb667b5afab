package shuffle

import "syscall"

// preferHugePages saves most of the page faults and TLB misses of a large buffer. It is only advice.
func preferHugePages(memory []byte) { _ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) }
