package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// expert is a workload for a kernel that has checks, and no other form in Go.
type expert struct {
	workload
	// library is the work of libraries.cu that it is compared with. If it is empty, baseline.cu has the kernel.
	library string
}

// bn254 is the field of the elliptic curve of that name.
var bn254 = Field{Element{0x3c208c16d87cfd47, 0x97816a916871ca8d, 0xb85045b68181585d, 0x30644e72e131a029}, 0x87d20782e4866389}

func randomElement(r *rand.Rand) Element {
	return Element{r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64N(bn254.Modulus[3])}
}

// resident returns a grid that fills the device once, for a kernel that strides over n.
func resident(t *trial, n, group int) kernels.Grid {
	const itemsOfAUnit = 2048
	return kernels.Groups(min(t.s.Device().Info().ComputeUnits*itemsOfAUnit, n+group-1) / group).Group(group)
}

var experts = []expert{
	{workload{"sum", 70_001, 1 << 26, func(t *trial, n int) func() {
		total, x := output[float32](t, 1), input(t, n, between(0, 1))
		return func() {
			t.note(queue.Fill(t.s, total, 0))
			t.launch("sum", resident(t, n, 512), n, total, x)
		}
	}}, "sum"},
	{workload{"sums in 1,024 bins", 70_001, 1 << 26, func(t *trial, n int) func() {
		sums, keys := output[float32](t, bins), input(t, n, func(r *rand.Rand) uint32 { return r.Uint32N(bins) })
		values := input(t, n, between(0, 1))
		return func() { t.launch("binSums", resident(t, n, row), n, sums, keys, values) }
	}}, ""},
	{workload{"Montgomery product", 300, 1 << 20, func(t *trial, n int) func() {
		const times = 64
		x, y := input(t, n, randomElement), input(t, n, randomElement)
		words, err := memory.Cast[uint32](x)
		t.note(err)
		result(t, words)
		return func() { t.launch("montgomery", kernels.Over(n).Group(row), n, x, y, bn254, times) }
	}}, ""},
	productStep("product: by element", "productByElement", side),
	productStep("product: by tiles", "matmulChecked", side),
	productStep("product: in registers", "productInRegisters", square),
	productStep("product: by quads", "productByQuads", square),
	productStep("product", "product", square),
}

// productStep takes a kernel each of whose groups computes a square of that size.
func productStep(name, kernel string, size int) expert {
	return expert{workload{name, square, 4096, func(t *trial, n int) func() {
		c, a, b := output[float32](t, n*n), input(t, n*n, between(0, 1)), input(t, n*n, between(0, 1))
		return func() { t.launch(kernel, kernels.Groups(n/size, n/size), n, c, a, b, n) }
	}}, "product"}
}

func compareExperts(ctx context.Context, s, cpu *queue.Stream, baseline, compiled form, libraries string) error {
	fmt.Printf("\n%-22s %12s %10s\n", "kernel", "baseline, µs", "checked")
	for _, e := range experts {
		forms := []form{compiled}
		if e.library == "" {
			forms = append(forms, baseline)
		} else if libraries == "" {
			continue
		}
		for _, f := range forms {
			if err := e.verify(ctx, s, f, cpu, compiled); err != nil {
				return err
			}
		}
		times, err := e.measure(ctx, s, forms)
		if err != nil {
			return err
		}
		best := times[len(times)-1]
		if e.library != "" {
			if best, err = e.timeLibrary(ctx, libraries); err != nil {
				return err
			}
		}
		fmt.Printf("%-22s %12.1f %10.2f\n", e.name, best*1e6, times[0]/best)
	}
	return nil
}

// timeLibrary runs the program of libraries.cu, and returns its seconds for a run.
func (e expert) timeLibrary(ctx context.Context, program string) (float64, error) {
	cmd := exec.CommandContext(ctx, program, e.library, strconv.Itoa(e.large))
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("%s: %w", program, err)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
}
