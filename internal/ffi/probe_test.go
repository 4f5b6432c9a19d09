//go:build !hoist_nogpu && linux && (amd64 || arm64)

package ffi_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/ffi"
	"github.com/hoist-gpu/hoist/internal/test/headertest"
)

// probe is the library in testdata/probe.c.
type probe struct {
	Record           ffi.Proc `c:"record"`
	Recorded         ffi.Proc `c:"recorded"`
	RecordCalls      ffi.Proc `c:"record_calls"`
	Identity         ffi.Proc `c:"identity"`
	Greeting         ffi.Proc `c:"greeting"`
	Store            ffi.Proc `c:"store"`
	SumTable         ffi.Proc `c:"sum_table"`
	Misalignment     ffi.Proc `c:"misalignment"`
	SetContext       ffi.Proc `c:"set_context"`
	SetContextSlowly ffi.Proc `c:"set_context_slowly"`
	TakeContext      ffi.Proc `c:"take_context"`
	Hold             ffi.Proc `c:"hold"`
	Held             ffi.Proc `c:"held"`
	Release          ffi.Proc `c:"release"`
	InstallHandler   ffi.Proc `c:"install_handler"`
	TouchPage        ffi.Proc `c:"touch_page"`
}

type status uint32

func (s status) String() string { return fmt.Sprintf("status %d", uint32(s)) }

type caller = ffi.Caller[status]

func buildProbe(t testing.TB) string { return headertest.Library(t, "testdata/probe.c") }

// loaded outlives its file, since a library is never unloaded.
var loaded probe

func loadProbe(t testing.TB) *probe {
	t.Helper()
	if !loaded.Record.Present() {
		require.NoError(t, ffi.Load(buildProbe(t), &loaded))
	}
	return &loaded
}

// eachCaller runs f without a prelude and with one, since those take different paths.
func eachCaller(t *testing.T, f func(t *testing.T, lib *probe, c *caller)) {
	lib := loadProbe(t)
	t.Run("plain", func(t *testing.T) { f(t, lib, &caller{}) })
	t.Run("prelude", func(t *testing.T) { f(t, lib, &caller{Prelude: &lib.SetContext}) })
}
