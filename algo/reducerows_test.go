package algo_test

import (
	"fmt"
	"testing"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/algo/internal/reduce"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func checkRowReductions[T kernels.Number](r *rig.Rig, p pattern, rows, cols, stride int) {
	r.Helper()
	data := generate[T](p, rows*stride)
	var want reductions[T]
	for row := range rows {
		want.add(data[row*stride:][:cols], 0)
	}
	src := algo.Matrix[T]{Data: rig.Upload(r, data).Buffer, Rows: rows, Cols: cols, Stride: stride}
	want.check(r, func(kind fold.Kind, dst memory.Buffer[T]) error {
		return []func(*queue.Stream, memory.Buffer[T], algo.Matrix[T]) error{algo.SumRows[T], algo.MinRows[T], algo.MaxRows[T]}[kind](r.Stream, dst, src)
	}, func(greatest bool, dst memory.Buffer[int32]) error {
		if greatest {
			return algo.ArgMaxRows(r.Stream, dst, src)
		}
		return algo.ArgMinRows(r.Stream, dst, src)
	})
}

func TestReductionsOfRowsOfEveryShape(t *testing.T) {
	shapes := [][3]int{
		{0, 0, 0}, {0, 5, 5}, {1, 1, 1}, {257, 1, 1}, {300, 2, 3}, {20, 31, 31}, {129, 32, 33}, {9, 70, 70},
		{5, 128, 131}, {17, 300, 300}, {9, 513, 514}, {2, reduce.Tile/2 + 1, reduce.Tile}, {2, reduce.Uncut + 2, reduce.Uncut + 5},
	}
	if quick() {
		shapes = append(shapes, [3]int{200_003, 3, 3}, [3]int{3001, 1000, 1001}, [3]int{3, 2*fold.Block + 1, 2*fold.Block + 7})
	}
	for _, s := range shapes {
		t.Run(fmt.Sprint(s), func(t *testing.T) {
			r := rig.Start(t)
			checkRowReductions[int16](r, random, s[0], s[1], s[2])
			if quick() || s[0]*s[1] < reduce.Tile {
				checkRowReductions[float32](r, extreme, s[0], s[1], s[2])
				checkRowReductions[float32](r, few, s[0], s[1], s[2])
			}
		})
	}
}

func TestEmptyRowsHaveOnlyASum(t *testing.T) {
	r := rig.Start(t)
	dst, src := rig.Upload(r, filled(3, int32(7))), algo.NewMatrix(rig.Upload(r, []int32{}).Buffer, 3, 0)
	r.OK(algo.SumRows(r.Stream, dst.Buffer, src))
	sameBits(r, make([]int32, 3), dst.Contents(r))
	refused(r, algo.MinRows(r.Stream, dst.Buffer, src), "the rows of src are empty")
	refused(r, algo.ArgMaxRows(r.Stream, dst.Buffer, src), "the rows of src are empty")
}

func TestReductionsOfRowsRefuseByName(t *testing.T) {
	r := rig.Start(t)
	dst, data := rig.Upload(r, make([]int32, 2)).Buffer, rig.Upload(r, make([]int32, 6)).Buffer
	refused(r, algo.SumRows(r.Stream, dst, algo.NewMatrix(data, 3, 2)), "dst has 2 elements, and needs 3: one for each row of src")
	refused(r, algo.ArgMinRows(r.Stream, dst, algo.NewMatrix(data, 1, 2)), "positions has 2 elements, and needs 1")
	refused(r, algo.MaxRows(r.Stream, dst, algo.NewMatrix(data, 3, 2).Transposed()), "src is column-major")
	refused(r, algo.SumRows(r.Stream, dst, algo.NewMatrix(data, 2, 4)), "its data has only 6 elements")
	refused(r, algo.SumRows(r.Stream, dst, algo.NewMatrix(dst, 2, 1)), "src overlaps dst")
	n := uncountable(t)
	_, err := measured(func(s *queue.Stream) error {
		return algo.ArgMinRows(s, algo.Placeholder[int32](1), algo.NewMatrix(algo.Placeholder[uint8](n), 1, n))
	})
	refused(r, err, "a row of src has 2147483648 elements")
}
