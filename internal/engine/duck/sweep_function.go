package duck

/*
#include <stdint.h>
#include <stdlib.h>

void windrowSweepBind(void *info);
void windrowSweepInit(void *info);
void windrowSweepFill(void *info, void *chunk);
void windrowSweepRelease(void *box);
*/
import "C"

import (
	"encoding/json"
	"errors"
	"runtime/cgo"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"

	"github.com/windrow-project/windrow/internal/sql/ducksql"
)

// registerSweep adds the table function that runs a ducksql.Sweep. Its inputs are queries on the
// same database, and so are confined as any other is.
func (db *database) registerSweep() error {
	function, text := bindings.CreateTableFunction(), bindings.CreateLogicalType(bindings.TypeVarchar)
	defer bindings.DestroyTableFunction(&function)
	defer bindings.DestroyLogicalType(&text)
	bindings.TableFunctionSetName(function, ducksql.SweepFunction)
	bindings.TableFunctionAddParameter(function, text)
	bindings.TableFunctionSetExtraInfo(function, box(db.handle), C.windrowSweepRelease)
	bindings.TableFunctionSetBind(function, C.windrowSweepBind)
	bindings.TableFunctionSetInit(function, C.windrowSweepInit)
	bindings.TableFunctionSetFunction(function, C.windrowSweepFill)
	if bindings.RegisterTableFunction(db.admin, function) == bindings.StateError {
		return errors.New("the engine refused the function " + ducksql.SweepFunction)
	}
	return nil
}

// box lets the engine hold a Go value, until it calls windrowSweepRelease.
func box(value any) unsafe.Pointer {
	handle := (*cgo.Handle)(C.malloc(C.sizeof_uintptr_t))
	*handle = cgo.NewHandle(value)
	return unsafe.Pointer(handle)
}

func unbox(boxed unsafe.Pointer) any { return (*cgo.Handle)(boxed).Value() }

//export windrowSweepRelease
func windrowSweepRelease(boxed unsafe.Pointer) {
	if s, is := unbox(boxed).(*sweep); is {
		s.close()
	}
	(*cgo.Handle)(boxed).Delete()
	C.free(boxed)
}

//export windrowSweepBind
func windrowSweepBind(pointer unsafe.Pointer) {
	info := bindings.BindInfo{Ptr: pointer}
	argument := bindings.BindGetParameter(info, 0)
	defer bindings.DestroyValue(&argument)
	var spec ducksql.Sweep
	if err := json.Unmarshal([]byte(bindings.GetVarchar(argument)), &spec); err != nil {
		bindings.BindSetError(info, err.Error())
		return
	}
	for _, column := range spec.Columns {
		t := sweepType(column)
		bindings.BindAddResultColumn(info, column.Name, t)
		bindings.DestroyLogicalType(&t)
	}
	bindings.BindSetCardinality(info, bindings.IdxT(spec.Groups), false)
	bindings.BindSetBindData(info, box(spec), C.windrowSweepRelease)
}

func sweepType(column ducksql.SweepColumn) bindings.LogicalType {
	switch {
	case column.Decimal:
		return bindings.CreateDecimalType(ducksql.SweepDigits, uint8(column.Scale))
	case column.Floating:
		return bindings.CreateLogicalType(bindings.TypeDouble)
	}
	return bindings.CreateLogicalType(bindings.TypeBigInt)
}

//export windrowSweepInit
func windrowSweepInit(pointer unsafe.Pointer) {
	info := bindings.InitInfo{Ptr: pointer}
	spec := unbox(bindings.InitGetBindData(info)).(ducksql.Sweep)
	s := &sweep{}
	for _, column := range spec.Columns {
		s.columns = append(s.columns, folder{SweepColumn: column})
	}
	bindings.InitSetInitData(info, box(s), C.windrowSweepRelease)
	if err := s.open(unbox(bindings.InitGetExtraInfo(info)).(bindings.Database), spec.Inputs); err != nil {
		bindings.InitSetError(info, err.Error())
	}
}

//export windrowSweepFill
func windrowSweepFill(pointer, output unsafe.Pointer) {
	info, chunk := bindings.FunctionInfo{Ptr: pointer}, bindings.DataChunk{Ptr: output}
	rows, err := unbox(bindings.FunctionGetInitData(info)).(*sweep).fill(chunk)
	if err != nil {
		bindings.FunctionSetError(info, err.Error())
		return
	}
	bindings.DataChunkSetSize(chunk, bindings.IdxT(rows))
}
