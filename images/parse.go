package images

import (
	"errors"
	"fmt"

	"github.com/hoist-gpu/hoist/images/internal/ptx"
)

// ErrInvalid matches every error from [Parse].
var ErrInvalid = errors.New("invalid image")

// Parse checks data and describes the device code in it.
func Parse(data []byte) (*File, error) {
	var image *Image
	var err error
	if isSPIRV(data) {
		image, err = parseSPIRV(data)
	} else if text := ptx.Normalize(data); ptx.Sniff(text) {
		image, err = parsePTX(text)
	} else {
		err = errors.New("neither SPIR-V nor PTX")
	}
	if err == nil && len(image.Kernels)+len(image.Globals)+len(image.Exports) == 0 {
		err = errors.New("it defines no kernel, function or variable")
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return &File{Images: []*Image{image}}, nil
}
