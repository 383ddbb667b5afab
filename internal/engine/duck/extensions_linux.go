package duck

// The bindings register every extension that is linked in, and DuckDB loads them all each time
// it opens. Wrapping that call leaves out those that Windrow has no use for. That shortens
// start-up, and takes away the engine's HTTP client and its loader of extension files.

/*
#cgo LDFLAGS: -Wl,--wrap=duckdb_register_static_extensions

#include <stdint.h>

typedef int32_t describe(void *descriptor);
describe duckdb_extension_core_functions_describe, duckdb_extension_json_describe, duckdb_extension_parquet_describe;
int32_t duckdb_register_static_extension(describe *extension);

int32_t __wrap_duckdb_register_static_extensions(void) {
	return duckdb_register_static_extension(duckdb_extension_core_functions_describe) |
		duckdb_register_static_extension(duckdb_extension_json_describe) |
		duckdb_register_static_extension(duckdb_extension_parquet_describe);
}
*/
import "C"

// useUTC has nothing to do, since without its ICU extension the engine knows no other time zone.
const useUTC = ""
