package bench

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func memoryCases() []benchCase {
	cases := []benchCase{{name: "alloc/1MiB", what: "allocating a buffer from the pool, and closing it", prepare: allocate}}
	for _, direction := range []string{"upload", "download"} {
		for _, size := range []int{4 << 10, 256 << 10, 16 << 20, 512 << 20} {
			cases = append(cases, benchCase{
				name: direction + "/" + sizeName(size), what: "the " + direction + " of a Go slice, and a wait for it", bytes: int64(size),
				applies: hasMemory(8 * int64(size)),
				prepare: func(r *rig) (operation, error) { return transfer(r, size, direction == "upload") },
			})
		}
	}
	return cases
}

func sizeName(bytes int) string {
	if bytes >= 1<<20 {
		return fmt.Sprint(bytes>>20, "MiB")
	}
	return fmt.Sprint(bytes>>10, "KiB")
}

func allocate(r *rig) (operation, error) {
	before, err := memory.UsageOf(r.dev)
	var made int64
	r.checks = append(r.checks, func() error {
		after, err := memory.UsageOf(r.dev)
		if served := after.Device.Hits + after.Device.Misses - before.Device.Hits - before.Device.Misses; err == nil && served < made {
			err = fmt.Errorf("the pool served %d of %d allocations", served, made)
		}
		return err
	})
	return func(n int) error {
		made += int64(n)
		for range n {
			b, err := memory.Alloc[byte](r.dev, 1<<20)
			if err != nil {
				return err
			}
			if err := b.Close(); err != nil {
				return err
			}
		}
		return nil
	}, err
}

func transfer(r *rig, bytes int, up bool) (operation, error) {
	s, in, out := r.stream(), ramp(bytes), make([]uint32, bytes/4)
	b := zeros[uint32](r, s, len(in))
	upload := func() error { return errors.Join(queue.Upload(s, b, in), s.Sync(r.ctx)) }
	download := func() error { return errors.Join(queue.Download(s, out, b), s.Sync(r.ctx)) }
	r.checks = append(r.checks, func() error {
		if up {
			if err := download(); err != nil {
				return err
			}
		}
		if !slices.Equal(in, out) {
			return errors.New("the data did not arrive whole")
		}
		return nil
	})
	if up {
		return r.each(upload), r.err
	}
	r.fail(upload())
	return r.each(download), r.err
}
