package release

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/usermodule"
)

const sortsAndScans = `package main

import (
	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/memory"
)

func main() {
	var keys memory.Buffer[float32]
	println(algo.Sort(nil, keys), algo.InclusiveScan(nil, keys, keys))
}
`

func TestAProgramEmbedsOnlyTheAlgorithmsThatItCalls(t *testing.T) {
	m, err := usermodule.New(t.Context(), t.TempDir(), "example.com/sorts")
	require.NoError(t, err)
	require.NoError(t, m.Write("main.go", sortsAndScans))
	_, err = m.Run(t.Context(), "go", "build", "-o", "program")
	require.NoError(t, err)
	binary, err := os.ReadFile(filepath.Join(m.Dir, "program"))
	require.NoError(t, err)

	all, err := filepath.Glob(filepath.Join(m.Hoist, "algo/internal/*/*.hoist"))
	require.NoError(t, err)
	var embedded []string
	for _, name := range all {
		image, err := os.ReadFile(name)
		require.NoError(t, err)
		if bytes.Contains(binary, image) {
			embedded = append(embedded, filepath.Base(filepath.Dir(name)))
		}
	}
	assert.Greater(t, len(all), 10)
	assert.Equal(t, []string{"radix", "scan"}, embedded)
}
