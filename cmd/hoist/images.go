package main

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/hoist-gpu/hoist/images"
)

// imageLimit is that of images.Parse and images.Pack.
const imageLimit = 1 << 30

// imageCopies is about how many times an image's size it takes to parse or pack it.
const imageCopies = 4

// readImages returns a file's content and its description.
func readImages(path string) ([]byte, *images.File, error) {
	data, err := readImageData(path)
	if err != nil {
		return nil, nil, err
	}
	file, err := images.Parse(data)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, file, nil
}

// readImageData reads past the first chunk only if the whole may be an image that there is room to parse.
func readImageData(path string) ([]byte, error) {
	f, size, err := openInput(path, imageLimit)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, chunkSize))
	if err != nil || len(start) < chunkSize {
		return start, err
	}
	if err := checkStart(start); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	copies := int64(imageCopies)
	for _, magic := range []string{"\x7fELF", "!<arch>", "MZ"} {
		if bytes.HasPrefix(start, []byte(magic)) {
			copies = 0 // A library may be large, but it is mostly host code, which is not copied.
		}
	}
	if err := needMemory(path, size+copies*size); err != nil {
		return nil, err
	}
	data, err := readAll(io.MultiReader(bytes.NewReader(start), f), path, size, imageLimit)
	if err != nil {
		return nil, err
	}
	// A pipe's size is known only now.
	return data, needMemory(path, copies*int64(len(data)))
}

// checkStart refuses a start that no more input could make into an image. Any
// other complaint of the parser's may be only that the rest is missing.
func checkStart(start []byte) error {
	_, err := images.Parse(start)
	says := func(text string) bool {
		return err != nil && strings.HasPrefix(err.Error(), images.ErrInvalid.Error()+": "+text)
	}
	// PTX may start with any amount of space and comments.
	mayBePTX := bytes.Contains(start, []byte("/")) || len(bytes.TrimSpace(start)) == 0
	if says("data of no known format") || says("text that does not start") && !mayBePTX {
		return err
	}
	return nil
}

// readToPack returns the images of several files, and stops as soon as they
// could not be packed. It calls leftOut with what else a container holds.
func readToPack(paths []string, leftOut func(path, what string)) ([]*images.Image, error) {
	var all []*images.Image
	var total int64
	for _, path := range paths {
		_, file, err := readImages(path)
		if err != nil {
			return nil, err
		}
		for _, skipped := range file.Skipped {
			leftOut(path, skipped)
		}
		for _, image := range file.Images {
			total += int64(len(image.Data))
		}
		packed := "with " + path + ", the packed file"
		if total > imageLimit {
			return nil, overLimit(packed, imageLimit)
		}
		if err := needMemory(packed, imageCopies*total); err != nil {
			return nil, err
		}
		all = append(all, file.Images...)
	}
	return all, nil
}
