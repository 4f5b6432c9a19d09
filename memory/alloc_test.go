package memory_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/memory"
)

func BenchmarkAllocAndClose(b *testing.B) {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	require.NoError(b, err)
	defer eng.Close()
	dev := eng.Devices()[0]
	b.ReportAllocs()
	for b.Loop() {
		buffer, err := memory.Alloc[float32](dev, 1024)
		if err != nil {
			b.Fatal(err)
		}
		_ = buffer.Close()
	}
}
