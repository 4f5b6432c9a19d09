package main

import (
	"example.com/user/queue"
	"example.com/user/v"
	k "github.com/hoist-gpu/hoist/kernels"
)

//go:generate go tool hoist gen

type (
	dev   int32
	Pairs []queue.Pair[int32]
)

//hoist:global
var (
	cells   [2]v.Cell
	handles dev
)

//hoist:kernel
func Close(_ k.Group, s, grid, p, nil int32, _ uint8, queue Pairs) {
	queue[0].A = s + grid + p + nil
}

//hoist:kernel
func kernels(g k.Group, memory []queue.Pair[int32], int32 dev) {
	handles = int32
	cells[1].N = memory[0].A
}
