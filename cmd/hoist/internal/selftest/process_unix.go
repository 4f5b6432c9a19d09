//go:build unix

package selftest

import (
	"os"
	"os/exec"
	"syscall"
)

// bequeath has cmd inherit f, and returns the descriptor that f has there.
func bequeath(cmd *exec.Cmd, f *os.File) (uintptr, error) {
	cmd.ExtraFiles = []*os.File{f}
	return 3, nil
}

// adopt returns the file that the parent bequeathed. It also readies the child to
// crash: no process that a driver starts holds that file open, and there is no core file.
func adopt(descriptor uintptr) *os.File {
	syscall.CloseOnExec(int(descriptor))
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // At worst a crash leaves a file.
	return os.NewFile(descriptor, "answers")
}
