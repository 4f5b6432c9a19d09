package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxPixels keeps a small file that claims a huge size from exhausting memory.
const maxPixels = 1 << 27

type file struct {
	in, out string
	size    image.Point
}

// plan lists the images in the folder in, checks their headers, and makes the folder out.
func plan(ctx context.Context, in, out string) ([]file, error) {
	entries, err := os.ReadDir(in)
	if err != nil {
		return nil, err
	}
	var files []file
	names := map[string]string{}
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		lower := strings.ToLower(entry.Name())
		if entry.IsDir() || !slices.Contains([]string{".png", ".jpg", ".jpeg"}, filepath.Ext(lower)) {
			continue
		}
		// An output keeps its input's extension, so that a.png and a.jpg stay apart.
		f := file{in: filepath.Join(in, entry.Name()), out: filepath.Join(out, entry.Name()+".png")}
		if other, taken := names[lower]; taken {
			return nil, fmt.Errorf("%s and %s would have one output on a file system that ignores case", other, f.in)
		}
		names[lower] = f.in
		target, err := filepath.EvalSymlinks(f.in)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.in, err)
		}
		if sameFolder(filepath.Dir(f.in), filepath.Dir(f.out)) || sameFolder(filepath.Dir(target), filepath.Dir(f.out)) {
			return nil, fmt.Errorf("%s is in the output folder, where it could be overwritten", f.in)
		}
		if f.size, err = readSize(f.in); err != nil {
			return nil, fmt.Errorf("%s: %w", f.in, err)
		}
		files = append(files, f)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no PNG or JPEG files", in)
	}
	return files, os.MkdirAll(out, 0o777)
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func readSize(path string) (image.Point, error) {
	// Opening a named pipe would block.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return image.Point{}, errors.New("not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return image.Point{}, err
	}
	defer f.Close()
	c, _, err := image.DecodeConfig(f)
	if n := int64(c.Width) * int64(c.Height); err == nil && (n == 0 || n > maxPixels) {
		err = fmt.Errorf("%d×%d is not between 1 and %d pixels", c.Width, c.Height, maxPixels)
	}
	return image.Pt(c.Width, c.Height), err
}

// readGray returns an image whose rows have no padding.
func readGray(path string) (*image.Gray, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	src, _, err := image.Decode(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	gray := image.NewGray(image.Rectangle{Max: src.Bounds().Size()})
	draw.Draw(gray, gray.Rect, src, src.Bounds().Min, draw.Src)
	return gray, nil
}

// writePNG replaces path in one step, so that nobody sees part of a file.
func writePNG(path string, img image.Image) error {
	temp := filepath.Join(filepath.Dir(path), "."+rand.Text()+".tmp")
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if err = errors.Join(png.Encode(f, img), f.Sync(), f.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("writing %s: %w", path, err), os.Remove(temp))
	}
	return nil
}
