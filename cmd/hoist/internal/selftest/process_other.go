//go:build !unix && !windows

package selftest

import (
	"errors"
	"os"
	"os/exec"
)

func bequeath(*exec.Cmd, *os.File) (uintptr, error) { return 0, errors.ErrUnsupported }

func adopt(descriptor uintptr) *os.File { return os.NewFile(descriptor, "answers") }
