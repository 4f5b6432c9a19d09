package host

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// memoryStatus is MEMORYSTATUSEX.
type memoryStatus struct {
	length, _ uint32
	physical  uint64
	_         [6]uint64
}

func describeSystem() system {
	s := unknownSystem
	status := memoryStatus{length: uint32(unsafe.Sizeof(memoryStatus{}))}
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")
	// The system writes status only during the call.
	if ok, _, _ := query.Call(uintptr(unsafe.Pointer(&status))); ok != 0 {
		s.memory = int64(status.physical)
	}
	return s
}
