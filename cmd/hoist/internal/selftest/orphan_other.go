//go:build !linux

package selftest

import "os/exec"

// dieWithParent leaves it to the child to see that its standard input has closed.
func dieWithParent(*exec.Cmd) {}
