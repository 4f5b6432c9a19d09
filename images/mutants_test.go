package images

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	mutantCount = flag.Int("mutants", 0, "how many damaged SPIR-V modules that Parse accepts to build with ocloc")
	mutantSeed  = flag.Uint64("mutants.seed", 1, "the seed of the damage")
	mutantDir   = flag.String("mutants.keep", "", "a folder for the modules that end the compiler")
)

// mutate damages one word or instruction of a module, and says how.
func mutate(r *rand.Rand, data []byte) ([]byte, string) {
	var starts []int
	for at := 20; at < len(data); at += 4 * int(le.Uint16(data[at+2:])) {
		starts = append(starts, at)
	}
	instruction := func() (from, to int) {
		from = starts[r.IntN(len(starts))]
		return from, from + 4*int(le.Uint16(data[from+2:]))
	}
	from, to := instruction()
	at := from + 4*r.IntN((to-from)/4)
	word, place := le.Uint32(data[at:]), fmt.Sprintf("opcode %d at byte %d", le.Uint16(data[from:]), from)
	switch r.IntN(6) {
	case 0:
		return slices.Concat(data[:from], data[to:]), place + " removed"
	case 1:
		other, _ := instruction()
		return slices.Concat(data[:other], data[from:to], data[other:]), fmt.Sprint(place, " copied to byte ", other)
	case 2:
		word ^= 1 << r.IntN(32)
	case 3:
		word += uint32(r.IntN(9) - 4)
	case 4:
		word = r.Uint32N(le.Uint32(data[12:])) // any id
	case 5:
		word ^= r.Uint32N(256) << (8 * r.IntN(4))
	}
	return slices.Concat(data[:at], le.AppendUint32(nil, word), data[at+4:]),
		fmt.Sprintf("%s, word %d: %#x to %#x", place, (at-from)/4, le.Uint32(data[at:]), word)
}

// survivesOcloc reports whether Intel's compiler builds or refuses a module,
// and does not crash, exit or hang.
func survivesOcloc(t *testing.T, ocloc string, data []byte) (ok bool, output []byte) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, ocloc, "compile", "-spirv_input", "-file", "in.spv", "-device", "dg1",
		"-options", "-cl-std=CL2.0 -ze-take-global-address")
	command.Dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(command.Dir, "in.spv"), data, 0o600))
	output, err := command.CombinedOutput()
	// ocloc catches a crash, and reports it as a failed build after a stack trace.
	return err == nil || bytes.Contains(output, []byte("Build failed with error code")) && !bytes.Contains(output, []byte("[0]: ")),
		fmt.Append(output, err)
}

func TestDamagedSPIRVThatIsAcceptedRarelyEndsIntelsCompiler(t *testing.T) {
	if *mutantCount == 0 {
		t.Skip("it takes minutes: ask for it with -mutants 500")
	}
	ocloc, r := tool(t, "ocloc"), rand.New(rand.NewPCG(*mutantSeed, 0))
	names := slices.DeleteFunc(samples(t, "*.spv"), func(name string) bool {
		if _, err := Parse(sample(t, name)); err != nil {
			return true
		}
		ok, output := survivesOcloc(t, ocloc, sample(t, name))
		assert.True(t, ok, "%s, undamaged: %s", name, output)
		return !ok
	})
	made, fatal := 0, 0
	for accepted := 0; accepted < *mutantCount; {
		name := names[r.IntN(len(names))]
		original := sample(t, name)
		data, how := mutate(r, original)
		if bytes.Equal(data, original) {
			continue
		}
		made++
		if _, err := Parse(data); err != nil {
			continue
		}
		accepted++
		if ok, output := survivesOcloc(t, ocloc, data); !ok {
			fatal++
			t.Logf("%d: %s, %s: %.150q", made, name, how, output)
			if *mutantDir != "" {
				require.NoError(t, os.WriteFile(filepath.Join(*mutantDir, fmt.Sprintf("%d-%d-%s", *mutantSeed, made, name)), data, 0o600))
			}
		}
	}
	t.Logf("of %d mutants, Parse accepted %d, and %d of those ended the compiler", made, *mutantCount, fatal)
	assert.Less(t, float64(fatal)/float64(made), 0.01)
}
