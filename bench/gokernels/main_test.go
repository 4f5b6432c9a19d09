package main

import (
	"math"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels/kerneltest"
	"github.com/hoist-gpu/hoist/queue"
)

func open(t *testing.T, devices string) (*queue.Stream, *Kernels) {
	eng, err := engine.Open(engine.Options{Devices: devices})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, eng.Close()) })
	prog, err := LoadKernels(eng)
	require.NoError(t, err)
	s, err := eng.NewStream()
	require.NoError(t, err)
	return s, prog
}

func TestTheKernelsAgreeWithTheCPU(t *testing.T) {
	s, prog := open(t, "")
	require.NoError(t, prog.Build(t.Context(), s.Device()))
	if s.Device().Info().Backend == "host" || strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-") {
		t.Skip("they build, and comparing needs a GPU back end that executes")
	}
	cpu, reference := open(t, "host")
	for _, w := range workloads {
		for _, suffix := range []string{"Checked", "Unchecked"} {
			require.NoError(t, w.verify(t.Context(), s, form{Program: prog.Program, suffix: suffix}, cpu, form{Program: reference.Program, suffix: "Checked"}))
		}
	}
	for _, e := range experts {
		require.NoError(t, e.verify(t.Context(), s, form{Program: prog.Program}, cpu, form{Program: reference.Program}))
	}
}

func TestKerneltestFindsNothingInTheKernels(t *testing.T) {
	eng := kerneltest.Open(t)
	prog, err := LoadKernels(eng)
	require.NoError(t, err)
	s, err := eng.NewStream()
	require.NoError(t, err)
	cpu, reference := open(t, "host")
	for _, w := range workloads {
		for _, suffix := range []string{"Checked", "Unchecked"} {
			require.NoError(t, w.verify(t.Context(), s, form{Program: prog.Program, suffix: suffix}, cpu, form{Program: reference.Program, suffix: "Checked"}))
		}
	}
	for _, e := range experts {
		require.NoError(t, e.verify(t.Context(), s, form{Program: prog.Program}, cpu, form{Program: reference.Program}))
	}
}

func TestTheKernelsComputeWhatTheirNamesSay(t *testing.T) {
	cpu, prog := open(t, "host")
	checks := map[string]func(n int, got []float64){
		"reduction": func(n int, got []float64) { require.InEpsilon(t, float64(n)/2, total(got), 0.01) },
		"histogram": func(n int, got []float64) { require.InDelta(t, n, total(got), 0) },
		"prefix sum": func(n int, got []float64) {
			random, sum := newTrial(nil, form{}).random, uint32(0)
			for i := range n {
				sum += random.Uint32()
				require.Equal(t, sum, uint32(got[i]))
			}
		},
		"matrix product": func(n int, got []float64) { require.InEpsilon(t, math.Pow(float64(n), 3)/4, total(got), 0.05) },
		"Black-Scholes":  func(_ int, got []float64) { require.Greater(t, slices.Min(got), -1e-4) },
	}
	for _, w := range workloads {
		got, err := w.outcome(t.Context(), cpu, form{Program: prog.Program, suffix: "Checked"})
		require.NoError(t, err)
		require.Positive(t, slices.Max(got), w.name)
		if check := checks[w.name]; check != nil {
			check(w.small, got)
		}
	}
}

func TestEachStepGivesTheProduct(t *testing.T) {
	cpu, prog := open(t, "host")
	for _, e := range experts {
		if e.library != "product" {
			continue
		}
		n, random := e.small, newTrial(nil, form{}).random
		factors := make([]float64, 2*n*n)
		for i := range factors {
			factors[i] = float64(random.Float32())
		}
		a, b, want := factors[:n*n], factors[n*n:], make([]float64, n*n)
		for i := range want {
			for k := range n {
				want[i] += a[i/n*n+k] * b[k*n+i%n]
			}
		}
		got, err := e.outcome(t.Context(), cpu, form{Program: prog.Program})
		require.NoError(t, err)
		require.InEpsilonSlice(t, want, got, 1e-5, e.name)
	}
}

func TestMultiplyIsMontgomerys(t *testing.T) {
	number := func(e Element) *big.Int {
		sum := new(big.Int)
		for _, word := range slices.Backward(e[:]) {
			sum.Lsh(sum, 64).Add(sum, new(big.Int).SetUint64(word))
		}
		return sum
	}
	random, modulus := newTrial(nil, form{}).random, number(bn254.Modulus)
	for range 1000 {
		x, y := randomElement(random), randomElement(random)
		got, want := number(bn254.multiply(x, y)), new(big.Int).Mul(number(x), number(y))
		require.Negative(t, got.Cmp(modulus))
		require.Equal(t, want.Mod(want, modulus), got.Lsh(got, 256).Mod(got, modulus))
	}
}

func total(numbers []float64) (sum float64) {
	for _, v := range numbers {
		sum += v
	}
	return sum
}
