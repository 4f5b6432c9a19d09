package main

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hoist-gpu/hoist/devices"
)

// baseline is what a row is compared with.
type baseline struct {
	name string
	// target is the most that algo's time may be, over the baseline's. Zero is no target.
	target float64
	// program times the work that request names. If it is nil, the trial has a Go function under the baseline's name.
	program *program
	request string
}

// program times a library in a process of its own. Its arguments are the device's
// number, the runs for a median, and the milliseconds of warm-up. It first prints
// "ready" and a version, or "missing" and a reason. It then reads lines such as
// "softmax 16384 4096", and answers each with the seconds alone and queued, or
// with what went wrong. Between requests it leaves the device idle.
type program struct {
	name string
	// flags select a part of libraries.cu. Without any, the program is libraries.py.
	flags []string
}

var (
	cubPasses = &program{"CUB", []string{"-DPASSES"}}
	cubSorts  = &program{"CUB", []string{"-DSORTS"}}
	cuBLAS    = &program{"cuBLAS", []string{"-DPRODUCTS", "-lcublas"}}
	pyTorch   = &program{"PyTorch", nil}
)

var (
	//go:embed libraries.cu
	cudaSource []byte
	//go:embed libraries.py
	pythonSource []byte
)

var errMissing = errors.New("is missing")

// build returns the command line that runs p, whose files it puts in dir.
func (p *program) build(ctx context.Context, dir, arch string) ([]string, error) {
	tool, source, text := "nvcc", filepath.Join(dir, "libraries.cu"), cudaSource
	if p.flags == nil {
		tool, source, text = "python3", filepath.Join(dir, "libraries.py"), pythonSource
	}
	if _, err := exec.LookPath(tool); err != nil {
		return nil, fmt.Errorf("%w: %s is not installed", errMissing, tool)
	}
	if err := os.WriteFile(source, text, 0o600); err != nil {
		return nil, err
	}
	if p.flags == nil {
		return []string{tool, source}, nil
	}
	binary := filepath.Join(dir, "libraries.exe")
	args := append([]string{"-O3", "-std=c++17", "-arch=" + arch, "-o", binary, source}, p.flags...)
	if output, err := exec.CommandContext(ctx, tool, args...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("nvcc: %w\n%s", err, output)
	}
	return []string{binary}, nil
}

// library is a running program. Only its own goroutine uses its fields until started is closed.
type library struct {
	started chan struct{}
	// err says why it takes no requests.
	err      error
	version  string
	dir      string
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

func (l *library) start(ctx context.Context, p *program, info devices.Info) (err error) {
	device, isCUDA := strings.CutPrefix(info.ID, "cuda:")
	if !isCUDA {
		return fmt.Errorf("%w: the device is not an NVIDIA GPU", errMissing)
	}
	if l.dir, err = os.MkdirTemp("", "hoist-algorithms"); err != nil {
		return err
	}
	line, err := p.build(ctx, l.dir, info.Arch)
	if err != nil {
		return err
	}
	line = append(line, device, strconv.Itoa(runsOnGPU), strconv.FormatInt(warmUp.Milliseconds(), 10))
	l.cmd = exec.CommandContext(ctx, line[0], line[1:]...)
	l.cmd.Stderr = os.Stderr
	if l.requests, err = l.cmd.StdinPipe(); err != nil {
		return err
	}
	answers, err := l.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	l.answers = bufio.NewReader(answers)
	if err := l.cmd.Start(); err != nil {
		return err
	}
	return l.readGreeting()
}

func (l *library) readGreeting() error {
	greeting, err := l.readLine()
	if err != nil {
		return err
	}
	switch word, rest, _ := strings.Cut(greeting, " "); word {
	case "ready":
		l.version = rest
		return nil
	case "missing":
		return fmt.Errorf("%w: %s", errMissing, rest)
	}
	return fmt.Errorf("its program printed %q", greeting)
}

func (l *library) readLine() (string, error) {
	line, err := l.answers.ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("its program has ended: %w", err)
	}
	return strings.TrimSpace(line), nil
}

// measure returns zeros if the library did not start.
func (l *library) measure(request string, size []int) (times, error) {
	if l.err != nil {
		return times{}, nil
	}
	for _, n := range size {
		request += " " + strconv.Itoa(n)
	}
	if _, err := fmt.Fprintln(l.requests, request); err != nil {
		return times{}, fmt.Errorf("the baseline: %w", err)
	}
	answer, err := l.readLine()
	if err != nil {
		return times{}, fmt.Errorf("the baseline: %w", err)
	}
	var alone, queued float64
	if _, err := fmt.Sscan(answer, &alone, &queued); err != nil {
		return times{}, fmt.Errorf("the baseline: %s", answer)
	}
	return times{time.Duration(alone * float64(time.Second)), time.Duration(queued * float64(time.Second))}, nil
}

// stop ignores errors, since any that affected a time has been reported.
func (l *library) stop() {
	<-l.started
	if l.requests != nil {
		_ = l.requests.Close()
		_ = l.cmd.Wait()
	}
	if l.dir != "" {
		_ = os.RemoveAll(l.dir)
	}
}

type libraries map[*program]*library

// startLibraries starts, in the background, the programs that the rows need.
func startLibraries(ctx context.Context, info devices.Info, rows []row) libraries {
	libs := libraries{}
	for _, r := range rows {
		for _, b := range r.baselines {
			if b.program == nil || libs[b.program] != nil {
				continue
			}
			l := &library{started: make(chan struct{})}
			libs[b.program] = l
			go func() {
				defer close(l.started)
				l.err = l.start(ctx, b.program, info)
			}()
		}
	}
	return libs
}

// wait returns once each library is ready or never will be. One that is missing is no error.
func (libs libraries) wait() error {
	var failures []error
	for p, l := range libs {
		<-l.started
		if l.err != nil && !errors.Is(l.err, errMissing) {
			failures = append(failures, fmt.Errorf("%s: %w", p.name, l.err))
		}
	}
	return errors.Join(failures...)
}

// describe returns a line about each library. It is called after wait.
func (libs libraries) describe() (lines []string) {
	for p, l := range libs {
		switch {
		case l.err == nil:
			lines = append(lines, fmt.Sprintf("%s: %s", p.name, l.version))
		case errors.Is(l.err, errMissing):
			lines = append(lines, fmt.Sprintf("%s %v", p.name, l.err))
		default:
			lines = append(lines, p.name+" FAILED to start")
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func (libs libraries) stop() {
	for _, l := range libs {
		l.stop()
	}
}
