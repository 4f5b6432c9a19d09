// Package compare is the program that runs random kernels on a device and on
// the CPU, and reports those that differ.
package compare

import (
	"context"
	"flag"
	"fmt"
	"go/format"
	"log"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels"
	"github.com/hoist-gpu/hoist/kernels"
)

// Program is the type of any module's bindings.
type Program interface {
	Kernel(name string) (*kernels.Kernel, error)
	Close() error
}

// Module is a package of kernels, which a driver builds at once.
type Module struct {
	numbers []int
	load    func(*engine.Engine) (Program, error)
}

// NewModule takes the loader of bindings whose image may be compressed with zstd.
func NewModule[P Program](load func(*engine.Engine, ...func(*kernels.Source)) (P, error), numbers ...int) Module {
	return Module{numbers, func(eng *engine.Engine) (Program, error) {
		return load(eng, func(src *kernels.Source) {
			// It is not compressed if hoist gen was run again on an edited kernel.
			if image, err := zstd.DecodeTo(nil, src.Images[0]); err == nil {
				src.Images[0] = image
			}
		})
	}}
}

// comparison is one run of the program.
type comparison struct {
	seed         uint64
	only         int
	host, device *engine.Engine

	agreed, failedAlike, differed atomic.Int64
}

// Main runs the modules on the device that HOIST_DEVICE selects, and exits with a failure if any kernel differs.
func Main(seed uint64, modules ...Module) {
	log.SetFlags(0)
	c := &comparison{seed: seed}
	flag.IntVar(&c.only, "kernel", -1, "run only the kernel of this number")
	jobs := flag.Int("j", runtime.GOMAXPROCS(0), "the number of modules to build and run at a time")
	flag.Parse()
	if err := c.run(modules, *jobs); err != nil {
		log.Fatal(err)
	}
}

func (c *comparison) run(modules []Module, jobs int) (err error) {
	if c.host, err = engine.Open(engine.Options{Devices: "host"}); err != nil {
		return err
	}
	defer c.host.Close()
	if c.device, err = engine.Open(engine.Options{CacheLimit: engine.Off}); err != nil {
		return err
	}
	defer c.device.Close()
	start := time.Now()
	var group errgroup.Group
	group.SetLimit(max(jobs, 1))
	for _, m := range slices.DeleteFunc(modules, func(m Module) bool { return c.only >= 0 && !slices.Contains(m.numbers, c.only) }) {
		group.Go(func() error { return c.runModule(m) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Printf("seed %d on %s: %d kernels gave equal results, %d failed a check on both sides, %d differ (%v)\n",
		c.seed, c.device.Devices()[0], c.agreed.Load(), c.failedAlike.Load(), c.differed.Load(), time.Since(start).Round(time.Second))
	switch {
	case c.differed.Load() > 0:
		return fmt.Errorf("to get one alone, build with -seed %d -only NUMBER -keep DIR", c.seed)
	case c.agreed.Load()+c.failedAlike.Load() == 0:
		return fmt.Errorf("this program has no kernel %d", c.only)
	}
	return nil
}

func (c *comparison) runModule(m Module) error {
	sides := []*side{{eng: c.host}, {eng: c.device}}
	for _, s := range sides {
		var err error
		if s.program, err = m.load(s.eng); err != nil {
			return fmt.Errorf("seed %d, kernels %v: %w", c.seed, m.numbers, err)
		}
		defer s.program.Close()
	}
	for _, number := range m.numbers {
		if c.only < 0 || c.only == number {
			if err := c.runKernel(number, sides[0], sides[1]); err != nil {
				return fmt.Errorf("seed %d, kernel %d: %w", c.seed, number, err)
			}
		}
	}
	return nil
}

// sourcesShown bounds the output when much is broken.
const sourcesShown = 3

func (c *comparison) runKernel(number int, host, device *side) error {
	k := randomkernels.Generate(c.seed, number)
	want, err := host.run(context.Background(), k)
	if err != nil {
		return err
	}
	if want.failure != nil && !k.MayFail {
		return fmt.Errorf("the generator left out a guard: %w", want.failure)
	}
	// Generous, since the first launch builds the module.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	got, err := device.run(ctx, k)
	if err != nil {
		return err
	}
	switch how := difference(got, want); {
	case how != "":
		var source []byte
		if c.differed.Add(1) <= sourcesShown {
			source, err = format.Source([]byte(k.Source))
		}
		log.Printf("seed %d, kernel %d differs: %s\n%s", c.seed, number, how, source)
	case want.failure != nil:
		c.failedAlike.Add(1)
	default:
		c.agreed.Add(1)
	}
	return err
}
