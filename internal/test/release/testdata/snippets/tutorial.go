package main

import (
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

var (
	scores []int32
	buf    memory.Buffer[int32]
)

func (p *Kernels) Tally(s *queue.Stream, grid kernels.Grid, counts, scores memory.Buffer[int32]) error {
	return nil
}
