package tpc

// A program that also links Windrow's engine starts with these two extensions left out.

/*
#include <stdint.h>

typedef int32_t describe(void *descriptor);
describe duckdb_extension_tpch_describe, duckdb_extension_tpcds_describe;
int32_t duckdb_register_static_extension(describe *extension);

static void register_generators(void) {
	duckdb_register_static_extension(duckdb_extension_tpch_describe);
	duckdb_register_static_extension(duckdb_extension_tpcds_describe);
}
*/
import "C"

func init() { C.register_generators() }
