// Cublas classifies images with three kinds of code on one stream and the same
// buffers: a Go kernel, NVIDIA's cuBLAS, and package algo. It uses no cgo, and
// needs an NVIDIA GPU and cuBLAS 12 or 13.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/hoist-gpu/hoist/engine"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), libraryNames); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, libraries []string) error {
	blas, err := loadCUBLAS(libraries)
	if err != nil {
		return err
	}
	eng, err := engine.Open(engine.Options{Devices: "cuda"})
	if err != nil {
		return fmt.Errorf("cuBLAS needs an NVIDIA GPU: %w", err)
	}
	defer eng.Close()
	prog, err := LoadKernels(eng)
	if err != nil {
		return err
	}
	s, err := eng.NewStream()
	if err != nil {
		return err
	}
	fmt.Println("device:", s.Device())

	p := newProblem(4096)
	labels, err := p.classify(ctx, s, prog, blas.matMul)
	if err := errors.Join(err, blas.close(s), s.Sync(ctx)); err != nil {
		return err
	}
	if err := p.verify(labels); err != nil {
		return err
	}
	fmt.Println("verified the classes of", len(labels), "images")
	return nil
}
