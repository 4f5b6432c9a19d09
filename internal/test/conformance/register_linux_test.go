package conformance_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// mapFile maps a new file with those contents. unmapped is closed by unmap.
func mapFile(r *rig, contents []uint32, protection, flags int) (data []byte, unmap func(), unmapped chan struct{}) {
	r.Helper()
	path := filepath.Join(r.TempDir(), "vectors")
	r.ok(os.WriteFile(path, layout.Bytes(contents), 0o600))
	access := os.O_RDONLY
	if protection&syscall.PROT_WRITE != 0 {
		access = os.O_RDWR
	}
	file := must(os.OpenFile(path, access, 0))(r)
	defer file.Close()
	data, unmapped = must(syscall.Mmap(int(file.Fd()), 0, 4*len(contents), protection, flags))(r), make(chan struct{})
	return data, func() { assert.NoError(r, syscall.Munmap(data)); close(unmapped) }, unmapped
}

// registerOrSkip skips the test where the system pins no such file, provided that the error says so.
func registerOrSkip(r *rig, data []byte, release func()) memory.Buffer[byte] {
	r.Helper()
	b, err := memory.Register(r.dev, data, release)
	mustWork := onCPU() || onFake() || onTestDriver() && !posesAsRelease()
	if !mustWork && errors.Is(err, devices.ErrUnsupported) && strings.Contains(err.Error(), "queue.Upload") {
		release()
		r.Skipf("needs a driver that pins such a file: %v", err)
	}
	r.ok(err)
	return b
}

func TestAMappedFileIsCopiedAndThenUnmapped(t *testing.T) {
	r := startRegistering(t)
	for name, mode := range map[string][2]int{
		"read-only and shared":  {syscall.PROT_READ, syscall.MAP_SHARED},
		"read-only and private": {syscall.PROT_READ, syscall.MAP_PRIVATE},
		"writable and shared":   {syscall.PROT_READ | syscall.PROT_WRITE, syscall.MAP_SHARED},
		"writable and private":  {syscall.PROT_READ | syscall.PROT_WRITE, syscall.MAP_PRIVATE},
	} {
		r.run(name, func(r *rig) {
			contents := random[uint32](r, 100_001)
			data, unmap, unmapped := mapFile(r, contents, mode[0], mode[1])
			file, dst := registerOrSkip(r, data, unmap), alloc[uint32](r, len(contents))
			r.ok(queue.Copy(r.s, dst, must(memory.Cast[uint32](file))(r)))
			r.ok(file.Close())
			expect(r, contents, dst)
			r.receive(unmapped)
		})
	}
}

func TestNothingWritesToAFileThatIsMappedReadOnly(t *testing.T) {
	r := startRegistering(t)
	contents := random[uint32](r, 5000)
	data, unmap, _ := mapFile(r, contents, syscall.PROT_READ, syscall.MAP_SHARED)
	b := must(memory.Cast[uint32](registerOrSkip(r, data, unmap)))(t)
	for _, err := range []error{
		b.Write(contents), queue.Upload(r.s, b, contents), queue.Fill(r.s, b, 1), queue.Copy(r.s, b, alloc[uint32](r, b.Len())),
	} {
		refused(t, err, devices.ErrBadArgument, "mapped read-only")
	}
	err := r.s.Launch(r.kernel("mix_in"), kernels.Over(b.Len()), b, uint32(1), int32(b.Len()))
	if onCPU() {
		r.ok(err)
		var fault *devices.PanicError
		require.ErrorAs(t, r.s.Sync(r.ctx), &fault)
	} else {
		refused(t, err, devices.ErrBadArgument, "mapped read-only", "the kernel may write")
	}
	expect(r, contents, b)
}

func TestMemoryThatCannotBeReadIsNotRegistered(t *testing.T) {
	r := startRegistering(t)
	data, unmap, _ := mapFile(r, make([]uint32, 5000), syscall.PROT_NONE, syscall.MAP_SHARED)
	defer unmap()
	refused(t, errOf(memory.Register(r.dev, data, nil)), devices.ErrBadArgument, "may not be read")
}
