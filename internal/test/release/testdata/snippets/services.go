package main

import "github.com/hoist-gpu/hoist/queue"

var (
	table   *queue.Resident[float32]
	weights []float32
)
