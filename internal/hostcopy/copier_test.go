package hostcopy

import (
	"bytes"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data) // It never fails.
	return data
}

func TestStreamingCopiesEveryLengthAtEveryAlignmentAndNothingElse(t *testing.T) {
	src := noise(400)
	for at := range 70 {
		for n := range 260 {
			got, want := make([]byte, 400), make([]byte, 400)
			stream(got[at:][:n], src[n%7:][:n])
			copy(want[at:], src[n%7:][:n])
			require.Equal(t, want, got, "%d bytes at %d", n, at)
		}
	}
}

func TestConcurrentCopiesOfUnevenSizesArriveWhole(t *testing.T) {
	var helpers, callers sync.WaitGroup
	c := &Copier{Go: helpers.Go}
	for i := range 2 * len(c.offered) {
		callers.Go(func() {
			src := noise(minWaking + i*(maxPiece/3))
			dst := make([]byte, len(src))
			c.Copy(dst, src, i%2 == 0)
			assert.True(t, bytes.Equal(src, dst), "copy %d", i)
		})
	}
	callers.Wait()
	helpers.Wait()
	for i := range c.offered {
		assert.Nil(t, c.offered[i].Load(), "a finished copy keeps its slices")
	}
}

func TestCopiesEndInAnyOrderThoughNoHelperRuns(t *testing.T) {
	c := &Copier{Go: func(func()) {}}
	src := noise(minWaking + 1)
	dsts := [2][]byte{make([]byte, len(src)), make([]byte, len(src))}
	first, second := c.Start(dsts[0], src, Cached), c.Start(dsts[1], src, Streaming)
	assert.Same(t, first, c.oldest())
	second.Finish()
	assert.True(t, bytes.Equal(src, dsts[1]))
	first.Finish()
	assert.True(t, bytes.Equal(src, dsts[0]))
}

func TestALoneSmallCopyWakesNoHelper(t *testing.T) {
	c := &Copier{Go: func(func()) { t.Error("a helper was started") }}
	src, dst := noise(minWaking-1), make([]byte, minWaking-1)
	assert.Nil(t, c.Start(dst, src, Cached))
	assert.True(t, bytes.Equal(src, dst))
}
