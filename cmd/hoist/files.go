package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// An output is a file that a command writes once its work has succeeded.
type output struct {
	name string // as it was given
	data []byte

	// path is the regular file to replace, with links followed. It is empty for
	// a device, pipe or open descriptor, which is written in place.
	path     string
	existing fs.FileInfo
	isStdout bool
}

// newOutput finds out what a name stands for, and changes nothing.
func newOutput(name string) (*output, error) {
	o := &output{name: name}
	if err := o.resolve(); err != nil {
		return nil, o.failed(err)
	}
	return o, nil
}

func (o *output) resolve() (err error) {
	if o.name == "" {
		return errors.New("the name is empty")
	}
	switch o.existing, err = os.Stat(o.name); {
	case errors.Is(err, fs.ErrNotExist):
		o.path, err = followLinks(o.name)
		return err
	case err != nil:
		return err
	case o.existing.IsDir():
		return errors.New("it is a folder")
	case o.existing.Mode().IsRegular():
		if o.path, err = followLinks(o.name); err != nil {
			return err
		}
	}
	if o.path == "" {
		stdout, err := os.Stdout.Stat()
		o.isStdout = err == nil && os.SameFile(stdout, o.existing) && o.name != os.DevNull
		return nil
	}
	// A rename would replace even a file that is protected from writing.
	f, err := os.OpenFile(o.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return f.Close()
}

// followLinks returns the absolute path of the file that name leads to, which
// need not exist. It returns "" if the way leads through an open descriptor,
// as that of /dev/stdout does: its owner would not see a replacement.
func followLinks(name string) (string, error) {
	const maxLinks = 255
	for range maxLinks {
		// Cleaning the name first would misread "link/../file".
		dir, base := filepath.Split(name)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", err
		}
		if dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/") {
			return "", nil
		}
		if name = filepath.Join(dir, base); !isLink(name) {
			return filepath.Abs(name)
		}
		if name, err = os.Readlink(name); err != nil {
			return "", err
		}
		if !filepath.IsAbs(name) {
			name = dir + string(filepath.Separator) + name
		}
	}
	return "", errors.New("too many links")
}

func isLink(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// failed names the file as the user did, and not by a link's target or a temporary name.
func (o *output) failed(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %q: %w", o.name, err)
}

// writeOutputs replaces no file until all the data has been written.
func writeOutputs(stdout io.Writer, outputs ...*output) error {
	staged := map[*output]string{}
	defer func() {
		for _, temporary := range staged {
			_ = os.Remove(temporary)
		}
	}()
	for _, o := range outputs {
		if o.path != "" {
			staged[o] = filepath.Join(filepath.Dir(o.path), ".hoist-"+rand.Text())
			if err := o.stage(staged[o]); err != nil {
				return o.failed(err)
			}
		}
	}
	for _, o := range outputs {
		if o.path == "" {
			if err := o.writeInPlace(stdout); err != nil {
				return o.failed(err)
			}
		}
	}
	for _, o := range outputs {
		if o.path != "" {
			if err := os.Rename(staged[o], o.path); err != nil {
				return o.failed(err)
			}
			delete(staged, o)
		}
	}
	return nil
}

func (o *output) stage(temporary string) error {
	mode := fs.FileMode(0o666)
	if o.existing != nil {
		mode = o.existing.Mode().Perm()
	}
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer f.Close()
	if o.existing != nil {
		// This undoes the umask. It fails only where files have no modes.
		_ = f.Chmod(mode)
	}
	if _, err := f.Write(o.data); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return err
	}
	return f.Close()
}

func (o *output) writeInPlace(stdout io.Writer) error {
	if o.isStdout {
		_, err := stdout.Write(o.data)
		return err
	}
	f, err := os.OpenFile(o.name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.Write(o.data); err != nil {
		return err
	}
	return f.Close()
}
