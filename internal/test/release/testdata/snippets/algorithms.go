package main

import (
	"github.com/hoist-gpu/hoist/kernels/philox"
	"github.com/hoist-gpu/hoist/memory"
)

var (
	keys, groupKeys      memory.Buffer[uint32]
	values, groupSums, w memory.Buffer[float32]
	count                memory.Buffer[int32]
	groups               []int32
	batch                int
)
