package diskcache

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sample = [][]byte{[]byte("first"), []byte("the second")}

func (c Cache) path(key Key) string { return filepath.Join(c.Dir, name(key)) }

func age(t *testing.T, path string, by time.Duration) {
	t.Helper()
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-by)))
}

func TestAnEntryComesBackUnderItsKeyAlone(t *testing.T) {
	c := Cache{filepath.Join(t.TempDir(), "not", "yet"), 1 << 20}
	assert.Nil(t, c.Get(Key{1}))
	require.NoError(t, c.Put(Key{1}, sample))
	assert.Equal(t, sample, c.Get(Key{1}))
	require.NoError(t, c.Put(Key{1}, sample[1:]))
	assert.Equal(t, sample[1:], c.Get(Key{1}))
	require.NoError(t, os.Rename(c.path(Key{1}), c.path(Key{2})))
	assert.Nil(t, c.Get(Key{2}))
	require.NoError(t, c.Put(Key{3}, [][]byte{{1}, {}}))
	assert.Nil(t, c.Get(Key{3}), "a driver is never given an empty binary")
}

func TestAnyDamageIsAMiss(t *testing.T) {
	c := Cache{t.TempDir(), 1 << 20}
	require.NoError(t, c.Put(Key{}, sample))
	data, err := os.ReadFile(c.path(Key{}))
	require.NoError(t, err)
	require.Equal(t, sample, decode(Key{}, data))
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 1
		assert.Nil(t, decode(Key{}, flipped), "byte %d flipped", i)
		assert.Nil(t, decode(Key{}, data[:i]), "cut at %d", i)
	}
	assert.Nil(t, decode(Key{}, append(data, 0)))

	require.NoError(t, os.Mkdir(c.path(Key{1}), 0o700))
	assert.Nil(t, c.Get(Key{1}))
	assert.Error(t, c.Put(Key{1}, sample))
	left, err := filepath.Glob(filepath.Join(c.Dir, "*.tmp"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTheLeastRecentlyUsedGoFirst(t *testing.T) {
	c, binary := Cache{t.TempDir(), 3500}, [][]byte{make([]byte, 1000)}
	for i := range byte(3) {
		require.NoError(t, c.Put(Key{i}, binary))
		age(t, c.path(Key{i}), time.Duration(10-i)*time.Minute)
	}
	assert.NotNil(t, c.Get(Key{0}))
	require.NoError(t, c.Put(Key{3}, binary))
	require.NoError(t, c.Put(Key{4}, [][]byte{make([]byte, 3500)}))
	for i, kept := range []bool{true, false, true, true, false} {
		assert.Equal(t, kept, c.Get(Key{byte(i)}) != nil, "entry %d", i)
	}
}

// That happens when a clock is set back, or differs between machines that share the folder.
func TestANewEntryOutlivesThoseFromTheFuture(t *testing.T) {
	c, binary := Cache{t.TempDir(), 1500}, [][]byte{make([]byte, 1000)}
	require.NoError(t, c.Put(Key{0}, binary))
	age(t, c.path(Key{0}), -time.Hour)
	require.NoError(t, c.Put(Key{1}, binary))
	assert.Nil(t, c.Get(Key{0}))
	assert.NotNil(t, c.Get(Key{1}))
}

func TestOnlyTheCachesOwnFilesAreRemoved(t *testing.T) {
	c := Cache{t.TempDir(), 200}
	files := map[string]bool{"notes.txt": true, "old.native": true, name(Key{1}) + ".1.tmp": false, name(Key{1}) + ".2.tmp": true}
	for file := range files {
		require.NoError(t, os.WriteFile(filepath.Join(c.Dir, file), make([]byte, 1000), 0o600))
		if filepath.Ext(file) != ".tmp" || !files[file] {
			age(t, filepath.Join(c.Dir, file), 2*abandoned)
		}
	}
	require.NoError(t, c.Put(Key{}, sample))
	for file, kept := range files {
		_, err := os.Stat(filepath.Join(c.Dir, file))
		assert.Equal(t, kept, err == nil, file)
	}
	assert.Equal(t, sample, c.Get(Key{}))
}

func TestAReaderNeverSeesHalfAnEntry(t *testing.T) {
	c := Cache{t.TempDir(), 1 << 20}
	require.NoError(t, c.Put(Key{}, [][]byte{make([]byte, 50_000)}))
	var wg sync.WaitGroup
	for i := range byte(4) {
		wg.Go(func() {
			for range 25 {
				assert.NoError(t, c.Put(Key{}, [][]byte{bytes.Repeat([]byte{i}, 50_000)}))
				if got := c.Get(Key{}); assert.Len(t, got, 1) {
					assert.Equal(t, 50_000, bytes.Count(got[0], got[0][:1]))
				}
			}
		})
	}
	wg.Wait()
}
