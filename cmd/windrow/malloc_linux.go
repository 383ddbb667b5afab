package main

// The engine makes many small allocations as it starts. By default glibc grows each thread's heap
// by one page at a time, with a system call for each. This has to be said before any thread exists.

/*
#include <malloc.h>

__attribute__((constructor)) static void grow_heaps_in_large_steps(void) {
#ifdef M_TOP_PAD
	mallopt(M_TOP_PAD, 8 << 20);
	mallopt(M_MMAP_THRESHOLD, 4 << 20); // setting the first stops this one from adapting
#endif
}
*/
import "C"
