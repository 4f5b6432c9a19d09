package toy

import "example.com/ffi"

// Result is toy_result_t.
type Result uint32

const (
	Busy  Result = 5     // TOY_BUSY
	Name         = "toy" // TOY_NAME
	Later        = 9     // TOY_LATER
)

var names = map[Result]struct{ name string }{
	0x70000001: {"TOY_LOST"},
}

var kinds = map[Result]error{
	0: nil, // TOY_OK
}

// Base is toy_base_t.
type Base struct {
	Type uint32 // stype
}

// Desc is toy_desc_t.
type Desc struct {
	Base
	Width  uint32 // width
	Height uint32 // height
	Size   uint64 // size
	Flags  uint32 // flags
}

type Procs struct {
	Init    ffi.Proc `c:"toyInit"`
	Free    ffi.Proc `c:"toyFree_v2"`
	Time    ffi.Proc `c:"toyTime_v2,optional"`
	TimeOld ffi.Proc `c:"toyTime,optional"`
	Later   ffi.Proc `c:"toyLater,optional"`
}
