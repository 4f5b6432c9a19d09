package main

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/testkernels"
)

// A cappedShell runs lines under a cap on memory, in a folder that has hoist, k.spv and k.ptx.
type cappedShell struct {
	t           *testing.T
	dir, ulimit string
}

// These are the caps. The Go runtime reserves more than a gigabyte of addresses as it starts.
const (
	smallAddressSpace = "-v 2200000"
	smallData         = "-d 700000"
)

const tooLargeForCap = "too large for the memory that the system allows this process"

func newCappedShell(t *testing.T, ulimit string) cappedShell {
	// What threads reserve would otherwise grow with the machine.
	t.Setenv("GOMAXPROCS", "2")
	t.Setenv("MALLOC_ARENA_MAX", "1")
	// The scripts let the heap grow further than a user's does.
	t.Setenv("GOGC", "100")
	s := cappedShell{t, t.TempDir(), ulimit}
	require.NoError(t, os.Symlink(buildCommand(t), filepath.Join(s.dir, "hoist")))
	s.write("k.spv", string(testkernels.SPIRV()))
	s.write("k.ptx", string(testkernels.PTX()))
	return s
}

func (s cappedShell) write(name, text string) {
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

// sparse makes a large file that takes no room on the disk.
func (s cappedShell) sparse(name, start string, size int64) {
	s.write(name, start)
	require.NoError(s.t, os.Truncate(filepath.Join(s.dir, name), size))
}

func (s cappedShell) run(line string) outcome {
	return runProcess(s.t, s.dir, "sh", "-c", "ulimit "+s.ulimit+" && PATH=$PWD:$PATH && "+line)
}

func (s cappedShell) refuses(line, want string) {
	s.t.Helper()
	o := s.run(line)
	assert.Equal(s.t, 1, o.status, "%s: %.300s", line, o.stderr)
	assert.Contains(s.t, o.stderr, want, line)
	assert.Empty(s.t, o.stdout, line)
}

func (s cappedShell) accepts(line string) string {
	s.t.Helper()
	o := s.run(line)
	require.Zero(s.t, o.status, "%s: %.300s", line, o.stderr)
	return o.stdout
}

func TestEveryReaderOfImagesRefusesEndlessAndHugeInput(t *testing.T) {
	genNeedsNoDevice(t)
	s := newCappedShell(t, smallAddressSpace)
	s.sparse("huge", "", 100<<30)
	s.sparse("zeros", "", 1000<<20)
	s.sparse("large.ptx", ptxHeader+strings.Repeat("\n", chunkSize), 400<<20)
	for _, command := range []string{"inspect @", "pack -o out k.spv @", "gen --package p @", "run @ k --items 1"} {
		with := func(path string) string { return "hoist " + strings.Replace(command, "@", path, 1) }
		s.refuses(with("/dev/zero"), "/dev/zero is larger than the limit of 1 GiB: it never ends")
		s.refuses(with("/dev/urandom"), "it never ends")
		s.refuses(with("huge"), "huge is larger than the limit of 1 GiB")
		s.refuses(with("zeros"), "zeros: invalid image: data of no known format")
		s.refuses(with("large.ptx"), "large.ptx is "+tooLargeForCap)
		s.refuses("cat /dev/zero | "+with("/dev/stdin"), "data of no known format")
		s.refuses("yes | "+with("/dev/stdin"), "text that does not start with PTX's")
	}
}

func TestAPipeThatStartsWellIsRefusedAtEitherKindOfCap(t *testing.T) {
	genNeedsNoDevice(t)
	s := newCappedShell(t, "")
	for _, s.ulimit = range []string{smallAddressSpace, smallData} {
		s.refuses("yes // | hoist inspect /dev/stdin", "/dev/stdin is "+tooLargeForCap)
	}
}

func TestPackStopsWhenItsInputsTogetherAreTooLarge(t *testing.T) {
	genNeedsNoDevice(t)
	s := newCappedShell(t, smallData)
	s.write("part.ptx", ptxWith("k")+"//"+strings.Repeat("-", 10<<20)+"\n")
	s.refuses("hoist pack -o out"+strings.Repeat(" part.ptx", 200), "with part.ptx, the packed file is "+tooLargeForCap)
}

// compressedBundle returns clang's compressed bundle of version 1, with a wrong checksum.
func compressedBundle(t *testing.T, size uint32) string {
	header := binary.LittleEndian.AppendUint32([]byte("CCOB\x01\x00\x00\x00"), size)
	bundle := bytes.NewBuffer(append(header, "checksum"...))
	w, err := zlib.NewWriterLevel(bundle, zlib.BestSpeed)
	require.NoError(t, err)
	_, err = w.Write(make([]byte, size))
	require.NoError(t, errors.Join(err, w.Close()))
	return bundle.String()
}

func TestAContainerThatDecompressesPastACapIsRefused(t *testing.T) {
	genNeedsNoDevice(t)
	s := newCappedShell(t, "")
	s.write("large", compressedBundle(t, 800<<20))
	s.write("small", compressedBundle(t, 20<<20))
	for _, s.ulimit = range []string{smallAddressSpace, smallData} {
		s.refuses("hoist inspect large", tooLargeForCap)
		s.refuses("hoist inspect small", "does not match its checksum")
	}
}

func TestBenchRefusesACaseWhoseSlicesDoNotFitUnderACap(t *testing.T) {
	genNeedsNoDevice(t)
	s := newCappedShell(t, "-d 200000")
	const bench = "hoist bench --device host --samples 1 --sample-time 1ms --cases "
	s.refuses(bench+"job", "job-pipeline/16MiB is too large")
	s.accepts(bench + "job-empty")
	s.refuses("hoist bench --device host --samples 9223372036854775807", "samples are more than the limit")

	s.ulimit = smallData
	assert.Contains(t, s.accepts(bench+"'upload|pipeline'"), "upload/16MiB", "the CPU has no room for the largest case, and leaves it out")
}

func TestBenchRefusesTheLargestCopiesOfAGPUUnderACap(t *testing.T) {
	needCappedDriver(t)
	s := newCappedShell(t, smallData)
	s.refuses("hoist bench --cases download/512", "download/512MiB is too large")
}

func TestBenchRefusesEndlessAndHugeReports(t *testing.T) {
	genNeedsNoDevice(t)
	s := newCappedShell(t, smallAddressSpace)
	report := func(samples int) string {
		return `{"version":1,"results":[{"name":"a","samples":[` + strings.Repeat("1,", samples) + `1]}]}`
	}
	s.write("dense.json", report(30_000_000))
	s.write("long.json", report(2_000_000))
	s.refuses("hoist bench --from /dev/zero", "it never ends")
	s.refuses("yes | hoist bench --from /dev/stdin", "/dev/stdin is larger than the limit of 64 MiB")
	s.refuses("hoist bench --from dense.json", "dense.json is "+tooLargeForCap)
	s.refuses("hoist bench --from long.json --html /dev/stdout", "a page of 2000001 samples is "+tooLargeForCap)
}

func TestGenRefusesEndlessAndHugeFilesInItsFolder(t *testing.T) {
	genNeedsNoDevice(t)
	s := newCappedShell(t, smallAddressSpace)
	for _, name := range []string{"k_gen.hoist", "k_gen.go", "own.go"} {
		path := filepath.Join(s.dir, name)
		require.NoError(t, os.Symlink("/dev/zero", path))
		s.refuses("hoist gen --package p k.ptx", "never end")
		require.NoError(t, os.Remove(path))
		s.sparse(name, "package p\n", 100<<30)
		s.refuses("hoist gen --package p k.ptx", name+" is larger than the limit")
		require.NoError(t, os.Remove(path))
	}
	s.refuses("mkfifo pipe.go && hoist gen .", "pipe.go is a device or a pipe")
}

func needCappedDriver(t *testing.T) {
	if !strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "exec") {
		t.Skip("needs a driver that starts under a cap on memory: try scripts/with-driver exec")
	}
}

