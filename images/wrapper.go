package images

import (
	"debug/elf"
	"fmt"
	"strconv"
	"strings"

	"github.com/hoist-gpu/hoist/images/internal/elffile"
)

// The ELF wrapper in which OpenMP compilers put code for Intel GPUs.
const (
	wrapperOwner         = "INTELONEOMPOFFLOAD"
	wrapperSectionPrefix = "__openmp_offload_spirv_" // then INDEX, or INDEX_PART

	wrapperVersionNote = 1
	wrapperCountNote   = 2
	wrapperImageNote   = 3
)

func isWrapperSection(s elffile.Section) bool { return strings.HasPrefix(s.Name, wrapperSectionPrefix) }

func readWrapper(c *container, f *elffile.File) error {
	described, count, err := readWrapperNotes(c, f)
	if err != nil {
		return err
	}
	present := map[int]bool{}
	for _, s := range f.Sections {
		if !isWrapperSection(s) {
			continue
		}
		digits, _, _ := strings.Cut(strings.TrimPrefix(s.Name, wrapperSectionPrefix), "_")
		index, err := strconv.Atoi(digits)
		if err != nil {
			return c.corrupt("the section %.80q has no image number", s.Name)
		}
		present[index] = true
		e := described[index]
		e.label, e.data, e.loadable = s.Name, s.Data, true
		if err := c.visitEntry(e); err != nil {
			return err
		}
	}
	if count > len(present) {
		return c.corrupt("it holds %d of its %d images", len(present), count)
	}
	return nil
}

// readWrapperNotes returns the options of each image, and how many images there should be.
func readWrapperNotes(c *container, f *elffile.File) (described map[int]entry, count int, err error) {
	described = map[int]entry{}
	for _, s := range f.Sections {
		if s.Type != elf.SHT_NOTE {
			continue
		}
		if err := c.claim(len(s.Data)); err != nil {
			return nil, 0, err
		}
		notes, err := s.Notes()
		if err != nil {
			return nil, 0, err
		}
		for _, note := range notes {
			if note.Owner != wrapperOwner {
				continue
			}
			switch text := strings.TrimRight(string(note.Data), "\x00"); note.Type {
			case wrapperVersionNote:
				if text != "1.0" {
					return nil, 0, fmt.Errorf("an ELF wrapper of version %.20q; only version 1.0 can be read", text)
				}
			case wrapperCountNote:
				if count, err = strconv.Atoi(text); err != nil {
					return nil, 0, c.corrupt("its image count is not a number")
				}
			case wrapperImageNote:
				// The fields are the index, a format that the content tells anyway, and the options.
				fields := strings.SplitN(string(note.Data), "\x00", 5)
				index, err := strconv.Atoi(fields[0])
				if err != nil || len(fields) < 4 {
					return nil, 0, c.corrupt("an image's note is malformed")
				}
				if _, repeated := described[index]; !repeated {
					described[index] = entry{compileOptions: fields[2], linkOptions: fields[3]}
				}
			}
		}
	}
	return described, count, nil
}
