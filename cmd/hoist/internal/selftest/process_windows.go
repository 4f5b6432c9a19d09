package selftest

import (
	"os"
	"os/exec"
	"syscall"
)

// bequeath has cmd inherit f, and returns the handle that f has there.
func bequeath(cmd *exec.Cmd, f *os.File) (uintptr, error) {
	handle := syscall.Handle(f.Fd())
	cmd.SysProcAttr = &syscall.SysProcAttr{AdditionalInheritedHandles: []syscall.Handle{handle}}
	err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT)
	return uintptr(handle), err
}

// adopt returns the file that the parent bequeathed, which no process that a driver starts is to hold open.
func adopt(handle uintptr) *os.File {
	syscall.CloseOnExec(syscall.Handle(handle))
	return os.NewFile(handle, "answers")
}
