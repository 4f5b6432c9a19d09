package main

import (
	"github.com/nats-io/nats.go"

	"github.com/hoist-gpu/hoist/cluster"
	"github.com/hoist-gpu/hoist/queue"
)

var (
	conn    *nats.Conn
	service *cluster.Service[string, []float32]
	url     string
	paths   []string
	process func(*queue.Job, string) ([]float32, error)
)
