package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels"
	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels/lib"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// side is a module, loaded for the CPU or for the device under test.
type side struct {
	eng     *engine.Engine
	program Program
}

// outcome is what a kernel left, unless it has a failure or a fault.
type outcome struct {
	// failure is a check that failed, as it may in Go too.
	failure error
	// trial is that of the launch, and lone is set if Go defines its failure.
	trial int
	lone  bool
	// fault is any other error that leaves the device usable, such as a race that the checking device found.
	fault   error
	results []uint64
	records []lib.Record
	texts   []lib.Text
	// buffers has those of the kernel's Args, even after a failure.
	buffers []*randomkernels.Buffer
}

func (d *side) run(ctx context.Context, k *randomkernels.Kernel, trial int) (*outcome, error) {
	kernel, err := d.program.Kernel(k.Name)
	if err != nil {
		return nil, err
	}
	s, err := d.eng.NewStream()
	if err != nil {
		return nil, err
	}
	defer s.Close()
	o := &outcome{results: make([]uint64, (randomkernels.Groups+len(k.Records))*randomkernels.Row), records: slices.Clone(k.Records), texts: slices.Clone(k.Texts)}
	input, inputErr := upload(s, k.Input)
	results, resultsErr := upload(s, o.results)
	records, recordsErr := upload(s, o.records)
	texts, textsErr := upload(s, o.texts)
	if err := errors.Join(inputErr, resultsErr, recordsErr, textsErr); err != nil {
		return nil, err
	}
	defer input.Close()
	defer results.Close()
	defer records.Close()
	defer texts.Close()
	own := &arguments{stream: s}
	defer own.close()
	values, err := own.convert(k.Args)
	if err != nil {
		return nil, err
	}
	args := append([]any{input, results, records, texts, kernels.Local[uint32](len(k.Records) / randomkernels.Groups), trial}, values...)
	if err = s.Launch(kernel, kernels.Groups(randomkernels.Groups).Group(k.Group[:]...), args...); err == nil {
		err = errors.Join(queue.Download(s, o.results, results), queue.Download(s, o.records, records), queue.Download(s, o.texts, texts), s.Sync(ctx))
	}
	if _, failed := errors.AsType[*devices.PanicError](err); failed {
		o, err = &outcome{failure: err}, nil
	}
	if err == nil {
		o.trial, o.lone = trial, slices.Contains(k.LoneTrials, trial)
		o.buffers, err = own.download(ctx)
	}
	switch {
	case ctx.Err() != nil, errors.Is(err, devices.ErrDeviceLost):
		return nil, errors.Join(err, ctx.Err())
	case err != nil:
		return &outcome{fault: err}, nil
	}
	return o, nil
}

func upload[T any](s *queue.Stream, data []T) (memory.Buffer[T], error) {
	b, err := memory.Alloc[T](s.Device(), len(data))
	if err != nil {
		return b, err
	}
	return b, queue.Upload(s, b, data)
}

// reason returns why a check failed, without where.
func reason(failure error) string {
	if p, ok := errors.AsType[*devices.PanicError](failure); ok {
		return fmt.Sprint(p.Value)
	}
	return ""
}

// difference describes the first, if there is one. Which check fails is not defined if several items can fail.
func difference(got, want *outcome) string {
	if got.fault != nil {
		return got.fault.Error()
	}
	if (got.failure == nil) != (want.failure == nil) {
		return fmt.Sprintf("the device's error is %v, and Go's is %v", got.failure, want.failure)
	}
	// Some other reasons have words of Hoist's own.
	if g, w := reason(got.failure), reason(want.failure); want.lone && strings.Contains(w, "out of range") && g != w {
		return fmt.Sprintf("the device's reason is %q, and Go's is %q", g, w)
	}
	for i, w := range want.buffers {
		undefined := want.failure != nil && (!want.lone || w.LoneTrial != want.trial)
		if how := bufferDifference(got.buffers[i], w, undefined); how != "" {
			return fmt.Sprintf("buffer %d of the kernel's own: %s", i, how)
		}
	}
	for i, w := range want.results {
		if g := got.results[i]; g != w {
			who, row := "group", i/randomkernels.Row
			if row >= randomkernels.Groups {
				who, row = "item", row-randomkernels.Groups
			}
			return fmt.Sprintf("o[%d] of %s %d is %#x, and Go's is %#x", i%randomkernels.Row, who, row, g, w)
		}
	}
	for i, w := range want.records {
		g := got.records[i]
		sameFloat := lib.Bits32(g.F4) == lib.Bits32(w.F4)
		if g.F4, w.F4 = 0, 0; g != w || !sameFloat {
			return fmt.Sprintf("records[%d] is %+v, and Go's is %+v", i, got.records[i], want.records[i])
		}
	}
	for i, w := range want.texts {
		if g := got.texts[i]; g != w {
			return fmt.Sprintf("texts[%d] is %q, and Go's is %q", i, g, w)
		}
	}
	return ""
}
