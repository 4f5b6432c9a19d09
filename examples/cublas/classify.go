package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

const (
	pixelsPerImage = 28 * 28
	classes        = 100
)

// problem is some images, and a weight for each pixel and class.
type problem struct {
	images  int
	pixels  []uint8
	weights []kernels.Float16
}

// newProblem makes the weights sixteenths, so that every sum is exact in any order.
func newProblem(images int) *problem {
	rng := rand.New(rand.NewPCG(1, 2))
	p := &problem{images, make([]uint8, images*pixelsPerImage), make([]kernels.Float16, pixelsPerImage*classes)}
	for i := range p.pixels {
		p.pixels[i] = uint8(rng.UintN(256))
	}
	for i := range p.weights {
		p.weights[i] = kernels.ToFloat16(float32(rng.IntN(17)-8) / 16)
	}
	return p
}

// matMul enqueues dst = a × b.
type matMul func(s *queue.Stream, dst algo.Matrix[float32], a, b algo.Matrix[kernels.Float16]) error

// classify returns each image's best class. Its three steps share their buffers, and nothing waits between them.
func (p *problem) classify(ctx context.Context, s *queue.Stream, prog *Kernels, multiply matMul) ([]int32, error) {
	pixels, errPixels := queue.Alloc[uint8](s, len(p.pixels))
	inputs, errInputs := queue.Alloc[kernels.Float16](s, len(p.pixels))
	weights, errWeights := queue.Alloc[kernels.Float16](s, len(p.weights))
	scores, errScores := queue.Alloc[float32](s, p.images*classes)
	best, errBest := queue.Alloc[int32](s, p.images)
	defer pixels.Close()
	defer inputs.Close()
	defer weights.Close()
	defer scores.Close()
	defer best.Close()
	if err := errors.Join(errPixels, errInputs, errWeights, errScores, errBest); err != nil {
		return nil, err
	}
	scoresByImage, labels := algo.NewMatrix(scores, p.images, classes), make([]int32, p.images)
	return labels, errors.Join(
		queue.Upload(s, pixels, p.pixels),
		queue.Upload(s, weights, p.weights),
		prog.Normalize(s, kernels.Over(inputs.Len()), inputs, pixels),
		multiply(s, scoresByImage, algo.NewMatrix(inputs, p.images, pixelsPerImage), algo.NewMatrix(weights, pixelsPerImage, classes)),
		algo.ArgMaxRows(s, best, scoresByImage),
		queue.Download(s, labels, best),
		s.Sync(ctx),
	)
}

// verify works the labels out again in plain Go.
func (p *problem) verify(labels []int32) error {
	weights := make([]float32, len(p.weights))
	for i, w := range p.weights {
		weights[i] = w.Float32()
	}
	for image, got := range labels {
		scores := make([]float32, classes)
		for i, pixel := range p.pixels[image*pixelsPerImage:][:pixelsPerImage] {
			for class, weight := range weights[i*classes:][:classes] {
				scores[class] += brightness(pixel) * weight
			}
		}
		if want := slices.Index(scores, slices.Max(scores)); int(got) != want {
			return fmt.Errorf("image %d is of class %d, want %d", image, got, want)
		}
	}
	return nil
}
