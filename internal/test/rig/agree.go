package rig

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/kernels"
)

// Slice is an argument of [Agree] that each device gets a copy of.
type Slice[T any] []T

// Zeros returns n of them.
func Zeros[T any](n int) Slice[T] { return make([]T, n) }

type copied interface {
	// to returns the argument, and what reads it back as text and reports whether it changed.
	to(r *Rig) (arg any, read func() ([]string, bool))
}

func (s Slice[T]) to(r *Rig) (any, func() ([]string, bool)) {
	b := Upload(r, s)
	return b.Buffer, func() (text []string, changed bool) {
		// Text tells -0 from 0, and ignores padding and the payload of a NaN.
		got := b.Contents(r)
		for i := range got {
			text = append(text, fmt.Sprint(got[i:i+1]))
		}
		return text, !bytes.Equal(layout.Bytes(got), layout.Bytes([]T(s)))
	}
}

// Agree checks that a kernel leaves the same data on the device as on the CPU.
func Agree(t *testing.T, name string, grid kernels.Grid, args ...any) {
	t.Helper()
	outcome := func(r *Rig) (buffers [][]string) {
		t.Helper()
		given := slices.Clone(args)
		var reads []func() ([]string, bool)
		for i, arg := range args {
			if c, ok := arg.(copied); ok {
				buffer, read := c.to(r)
				given[i], reads = buffer, append(reads, read)
			}
		}
		r.OK(r.Stream.Launch(Must(program.Kernel(name))(t), grid, given...))
		worked := false
		for _, read := range reads {
			text, changed := read()
			buffers, worked = append(buffers, text), worked || changed
		}
		require.True(t, worked, "the kernel changed nothing on %s", r.Stream.Device())
		return buffers
	}
	got, want := outcome(Start(t)), outcome(StartOn(t, Host))
	for i := range want {
		for j := range want[i] {
			require.Equal(t, want[i][j], got[i][j], "element %d of buffer %d", j, i)
		}
	}
}
