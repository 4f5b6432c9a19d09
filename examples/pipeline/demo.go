package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"path/filepath"
)

// demo converts images of its own, and checks the results against plain Go.
func demo(ctx context.Context, status io.Writer) (err error) {
	in, err := os.MkdirTemp("", "hoist-pipeline-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(in)) }()
	const n = 32
	out := filepath.Join(in, "edges")
	for i := range n {
		name := fmt.Sprintf("%02d%s", i, []string{".png", ".jpg"}[i%2])
		if err := makeImage(filepath.Join(in, name), 200+7*i, 240-3*i); err != nil {
			return err
		}
	}
	if err := convert(ctx, in, out, status); err != nil {
		return err
	}
	if err := verify(ctx, in, out); err != nil {
		return err
	}
	fmt.Fprintln(status, "verified", n, "images")
	return nil
}

// makeImage writes rings over gradients, in the format of path's extension.
func makeImage(path string, w, h int) error {
	img := image.NewRGBA(image.Rect(0, 0, w, h))
	for y := range h {
		for x := range w {
			img.SetRGBA(x, y, color.RGBA{uint8(x), uint8((x*x + y*y) / w % 32 * 8), uint8(3 * y), 255})
		}
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	if filepath.Ext(path) == ".png" {
		return errors.Join(png.Encode(f, img), f.Close())
	}
	return errors.Join(jpeg.Encode(f, img, nil), f.Close())
}

func verify(ctx context.Context, in, out string) error {
	files, err := plan(ctx, in, out)
	if err != nil {
		return err
	}
	for _, f := range files {
		src, err := readGray(f.in)
		if err != nil {
			return err
		}
		got, err := readGray(f.out)
		if err != nil {
			return err
		}
		if got.Rect != src.Rect || !bytes.Equal(got.Pix, reference(src).Pix) {
			return fmt.Errorf("%s differs from what plain Go computes", f.out)
		}
	}
	return nil
}

// reference shares no code with the kernels.
func reference(src *image.Gray) *image.Gray {
	w, h := src.Rect.Dx(), src.Rect.Dy()
	convolve := func(img *image.Gray, i int, weights [9]int) (sum int) {
		for k, weight := range weights {
			x, y := min(max(i%w+k%3-1, 0), w-1), min(max(i/w+k/3-1, 0), h-1)
			sum += weight * int(img.Pix[y*w+x])
		}
		return sum
	}
	blurred, dst := image.NewGray(src.Rect), image.NewGray(src.Rect)
	for i := range blurred.Pix {
		blurred.Pix[i] = uint8((convolve(src, i, [9]int{1, 2, 1, 2, 4, 2, 1, 2, 1}) + 8) / 16)
	}
	for i := range dst.Pix {
		gx := convolve(blurred, i, [9]int{-1, 0, 1, -2, 0, 2, -1, 0, 1})
		gy := convolve(blurred, i, [9]int{-1, -2, -1, 0, 0, 0, 1, 2, 1})
		dst.Pix[i] = uint8(min(max(gx, -gx)+max(gy, -gy), 255))
	}
	return dst
}
