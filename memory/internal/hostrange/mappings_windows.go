package hostrange

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	mayWrite = windows.PAGE_READWRITE | windows.PAGE_WRITECOPY | windows.PAGE_EXECUTE_READWRITE | windows.PAGE_EXECUTE_WRITECOPY
	mayRead  = mayWrite | windows.PAGE_READONLY | windows.PAGE_EXECUTE_READ
)

// mappingsOver returns the mappings that r touches, in rising order.
func mappingsOver(r Range) ([]mapping, error) {
	var mappings []mapping
	for at := r.Start; at < r.End; {
		var info windows.MemoryBasicInformation
		if err := windows.VirtualQuery(at, &info, unsafe.Sizeof(info)); err != nil {
			return nil, err
		}
		at = info.BaseAddress + info.RegionSize
		if info.State == windows.MEM_COMMIT {
			mappings = append(mappings, mapping{Range{info.BaseAddress, at}, info.Protect&mayRead != 0, info.Protect&mayWrite != 0})
		}
	}
	return mappings, nil
}
