package rig

import (
	"bytes"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

const (
	guardElements = 16
	guardByte     = 0xa5
)

// Guarded is a buffer between two zones that nothing may write.
type Guarded[T any] struct {
	memory.Buffer[T]
	whole memory.Buffer[T]
}

func guardZone[T any]() []T {
	zone := make([]T, guardElements)
	copy(layout.Bytes(zone), bytes.Repeat([]byte{guardByte}, len(layout.Bytes(zone))))
	return zone
}

// Upload returns a new buffer that holds the data.
func Upload[T any](r *Rig, data []T) Guarded[T] {
	r.Helper()
	all := slices.Concat(guardZone[T](), data, guardZone[T]())
	whole := Must(memory.Alloc[T](r.Stream.Device(), len(all)))(r)
	r.Cleanup(func() { _ = whole.Close() })
	r.OK(queue.Upload(r.Stream, whole, all))
	return Guarded[T]{Must(whole.View(guardElements, guardElements+len(data)))(r), whole}
}

// Contents downloads the buffer. It also checks the zones, and that the stream has no fault.
func (b Guarded[T]) Contents(r *Rig) []T {
	r.Helper()
	all, zone := make([]T, b.whole.Len()), layout.Bytes(guardZone[T]())
	r.OK(queue.Download(r.Stream, all, b.whole))
	r.OK(r.Sync())
	require.Equal(r, zone, layout.Bytes(all[:guardElements]), "the zone before the buffer")
	require.Equal(r, zone, layout.Bytes(all[len(all)-guardElements:]), "the zone after the buffer")
	return all[guardElements : len(all)-guardElements]
}
