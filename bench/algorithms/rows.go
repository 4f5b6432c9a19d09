package main

import (
	"strconv"
	"strings"
)

// size holds the lengths that a work takes.
type size []int

// work is a use of algo.
type work struct {
	title string
	// tiny is a size for tests.
	tiny size
	// prepare makes the data, and sets the trial's functions.
	prepare func(t *trial, size size)
}

// row is a work at one size.
type row struct {
	work
	size      size
	baselines []baseline
}

const mega = 1 << 20

// name returns one such as "sum uint32: 64M", where M is 2²⁰.
func (r row) name() string {
	var lengths []string
	for _, n := range r.size {
		if n%mega == 0 {
			lengths = append(lengths, strconv.Itoa(n/mega)+"M")
		} else {
			lengths = append(lengths, strconv.Itoa(n))
		}
	}
	return r.title + ": " + strings.Join(lengths, "x")
}

func (p *program) doing(request string, target float64) baseline {
	return baseline{name: p.name, target: target, program: p, request: request}
}

func (b baseline) named(name string) baseline {
	b.name = name
	return b
}

// gpuRows returns the large rows, and then those where launches dominate, which have no targets.
func gpuRows() []row {
	var large, small []row
	add := func(w work, full size, smaller []size, baselines ...baseline) {
		large = append(large, row{w, full, baselines})
		var untargeted []baseline
		for _, b := range baselines {
			b.target = 0
			untargeted = append(untargeted, b)
		}
		for _, size := range smaller {
			small = append(small, row{w, size, untargeted})
		}
	}
	long, short := size{64 * mega}, []size{{10_000}, {mega}}
	cube := size{4096, 4096, 4096}

	add(sumIntegers, long, short, cubPasses.doing("sum", 1.05))
	add(inclusiveScan, long, short, cubPasses.doing("scan", 1.05))
	add(selectHalf, long, short, cubPasses.doing("select-if", 1.2).named("CUB If"), cubPasses.doing("select-flagged", 0).named("CUB Flagged"))
	add(histogramOfBytes, size{256 * mega}, short, cubPasses.doing("histogram", 1.2))
	add(sortKeys, long, short, cubSorts.doing("sort-keys", 1.3))
	add(sortPairs, long, short, cubSorts.doing("sort-pairs", 1.3))
	add(productFloat32, cube, []size{{100, 100, 100}, {1024, 1024, 1024}}, cuBLAS.doing("product-float32", 1.2))
	add(productFloat32, size{4000, 3000, 1000}, nil, cuBLAS.doing("product-float32", 1.2))
	add(matVecFloat16, size{16384, 16384}, []size{{100, 100}, {1024, 1024}}, cuBLAS.doing("matvec-float16", 1.05))
	add(softmax, size{16384, 4096}, []size{{10, 1000}, {256, 4096}}, pyTorch.doing("softmax", 0.65))
	add(topK, size{64, mega, 10}, []size{{1, 10_000, 10}, {64, 16384, 10}}, pyTorch.doing("top", 0.4))
	add(searchByDot, size{1, 100_000, 384, 10}, []size{{1, 26, 384, 10}, {1, 2730, 384, 10}}, pyTorch.doing("search", 0.4))

	add(searchByDot, size{8, 100_000, 384, 10}, nil, pyTorch.doing("search", 0))
	add(searchByDot, size{64, 100_000, 384, 10}, nil, pyTorch.doing("search", 0))
	add(layerNorm, size{16384, 4096}, nil, pyTorch.doing("layer-norm", 0))
	add(transpose, size{8192, 8192}, nil, pyTorch.doing("transpose", 0))
	add(sumByKey, long, nil, cubPasses.doing("sum-by-key", 0))
	add(productFloat64, cube, nil, cuBLAS.doing("product-float64", 0))
	add(productFloat16, cube, nil, cuBLAS.doing("product-float16", 0))
	add(productInt8, cube, nil, cuBLAS.doing("product-int8", 0))
	return append(large, small...)
}

// These name the baselines in Go.
const (
	goLoop     = "Go loop"
	goMap      = "Go map"
	slicesSort = "slices.Sort"
	gonumBLAS  = "gonum"
	mathRand   = "math/rand/v2"
)

// cpuRows returns rows whose targets are for one worker.
func cpuRows() []row {
	loop := []baseline{{name: goLoop, target: 1.2}}
	loopAndGonum := []baseline{loop[0], {name: gonumBLAS}}
	long := size{10_000_000}
	wide := size{2500, 4000}
	cube := size{512, 512, 512}
	return []row{
		{sumIntegers, long, loop},
		{sumFloats, long, loop},
		{minimum, long, loop},
		{positionOfMaximum, long, loop},
		{sumRows, wide, loop},
		{sumSegments, long, loop},
		{sumByKey, long, loop},
		{inclusiveScan, long, loop},
		{sortKeys, long, []baseline{{name: slicesSort, target: 1.0 / 3}}},
		{sortPairs, size{2_000_000}, []baseline{{name: slicesSort, target: 1.2}}},
		{argSort, size{2_000_000}, []baseline{{name: slicesSort, target: 1.2}}},
		{lowerBound, size{1_000_000, 1_000_000}, loop},
		{groupBy, size{4_000_000, 1000}, []baseline{{name: goMap}}},
		{groupBy, size{4_000_000, 1_000_000}, []baseline{{name: goMap}}},
		{selectHalf, long, loop},
		{partition, long, loop},
		{unique, long, loop},
		{histogramOfBytes, long, loop},
		{histogramOfFloats, long, loop},
		{gather, long, loop},
		{scatter, long, loop},
		{topK, size{10, 1_000_000, 10}, loop},
		{softmax, wide, loop},
		{layerNorm, wide, loop},
		{transpose, wide, loop},
		{convertToHalves, long, loop},
		{convertBytes, long, loop},
		{productFloat32, cube, loopAndGonum},
		{productFloat64, cube, loopAndGonum},
		{productFloat16, cube, loop},
		{productInt8, cube, loop},
		{matVecFloat32, wide, loopAndGonum},
		{matVecFloat16, wide, loop},
		{distancesByL2, size{16, 10_000, 384}, loop},
		{searchByDot, size{1, 100_000, 384, 10}, loop},
		{searchByCosine, size{1, 100_000, 384, 10}, loop},
		{searchByL2, size{1, 100_000, 384, 10}, loop},
		{uniformNumbers, long, []baseline{loop[0], {name: mathRand}}},
		{normalNumbers, long, []baseline{loop[0], {name: mathRand}}},
	}
}
