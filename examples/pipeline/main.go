// Pipeline blurs and edge-detects a folder of PNG and JPEG files, on every device.
//
//	pipeline         makes its own input, and verifies its output
//	pipeline IN OUT  writes IN/a.jpg as OUT/a.jpg.png, and so on
package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/sync/errgroup"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt kills
	switch err := run(ctx, os.Args[1:], os.Stderr); {
	case errors.Is(err, context.Canceled):
		log.Fatal("interrupted")
	case err != nil:
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string, status io.Writer) error {
	switch len(args) {
	case 0:
		return demo(ctx, status)
	case 2:
		return convert(ctx, args[0], args[1], status)
	}
	return errors.New("usage: pipeline [INPUT-FOLDER OUTPUT-FOLDER]")
}

// convert filters each image in the folder in, and stops at the first failure.
func convert(ctx context.Context, in, out string, status io.Writer) error {
	files, err := plan(ctx, in, out)
	if err != nil {
		return err
	}
	eng, err := engine.Open(engine.Options{})
	if err != nil {
		return err
	}
	defer eng.Close()
	prog, err := LoadKernels(eng)
	if err != nil {
		return err
	}
	q, err := eng.NewJobQueue(queue.JobQueueOptions{})
	if err != nil {
		return err
	}
	fmt.Fprintln(status, "devices:", eng.Devices())
	bar := progressbar.NewOptions(len(files), progressbar.OptionSetWriter(status), progressbar.OptionShowCount())
	defer fmt.Fprintln(status)

	// Encoding is slow, so it runs beside the loop. When it lags, the loop waits, and so does Map.
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(runtime.GOMAXPROCS(0))
	opts := queue.MapOptions[file]{
		Job:       queue.JobOptions{Name: "filter", Repeatable: true},
		Memory:    func(src file) int64 { return 2 * int64(src.size.X) * int64(src.size.Y) },
		Window:    2 * runtime.GOMAXPROCS(0), // bounds the images in host memory
		Unordered: true,
		Progress:  func(done int) { _ = bar.Set(done) },
	}
	for r, err := range queue.Map(ctx, q, slices.Values(files), opts, filters{prog}.apply) {
		// The group keeps the first error, whether a job's or a writer's.
		writers.Go(func() error {
			if err != nil {
				return err
			}
			return writePNG(r.path, r.image)
		})
	}
	return writers.Wait()
}

type filters struct{ *Kernels }

type result struct {
	path  string
	image *image.Gray
}

// apply is the job for one file. It does not wait for the device: Map yields
// the result once the download has filled it.
func (f filters) apply(j *queue.Job, src file) (result, error) {
	img, err := readGray(src.in)
	if err != nil {
		return result{}, err
	}
	if err := f.enqueue(j, img); err != nil {
		return result{}, fmt.Errorf("%s: %w", src.in, err)
	}
	return result{src.out, img}, nil
}

// enqueue filters img in place.
func (f filters) enqueue(j *queue.Job, img *image.Gray) error {
	a, err := queue.Scratch[uint8](j, len(img.Pix))
	if err != nil {
		return err
	}
	b, err := queue.Scratch[uint8](j, len(img.Pix))
	if err != nil {
		return err
	}
	s, w, h := j.Stream(), img.Rect.Dx(), img.Rect.Dy()
	if err := queue.Upload(s, a, img.Pix); err != nil {
		return err
	}
	if err := f.Blur(s, kernels.Over(w, h), b, a, w, h); err != nil {
		return err
	}
	if err := f.Edges(s, kernels.Over(w, h), a, b, w, h); err != nil {
		return err
	}
	return queue.Download(s, img.Pix, a)
}
