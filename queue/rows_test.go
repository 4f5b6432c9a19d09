package queue_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestRowsOfAnyLengthsAreUploadedEndToEnd(t *testing.T) {
	const mebibyte = 1 << 18
	r := start(t)
	for _, lengths := range [][]int{{}, {0, 0}, {5}, {3, 0, 4}, {7, mebibyte, 0, mebibyte - 1, 1, 1}, {mebibyte + 1, 0}} {
		var rows [][]uint32
		for i, n := range lengths {
			rows = append(rows, series(uint32(i)<<20, n))
		}
		want := slices.Concat(rows...)
		b, got := must(memory.Alloc[uint32](r.dev, len(want)))(t), make([]uint32, len(want))
		r.ok(queue.UploadRows(r.s, b, rows))
		r.ok(queue.Download(r.s, got, b))
		r.sync()
		assert.True(t, slices.Equal(want, got), "rows of %v", lengths)
	}
}

func TestRowsThatDoNotFitTheirBufferAreRefused(t *testing.T) {
	r := start(t)
	b := r.buffer(7)
	err := queue.UploadRows(r.s, b, [][]uint32{series(0, words), {1}})
	assert.ErrorIs(t, err, devices.ErrBadArgument)
	assert.ErrorContains(t, err, "the rows have 17 elements in all, and the buffer 16")
	r.expect(7, b)
	assert.ErrorIs(t, queue.UploadRows(r.s, memory.Buffer[uint32]{}, nil), devices.ErrBadArgument)
	r.ok(b.Close())
	assert.ErrorIs(t, queue.UploadRows(r.s, b, [][]uint32{series(0, words)}), devices.ErrClosed)
}