func TestRunRefusesEndlessAndHugeBuffers(t *testing.T) {
	needCappedDriver(t)
	// The test driver reserves all its addresses at once, so only a cap on data lets it allocate.
	s := newCappedShell(t, smallData)
	s.sparse("huge", "", 100<<30)
	s.sparse("large", "", 4<<30)
	const run = "hoist run k.spv load_or --items 1 "
	s.refuses(run+"in:/dev/zero u32:0 null", "it never ends")
	s.refuses(run+"inout:huge u32:0 null", "huge is larger than the limit")
	s.refuses(run+"in:large u32:0 null", "large is too large")
	s.refuses("yes | "+run+"in:/dev/stdin u32:0 null", "/dev/stdin is too large")
	s.refuses(run+"null u32:0 out:result:4000000000", "the output is too large")
	s.refuses(run+"out:other:250000000 u32:0 out:result:250000000", tooLargeForCap)
	assert.NoFileExists(t, filepath.Join(s.dir, "result"))
	assert.Equal(t, "abcd", s.accepts("printf abcd | "+run+"in:/dev/stdin u32:0 out:/dev/stdout:4"))
}

func TestPipesThatEndStillWorkUnderACap(t *testing.T) {
	genNeedsNoDevice(t)
	s := newCappedShell(t, smallAddressSpace)
	s.write("report.json", string(content(t, storedReport)))
	assert.Contains(t, s.accepts("hoist pack -o /dev/stdout k.spv k.ptx | hoist inspect /dev/stdin"), "image 1: ptx")
	assert.Contains(t, s.accepts("(cat k.ptx; yes // | head -n 7000000) | hoist inspect /dev/stdin"), "saxpy(")
	assert.Contains(t, s.accepts("cat report.json | hoist bench --from /dev/stdin"), "Imaginary GPU")
	s.accepts("cat k.ptx | hoist gen --package p --type K /dev/stdin")
	assert.FileExists(t, filepath.Join(s.dir, "k_gen.go"))
}
