package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/hoist-gpu/hoist/devices"
)

// Baseline is a program that does the cases in another way.
//
// It reads lines of the form "CASE N" from its standard input. For each it does
// N operations of that case, and prints a line with the nanoseconds that they
// took, or "-" if it lacks the case. It exits at the end of its input, with a
// failure if it finds that its work was not done. Its clock must be fine enough
// for a sample, since an answer of 0 is an error there.
//
// In its environment, HOIST_DEVICE is the ID of the device to use, and
// HOIST_BENCH_UNVERIFIED is set if it should not check its work.
type Baseline struct {
	Name    string
	Command []string
}

type baselines []*runningBaseline

type runningBaseline struct {
	name string
	cmd  *exec.Cmd
	in   io.WriteCloser
	out  *bufio.Reader
}

// startBaselines returns those that it started, even with an error.
func startBaselines(ctx context.Context, opts *Options) (started baselines, err error) {
	env := append(os.Environ(), "HOIST_DEVICE="+opts.Device.Info().ID)
	if opts.Unverified {
		env = append(env, "HOIST_BENCH_UNVERIFIED=1")
	}
	for _, b := range opts.Baselines {
		if b.Name == "" || len(b.Command) == 0 {
			return started, fmt.Errorf("%w: a baseline needs a name and a command", devices.ErrBadArgument)
		}
		cmd := exec.CommandContext(ctx, b.Command[0], b.Command[1:]...)
		cmd.Env, cmd.Stderr = env, os.Stderr
		in, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		if err = errors.Join(inErr, outErr); err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return started, fmt.Errorf("baseline %s: %w", b.Name, err)
		}
		started = append(started, &runningBaseline{b.Name, cmd, in, bufio.NewReader(out)})
	}
	return started, nil
}

// ask returns the time of n operations, which a coarse clock may give as zero. It reports
// false if the baseline lacks the case.
func (b *runningBaseline) ask(name string, n int) (time.Duration, bool, error) {
	_, err := fmt.Fprintln(b.in, name, n)
	var answer []byte
	if err == nil {
		answer, err = b.out.ReadSlice('\n')
	}
	if errors.Is(err, bufio.ErrBufferFull) {
		return 0, false, fmt.Errorf("baseline %s answered with a line of more than %d bytes", b.name, len(answer))
	}
	if err != nil {
		return 0, false, fmt.Errorf("baseline %s gave no answer: %w", b.name, err)
	}
	line := strings.TrimSpace(string(answer))
	if line == "-" {
		return 0, false, nil
	}
	took, err := strconv.ParseUint(line, 10, 63)
	if err != nil {
		return 0, false, fmt.Errorf("baseline %s answered %q, which is no number of nanoseconds", b.name, line)
	}
	return time.Duration(took), true, nil
}

// askAgain runs a case that the baseline has run before.
func (b *runningBaseline) askAgain(name string, n int) (time.Duration, error) {
	took, has, err := b.ask(name, n)
	if err == nil && !has {
		return 0, fmt.Errorf("baseline %s no longer has the case", b.name)
	}
	return took, err
}

// warmUp runs a case, and returns how many operations to ask for in a sample, or 0 if the
// baseline lacks the case. That is n, unless a smaller multiple of unit takes overlong already.
func (b *runningBaseline) warmUp(name string, n, unit int, overlong time.Duration) (int, error) {
	// The first run may include the baseline's set-up.
	if _, has, err := b.ask(name, unit); !has {
		return 0, err
	}
	// One run may be long only because the process was interrupted, so it takes two.
	for count, confirming := unit, false; ; {
		took, err := b.askAgain(name, count)
		if err != nil {
			return 0, err
		}
		long := took >= overlong
		if count == n || long && confirming {
			return count, nil
		}
		confirming = long
		if !long {
			count = min(n, 8*count)
		}
	}
}

// warmUp returns an empty comparison for each baseline that has the case.
func (list baselines) warmUp(name string, n, unit int, overlong time.Duration) (comparisons []Comparison, err error) {
	for i, b := range list {
		operations, err := b.warmUp(name, n, unit, overlong)
		if err != nil {
			return nil, err
		}
		if operations > 0 {
			comparisons = append(comparisons, Comparison{Name: b.name, baseline: i, Operations: operations})
		}
	}
	return comparisons, nil
}

func (list baselines) sample(name string, comparisons []Comparison) error {
	for i := range comparisons {
		c := &comparisons[i]
		took, err := list[c.baseline].askAgain(name, c.Operations)
		if err != nil {
			return err
		}
		if took == 0 {
			return fmt.Errorf("baseline %s answered 0 nanoseconds for %d operations", c.Name, c.Operations)
		}
		c.Samples = append(c.Samples, float64(took)/float64(c.Operations))
	}
	return nil
}

func (list baselines) stop() (err error) {
	for _, b := range list {
		if failure := b.stop(); failure != nil {
			err = errors.Join(err, fmt.Errorf("baseline %s: %w", b.name, failure))
		}
	}
	return err
}

// stop kills a program that goes on printing, which would otherwise wait forever for a reader.
func (b *runningBaseline) stop() error {
	const mostUnasked = 1 << 20
	_ = b.in.Close() // Wait tells how it ended
	flooded := make(chan bool, 1)
	go func() {
		// Wait closes the pipe, which ends the copy.
		_, err := io.CopyN(io.Discard, b.out, mostUnasked)
		if err == nil {
			_ = b.cmd.Process.Kill() // it may have ended meanwhile
		}
		flooded <- err == nil
	}()
	err := b.cmd.Wait()
	if <-flooded {
		return errors.New("it went on printing after its last answer")
	}
	return err
}
