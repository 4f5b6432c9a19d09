package product

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/internal/test/rig"
)

func TestMain(m *testing.M) { rig.MainWithoutKernels(m) }

func TestBlocksFitThePanelsAndTheGrid(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 14))
	size := func() int { return 1 + rng.IntN(1<<rng.IntN(31)) }
	for range 10_000 {
		rows, cols, depth := size(), size(), size()
		b := blockingFor(rows, cols, depth, mostWords)
		require.True(t, min(b.left, b.right) >= 1 && b.left+b.right < 1<<16 && b.depth > 0 && b.depth%packDepth == 0, "%d %d %d: %v", rows, cols, depth, b)
		require.LessOrEqual(t, (b.left+b.right)*Square*b.depth, mostWords, "%d %d %d", rows, cols, depth)
	}
	require.Equal(t, blocking{32, 32, 4096}, blockingFor(4096, 4096, 4096, mostWords), "a product that fits is one block")
}

func TestAProductInBlocksAlongEveryAxisIsRight(t *testing.T) {
	r := rig.Start(t)
	const m, n, k, words = Square + 2, Square + 1, 4*packDepth + 5, 2 * Square * packDepth
	require.Equal(t, blocking{1, 1, packDepth}, blockingFor(m, n, call.Ceil(k, 4), words))
	rng := rand.New(rand.NewPCG(2, 14))
	both := make([]int8, (m+n)*k)
	for i := range both {
		both[i] = int8(rng.Uint32())
	}
	a, b, want := both[:m*k], both[m*k:], make([]int32, m*n)
	for i := range want {
		for at := range k {
			want[i] += int32(a[i/n*k+at]) * int32(b[at*n+i%n])
		}
	}
	dst := rig.Upload(r, make([]int32, m*n))
	for range 2 {
		c := call.Begin(r.Stream, "MatMul")
		multiplyWithin(c, call.Matrix[int32]{Data: dst.Buffer, Rows: m, Cols: n, Stride: n},
			call.Matrix[int8]{Data: rig.Upload(r, a).Buffer, Rows: m, Cols: k, Stride: k},
			call.Matrix[int8]{Data: rig.Upload(r, b).Buffer, Rows: k, Cols: n, Stride: n}, words)
		r.OK(c.End())
		require.Equal(t, want, dst.Contents(r))
	}
}
