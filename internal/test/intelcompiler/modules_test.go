package intelcompiler

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/fusing"
)

const (
	root          = "../../.."
	unbuildable   = "internal/test/testkernels/features/images/unbuildable.spv"
	forKerneltest = "it has kernels that are wrong on purpose, and no driver ever gets it"
)

// leftOut has the files of SPIR-V that are not meant to build, and why.
var leftOut = map[string]string{
	"images/testdata/saxpy-32.spv":               "it has 32-bit pointers, so Hoist refuses it before any driver sees it",
	"images/testdata/shader.spv":                 "it is for Vulkan, so Hoist refuses it before any driver sees it",
	unbuildable:                                  "it calls functions that do not exist, and has a test of its own",
	"kernels/kerneltest/testdata/foreign-O0.spv": forKerneltest,
	"kernels/kerneltest/testdata/foreign-O2.spv": forKerneltest,
}

// A module is SPIR-V, and the first place where it was found.
type module struct {
	*images.Image
	name string
	// fromGo says that Hoist's own compiler wrote it.
	fromGo bool
}

// modulesIn returns the SPIR-V in the files beneath a folder, less hidden
// folders. It goes by content, so it finds what is in any container.
func modulesIn(t *testing.T, dir string) (modules []module) {
	t.Helper()
	tree := os.DirFS(dir)
	require.NoError(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.Type().IsRegular() || leftOut[name] != "":
			return nil
		}
		data, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		file, err := images.Parse(data)
		if err != nil {
			if ext := path.Ext(name); ext == ".spv" || ext == ".hoist" {
				return fmt.Errorf("%s: %w; if that is its purpose, add it to leftOut", name, err)
			}
			return nil
		}
		for i, img := range file.Images {
			if img.Format == images.SPIRV && !standsIn(img, file.Images[:i]) {
				modules = append(modules, module{Image: img, name: fmt.Sprintf("%s:%d", name, i), fromGo: fromGo(img)})
			}
		}
		return nil
	}))
	return modules
}

// standsIn reports whether img is Hoist's copy of an earlier image for devices without float64.
// It has only kernels that the earlier one has too, and none of the chips would be given it.
func standsIn(img *images.Image, earlier []*images.Image) bool {
	if !fromGo(img) || img.Float64 || len(img.Kernels) == 0 {
		return false
	}
	return slices.ContainsFunc(earlier, func(whole *images.Image) bool {
		kernels := kernelsOf(whole)
		isMissing := func(kernel string) bool { return !slices.Contains(kernels, kernel) }
		return whole.Format == images.SPIRV && whole.Float64 && !slices.ContainsFunc(kernelsOf(img), isMissing)
	})
}

// fusedModules returns the fused entries of kernels that have every kind of parameter.
// Other entries differ from their kernels in the same ways, and building all would double the tier's time.
func fusedModules(t *testing.T) (modules []module) {
	t.Helper()
	const name = "internal/compiler/language/fused/kernels_gen.hoist"
	data, err := os.ReadFile(path.Join(root, name))
	require.NoError(t, err)
	options := readModule(t, name).CompileOptions
	for _, kernel := range []string{"Saxpy", "Locate", "Fail", "Share", "Large", "Mix", "Divide"} {
		code, err := fusing.Extract(data, kernel, string(images.SPIRV))
		require.NoError(t, err)
		file, err := images.Parse(code)
		require.NoError(t, err)
		file.Images[0].CompileOptions = options
		modules = append(modules, module{Image: file.Images[0], name: name + ":" + kernel + fusing.Suffix, fromGo: true})
	}
	return modules
}

// fromGo goes by the generator's number in the header, which Hoist's compiler leaves at zero.
func fromGo(img *images.Image) bool { return string(img.Data[8:12]) == "\x00\x00\x00\x00" }

// distinct drops the modules that repeat the code and options of an earlier one.
// It puts the largest first, so that no long build starts last.
func distinct(modules []module) (kept []module) {
	seen := map[string]bool{}
	for _, m := range modules {
		key := fmt.Sprintf("%x %q %q", sha256.Sum256(m.Data), m.CompileOptions, m.LinkOptions)
		if !seen[key] {
			kept = append(kept, m)
		}
		seen[key] = true
	}
	slices.SortStableFunc(kept, func(a, b module) int { return cmp.Compare(len(b.Data), len(a.Data)) })
	return kept
}

// exportsOf lists the functions and variables that the modules offer to others.
func exportsOf(modules []module) (names []string) {
	for _, m := range modules {
		names = append(names, m.Exports...)
		for _, g := range m.Globals {
			names = append(names, g.Name)
		}
	}
	return names
}

func readModule(t *testing.T, name string) *images.Image {
	t.Helper()
	data, err := os.ReadFile(path.Join(root, name))
	require.NoError(t, err)
	file, err := images.Parse(data)
	require.NoError(t, err)
	return file.Images[0]
}
