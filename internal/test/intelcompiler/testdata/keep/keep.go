// keep-images.sh lays this file over internal/compiler, whose own Compile it renames.

package compiler

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Compile also leaves a copy of its image in the folder TEST_IMAGES_DIR.
func Compile(ctx context.Context, dir, pattern string) (*Output, error) {
	folder := os.Getenv("TEST_IMAGES_DIR")
	if folder == "" {
		return nil, errors.New("this build of the compiler needs a folder in TEST_IMAGES_DIR")
	}
	out, err := compileWithoutKeeping(ctx, dir, pattern)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(out.Packed)
	name := fmt.Sprintf("%s-%x.hoist", out.Kernels[0].Func.Name(), sum[:4])
	return out, os.WriteFile(filepath.Join(folder, name), out.Packed, 0o666)
}
