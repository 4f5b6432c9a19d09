package main

import "github.com/hoist-gpu/hoist/queue"

var (
	weights []float32
	paths   []string
	process func(*queue.Job, string) (int, error)
	job     func(*queue.Job) error
)
