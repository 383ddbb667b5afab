package kernels

/*
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// DuckDB's Go bindings leave out its aggregate functions, and their header cannot be included from here.
void *duckdb_create_aggregate_function(void);
void duckdb_destroy_aggregate_function(void **function);
void duckdb_aggregate_function_set_name(void *function, const char *name);
void duckdb_aggregate_function_add_parameter(void *function, void *type);
void duckdb_aggregate_function_set_return_type(void *function, void *type);
void duckdb_aggregate_function_set_functions(void *function, void *size, void *init, void *update, void *combine, void *finalize);
void duckdb_aggregate_function_set_destructor(void *function, void *destroy);
int duckdb_register_aggregate_function(void *connection, void *function);

void windrowBitmapAddNumbers(void *info, void *input, void *states);
void windrowBitmapAddBitmaps(void *info, void *input, void *states);
void windrowBitmapCombine(void *info, void *sources, void *targets, uint64_t count);
void windrowBitmapFinish(void *info, void *states, void *output, uint64_t count, uint64_t offset);
void windrowBitmapRelease(void *states, uint64_t count);

// These two are called once a group, too often to cross into Go.
enum { windrowBitmapStateBytes = 16 };
uint64_t windrowBitmapSize(void *info) { return windrowBitmapStateBytes; }
void windrowBitmapStart(void *info, void *state) { memset(state, 0, windrowBitmapStateBytes); }
*/
import "C"

import (
	"errors"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

var _ [C.windrowBitmapStateBytes]byte = [unsafe.Sizeof(numberSet{})]byte{} // the two sizes must agree

// registerBitmapAggregate adds windrow_bitmap, which gathers the low 16 bits of integers, or
// windrow_bitmap_union, which gathers bitmaps. It ignores any other name.
func registerBitmapAggregate(conn duckdb.Connection, name string) error {
	input, update := duckdb.TypeBigInt, C.windrowBitmapAddNumbers
	if name == "windrow_bitmap_union" {
		input, update = duckdb.TypeBlob, C.windrowBitmapAddBitmaps
	} else if name != "windrow_bitmap" {
		return nil
	}
	function, text := C.duckdb_create_aggregate_function(), C.CString(name)
	defer C.duckdb_destroy_aggregate_function(&function)
	defer C.free(unsafe.Pointer(text))
	param, result := duckdb.CreateLogicalType(input), duckdb.CreateLogicalType(duckdb.TypeBlob)
	defer duckdb.DestroyLogicalType(&param)
	defer duckdb.DestroyLogicalType(&result)

	C.duckdb_aggregate_function_set_name(function, text)
	C.duckdb_aggregate_function_add_parameter(function, param.Ptr)
	C.duckdb_aggregate_function_set_return_type(function, result.Ptr)
	C.duckdb_aggregate_function_set_functions(function, C.windrowBitmapSize, C.windrowBitmapStart, update, C.windrowBitmapCombine, C.windrowBitmapFinish)
	C.duckdb_aggregate_function_set_destructor(function, C.windrowBitmapRelease)
	if C.duckdb_register_aggregate_function(conn.Ptr, function) != 0 {
		return errors.New("the engine refused the function " + name)
	}
	return nil
}
