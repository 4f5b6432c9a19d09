// Package compare is the program that runs random kernels as Go, on the checking
// device and on a GPU, and reports those that differ from Go.
package compare

import (
	"context"
	"errors"
	"flag"
	"fmt"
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
	_ "github.com/hoist-gpu/hoist/kernels/kerneltest" // It adds the checking device.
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

// subject is a device whose results are compared with Go's.
type subject struct {
	eng *engine.Engine

	agreed, failedAlike, differed atomic.Int64
}

// comparison is one run of the program.
type comparison struct {
	seed uint64
	// only is the number of the one kernel to run, or negative for all.
	only     int
	jobs     int
	check    bool
	verbose  bool
	host     *engine.Engine
	subjects []*subject
}

// Main runs the modules on the checking device and on the one that HOIST_DEVICE
// selects, and exits with a failure if any kernel differs from Go.
func Main(seed uint64, modules ...Module) {
	log.SetFlags(0)
	c := &comparison{seed: seed}
	flag.IntVar(&c.only, "kernel", -1, "run only the kernel of this number")
	flag.IntVar(&c.jobs, "j", runtime.GOMAXPROCS(0), "the number of modules to build and run at a time")
	flag.BoolVar(&c.check, "kerneltest", true, "run on the checking device too")
	flag.BoolVar(&c.verbose, "v", false, "name each kernel before it runs, to find one that ends the process")
	flag.Parse()
	if err := c.run(modules); err != nil {
		log.Fatal(err)
	}
}

func (c *comparison) run(modules []Module) error {
	modules = slices.DeleteFunc(modules, func(m Module) bool { return !slices.ContainsFunc(m.numbers, c.wants) })
	if len(modules) == 0 {
		return fmt.Errorf("this program has no kernel %d", c.only)
	}
	defer c.close()
	if err := c.open(); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(max(c.jobs, 1))
	for _, m := range modules {
		group.Go(func() error { return c.runModule(m) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return c.report()
}

func (c *comparison) wants(number int) bool { return c.only < 0 || c.only == number }

const checkingBackend = "kerneltest"

func (c *comparison) open() (err error) {
	if c.host, err = engine.Open(engine.Options{Devices: "host"}); err != nil {
		return err
	}
	selected, err := engine.Open(engine.Options{CacheLimit: engine.Off})
	if err != nil {
		return err
	}
	backend := selected.Devices()[0].Info().Backend
	if backend == "host" {
		_ = selected.Close() // It would only compare Go with itself.
	} else {
		c.subjects = append(c.subjects, &subject{eng: selected})
	}
	if c.check && backend != checkingBackend {
		checking, err := engine.Open(engine.Options{Devices: checkingBackend, CacheLimit: engine.Off})
		if err != nil {
			return err
		}
		c.subjects = append(c.subjects, &subject{eng: checking})
	}
	if len(c.subjects) == 0 {
		return errors.New("there is no device to compare with Go: select one with HOIST_DEVICE")
	}
	return nil
}

func (c *comparison) close() {
	for _, s := range c.subjects {
		_ = s.eng.Close()
	}
	if c.host != nil {
		_ = c.host.Close()
	}
}

func (c *comparison) report() (err error) {
	for _, s := range c.subjects {
		fmt.Printf("seed %d on %s: %d launches gave equal results, %d failed a check on both sides, %d differ\n",
			c.seed, s.eng.Devices()[0], s.agreed.Load(), s.failedAlike.Load(), s.differed.Load())
		if s.differed.Load() > 0 {
			err = fmt.Errorf("to get one alone, build with -seed %d -only NUMBER -keep DIR", c.seed)
		}
	}
	return err
}

func (c *comparison) runModule(m Module) error {
	engines := []*engine.Engine{c.host}
	for _, s := range c.subjects {
		engines = append(engines, s.eng)
	}
	var sides []*side
	for _, eng := range engines {
		program, err := m.load(eng)
		if err != nil {
			return fmt.Errorf("seed %d, kernels %v: %w", c.seed, m.numbers, err)
		}
		defer program.Close()
		sides = append(sides, &side{eng, program})
	}
	for _, number := range m.numbers {
		if !c.wants(number) {
			continue
		}
		if err := c.runKernel(number, sides[0], sides[1:]); err != nil {
			return fmt.Errorf("seed %d, kernel %d: %w", c.seed, number, err)
		}
	}
	return nil
}

// runKernel takes a side for each subject.
func (c *comparison) runKernel(number int, host *side, sides []*side) error {
	if c.verbose {
		log.Printf("kernel %d", number)
	}
	// The limit is generous, since the first launch builds the module.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	k := randomkernels.Generate(c.seed, number)
	for trial := range k.Trials + 1 {
		if err := c.runTrial(ctx, k, trial, host, sides); err != nil {
			return fmt.Errorf("trial %d: %w", trial, err)
		}
	}
	return nil
}

func (c *comparison) runTrial(ctx context.Context, k *randomkernels.Kernel, trial int, host *side, sides []*side) error {
	want, err := host.run(ctx, k, trial)
	if err != nil {
		return err
	}
	if want.fault != nil {
		return want.fault
	}
	if want.failure != nil && !k.MayFail && trial == 0 {
		return fmt.Errorf("the generator left out a guard: %w", want.failure)
	}
	for i, s := range c.subjects {
		got, err := sides[i].run(ctx, k, trial)
		if err != nil {
			return fmt.Errorf("on %s: %w", s.eng.Devices()[0], err)
		}
		switch how := difference(got, want); {
		case how != "":
			s.differed.Add(1)
			log.Printf("seed %d, kernel %s %v, trial %d, differs on %s: %s", c.seed, k.Name, k.Features, trial, s.eng.Devices()[0], how)
		case want.failure != nil:
			s.failedAlike.Add(1)
		default:
			s.agreed.Add(1)
		}
	}
	return nil
}
