package intelcompiler

import (
	"bytes"
	"debug/elf"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/compiler"
)

func TestEveryImageBuilds(t *testing.T) {
	c := openCompiler(t)
	committed := append(modulesIn(t, root), fusedModules(t)...)
	generated := modulesIn(t, os.Getenv("TEST_IMAGES_DIR"))
	require.NotEmpty(t, generated, "the tests that generate images left none")
	modules := distinct(append(committed, generated...))
	t.Logf("%d modules, of which %d are committed", len(modules), len(distinct(committed)))
	linkable := exportsOf(modules)
	for _, m := range modules {
		flags, code := c.flags(t, m.Image), m.Data
		if !m.fromGo {
			code = withoutScalarNulls(code)
		}
		for _, target := range chipsFor(m.Data) {
			t.Run(m.name+"/"+target.name, func(t *testing.T) {
				t.Parallel()
				native, err := c.build(t, target, flags, code)
				require.NoError(t, err, "with the flags %s", flags)
				require.NoError(t, checkNative(native, target, m.Image, linkable))
			})
		}
	}
}

// If a newer compiler tells the two apart, chipsFor must return both.
func TestLunarLakeAndBattlemageGetTheSameCode(t *testing.T) {
	c := openCompiler(t)
	for _, m := range modulesIn(t, filepath.Join(root, "algo/internal/reduce")) {
		var built []map[string][]byte
		for _, target := range []chip{lunarLake, battlemage} {
			native, err := c.build(t, target, c.flags(t, m.Image), m.Data)
			require.NoError(t, err)
			built = append(built, sectionsOf(t, native))
		}
		assert.True(t, maps.EqualFunc(built[0], built[1], bytes.Equal), m.name)
	}
}

// sectionsOf returns those of a binary by name, less the note that names its chip.
func sectionsOf(t *testing.T, native []byte) map[string][]byte {
	t.Helper()
	file, err := elf.NewFile(bytes.NewReader(native))
	require.NoError(t, err)
	sections := map[string][]byte{}
	for _, section := range file.Sections {
		if section.Type != elf.SHT_NOBITS && section.Name != ".note.intelgt.compat" {
			sections[section.Name], err = section.Data()
			require.NoError(t, err)
		}
	}
	return sections
}

// The compiler passes over a flag that it does not know, so a build alone does not show that one works.
func TestTheFlagForExactDivisionChangesTheCode(t *testing.T) {
	c := openCompiler(t)
	out, err := compiler.Compile(t.Context(), "testdata/divide", ".")
	require.NoError(t, err)
	file, err := images.Parse(out.Packed)
	require.NoError(t, err)
	exact := file.Images[0]
	loose := *exact
	loose.CompileOptions = ""
	for _, target := range chips {
		with, err := c.build(t, target, c.flags(t, exact), exact.Data)
		require.NoError(t, err)
		without, err := c.build(t, target, c.flags(t, &loose), exact.Data)
		require.NoError(t, err)
		assert.Greater(t, codeSize(t, with), codeSize(t, without), target.name)
	}
}

func codeSize(t *testing.T, native []byte) (size uint64) {
	t.Helper()
	file, err := elf.NewFile(bytes.NewReader(native))
	require.NoError(t, err)
	for _, section := range file.Sections {
		if strings.HasPrefix(section.Name, ".text") {
			size += section.Size
		}
	}
	return size
}
