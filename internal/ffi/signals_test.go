//go:build !hoist_nogpu && linux && (amd64 || arm64)

package ffi_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/hoist-gpu/hoist/internal/ffi"
)

var nowhere *int

// A handler is for the whole process, so each case runs in one of its own.
func TestGuardSignalsKeepsNilDereferencesRecoverable(t *testing.T) {
	if mode := os.Getenv("FFI_TEST_MODE"); mode != "" {
		faultAfterInstalling(t, mode)
		return
	}
	library := buildProbe(t)
	child := func(mode string) (string, error) {
		cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "FFI_TEST_MODE="+mode, "FFI_TEST_LIBRARY="+library, "GOTRACEBACK=single")
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	for _, mode := range []string{"guarded", "panicking", "meanwhile", "admitted", "readmitted"} {
		output, err := child(mode)
		require.NoError(t, err, output)
		assert.Contains(t, output, "--- PASS: "+t.Name())
	}
	output, err := child("unguarded")
	require.Error(t, err, "Go no longer needs the guard")
	assert.Contains(t, output, "SA_ONSTACK")
}

func faultAfterInstalling(t *testing.T, mode string) {
	var lib probe
	var c caller
	require.NoError(t, ffi.Load(os.Getenv("FFI_TEST_LIBRARY"), &lib))
	goHandler := faultHandler(t)
	install := func() { require.Zero(t, c.Call(&lib.InstallHandler)) }
	switch mode {
	case "guarded":
		ffi.GuardSignals(install)
	case "panicking":
		assert.Panics(t, func() { ffi.GuardSignals(func() { install(); panic("in a trace handler") }) })
	case "meanwhile":
		ffi.GuardSignals(func() {
			install()
			require.Eventually(t, func() bool { return faultHandler(t) == goHandler }, 10*time.Second, time.Millisecond)
			assert.Panics(t, func() { *nowhere = 1 })
		})
		ffi.AdmitFaultHandler(func() {})
		assert.Equal(t, status(9), c.Call(&lib.TouchPage, 9), "the handler was kept for later")
		return
	case "admitted":
		ffi.AdmitFaultHandler(install)
	case "readmitted":
		ffi.GuardSignals(install)
		ffi.AdmitFaultHandler(func() {})
		ffi.GuardSignals(func() {})
	default:
		install()
	}
	assert.Panics(t, func() { *nowhere = 1 })
	if strings.HasSuffix(mode, "admitted") {
		assert.Equal(t, status(9), c.Call(&lib.TouchPage, 9), "the library still handles its own faults")
	} else {
		assert.Equal(t, goHandler, faultHandler(t), "the library's handler is out")
	}
}

// faultHandler returns the address of the handler for SIGSEGV, which starts the kernel's struct.
func faultHandler(t *testing.T) uint64 {
	var action [4]uint64
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGSEGV), 0, uintptr(unsafe.Pointer(&action)), 8, 0, 0)
	require.Zero(t, errno)
	return action[0]
}
