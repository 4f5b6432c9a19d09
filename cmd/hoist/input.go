package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// chunkSize is how much is read at a time from input of unknown size.
const chunkSize = 1 << 20

func overLimit(what string, limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %s", what, byteSize(limit))
}

// readFile reads a file, pipe or device that holds at most limit bytes.
func readFile(path string, limit int64) ([]byte, error) {
	f, size, err := openInput(path, limit)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readAll(f, path, size, limit)
}

// openInput also returns the size of a regular file, and zero for anything else.
func openInput(path string, limit int64) (*os.File, int64, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err == nil {
		err = checkSize(path, info, limit)
	}
	if err != nil {
		return nil, 0, errors.Join(err, f.Close())
	}
	if !info.Mode().IsRegular() {
		return f, 0, nil
	}
	return f, info.Size(), nil
}

// readAll reads the expected bytes in one piece, and any more in chunks. A buffer
// that doubled would take four times the limit to find that it is passed.
func readAll(r io.Reader, path string, expected, limit int64) ([]byte, error) {
	next := expected + 1
	var chunks [][]byte
	var total int64
	for {
		// Joining the chunks will take as much again as they hold.
		if err := needMemory(path, total+next); err != nil {
			return nil, err
		}
		chunk := make([]byte, next)
		n, err := io.ReadFull(r, chunk)
		ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		chunks = append(chunks, chunk[:n])
		total += int64(n)
		switch {
		case err != nil && !ended:
			return nil, err
		case total > limit:
			return nil, overLimit(path, limit)
		case ended && len(chunks) == 1:
			return chunks[0], nil
		case ended:
			return bytes.Join(chunks, nil), nil
		}
		next = chunkSize
	}
}

// checkSize refuses a file that is known to pass a limit before any of it is read.
func checkSize(path string, info fs.FileInfo, limit int64) error {
	if info.Mode().IsRegular() && info.Size() > limit {
		return overLimit(path, limit)
	}
	if info.Mode()&fs.ModeCharDevice == 0 {
		return nil
	}
	for _, name := range []string{"/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"} {
		if device, err := os.Stat(name); err == nil && os.SameFile(info, device) {
			return fmt.Errorf("%w: it never ends", overLimit(path, limit))
		}
	}
	return nil
}

// checkGoFiles refuses what Go's own packages would read whole, however long it is.
func checkGoFiles(dir string) error {
	const limit = 256 << 20
	entries, _ := os.ReadDir(dir) // Whatever uses the folder next says what is wrong with it.
	for _, entry := range entries {
		name := entry.Name()
		if filepath.Ext(name) != ".go" || name[0] == '.' || name[0] == '_' {
			continue
		}
		path := filepath.Join(dir, name)
		info, err := os.Stat(path)
		if err != nil || info.IsDir() {
			continue
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is a device or a pipe, which may never end: a Go file must be a regular file", path)
		}
		if err := checkSize(path, info, limit); err != nil {
			return err
		}
		if err := needMemory(path, 2*info.Size()); err != nil {
			return err
		}
	}
	return nil
}
