// Build makes a stand-alone program that compares random kernels on a device
// with Go's own results. Run it inside Hoist's module.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels"
	"github.com/hoist-gpu/hoist/internal/test/usermodule"
)

// options are the flags.
type options struct {
	seed            uint64
	count, together int
	only            []int
	out, keep       string
}

func main() {
	log.SetFlags(0)
	var o options
	flag.Uint64Var(&o.seed, "seed", 1, "the seed")
	flag.Func("only", "take the kernels of these `numbers`, such as 17,203, and not the first n", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			number, err := strconv.ParseUint(text, 10, 31)
			if err != nil {
				return err
			}
			o.only = append(o.only, int(number))
		}
		return nil
	})
	flag.IntVar(&o.count, "n", 100, "the number of kernels")
	flag.IntVar(&o.together, "module", 32, "the number of kernels that a driver builds at once")
	flag.StringVar(&o.out, "o", "randomkernels", "the program to write")
	flag.StringVar(&o.keep, "keep", "", "leave the sources, SPIR-V and PTX in this new folder")
	flag.Parse()
	if err := build(context.Background(), o); err != nil {
		log.Fatal(err)
	}
}

const (
	here = "github.com/hoist-gpu/hoist/internal/compiler/randomkernels"
	// modulePath lets the program import internal packages.
	modulePath = here + "/program"
)

func build(ctx context.Context, o options) (err error) {
	if o.count < 1 || o.together < 1 {
		return errors.New("-n and -module must be positive")
	}
	dir := o.keep
	if dir != "" {
		err = os.Mkdir(dir, 0o777)
	} else if dir, err = os.MkdirTemp("", "randomkernels"); err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
	}
	if err != nil {
		return err
	}
	m, err := usermodule.New(ctx, dir, modulePath)
	if err != nil {
		return err
	}
	tool := filepath.Join(m.Dir, "hoist.exe") // a name that every system runs
	if _, err := m.Run(ctx, "go", "build", "-o", tool, "github.com/hoist-gpu/hoist/cmd/hoist"); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	var imports, modules string
	for _, numbers := range split(o) {
		name := fmt.Sprint("from", numbers[0])
		imports += fmt.Sprintf("%q\n", modulePath+"/"+name)
		modules += fmt.Sprintf("compare.NewModule(%s.LoadKernels, %s),\n", name, strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", "))
		group.Go(func() error {
			if err := writePackage(ctx, m, tool, name, source(name, o.seed, numbers)); err != nil {
				return fmt.Errorf("seed %d, kernels %v: %w", o.seed, numbers, err)
			}
			return nil
		})
	}
	program := fmt.Sprintf("package main\n\nimport (\n%q\n%s)\n\nfunc main() {\ncompare.Main(%d,\n%s)\n}\n", here+"/compare", imports, o.seed, modules)
	out, err := filepath.Abs(o.out)
	if err := errors.Join(group.Wait(), err, m.Write("main.go", program)); err != nil {
		return err
	}
	_, err = m.Run(ctx, "go", "build", "-ldflags=-s -w", "-o", out)
	return err
}

// split keeps kernels with float64 apart, since a mixed package has its SPIR-V twice.
func split(o options) [][]int {
	byFloat64 := map[bool][]int{}
	numbers := slices.Compact(slices.Sorted(slices.Values(o.only)))
	for i := 0; o.only == nil && i < o.count; i++ {
		numbers = append(numbers, i)
	}
	for _, number := range numbers {
		wide := randomkernels.Generate(o.seed, number).Float64
		byFloat64[wide] = append(byFloat64[wide], number)
	}
	return slices.AppendSeq(slices.Collect(slices.Chunk(byFloat64[false], o.together)), slices.Chunk(byFloat64[true], o.together))
}

const preamble = `package %s

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/math32"
	%q
)

var _, _, _, _ = math.Abs, bits.Len, atomic.AddInt32, math32.Abs
`

func source(name string, seed uint64, numbers []int) []byte {
	text := fmt.Appendf(nil, preamble, name, here+"/lib")
	for _, number := range numbers {
		text = append(text, "\n"+randomkernels.Generate(seed, number).Source...)
	}
	return text
}

// writePackage compresses the image, which would otherwise be most of the program.
func writePackage(ctx context.Context, m *usermodule.Module, tool, name string, text []byte) error {
	text, err := format.Source(text)
	if err != nil {
		return err
	}
	if err := m.Write(name+"/kernels.go", string(text)); err != nil {
		return err
	}
	if _, err := m.Run(ctx, tool, "gen", "--emit", name, name); err != nil {
		return err
	}
	image, err := os.ReadFile(filepath.Join(m.Dir, name, "kernels_gen.hoist"))
	if err != nil {
		return err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	return m.Write(name+"/kernels_gen.hoist", string(encoder.EncodeAll(image, nil)))
}
