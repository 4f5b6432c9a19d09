package selftest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"

	"github.com/hoist-gpu/hoist/cmd/hoist/internal/selftest/steps"
)

// killWait bounds the wait for a killed child. One that is stuck inside the
// operating system's GPU driver dies only when that lets it go.
const killWait = time.Second

// childSettings keep a child from writing files, and the drivers from serving
// builds out of their own caches.
var childSettings = []string{"HOIST_TIMELINE=", "CUDA_CACHE_DISABLE=1", "NEO_CACHE_PERSISTENT=0"}

// process is the parent's view of a child.
type process struct {
	cmd      *exec.Cmd
	requests io.Writer
	// answers is closed once the child's pipe has nothing more.
	answers    chan answer
	answerPipe *os.File
	output     output
	// exited is closed once the child has gone, and its output has been read.
	exited chan struct{}
	killed bool
}

func startProcess() (*process, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	p := &process{cmd: exec.Command(executable), answers: make(chan answer, 1), answerPipe: r, exited: make(chan struct{})}
	if err := p.start(w); err != nil {
		_ = r.Close() // The failure to start is the one to report.
		return nil, err
	}
	go p.readAnswers()
	return p, nil
}

// start runs the child, which is to answer on w.
func (p *process) start(w *os.File) error {
	descriptor, err := bequeath(p.cmd, w)
	if err != nil {
		return err
	}
	p.cmd.Args = append(p.cmd.Args, childFlag, strconv.FormatUint(uint64(descriptor), 10))
	p.cmd.Env = append(os.Environ(), childSettings...)
	p.cmd.Stdout = &p.output
	p.cmd.Stderr = &p.output
	// A process that a driver started may hold the output open after the child has gone.
	p.cmd.WaitDelay = killWait / 2
	dieWithParent(p.cmd)
	p.requests, err = p.cmd.StdinPipe()
	if err != nil {
		return err
	}
	started := make(chan error)
	go func() {
		// Linux kills the child when the thread that started it ends, so this one must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // ProcessState says how it ended.
			close(p.exited)
		}
	}()
	return <-started
}

// readAnswers never blocks on the channel, since a child has one request at a time.
func (p *process) readAnswers() {
	defer close(p.answers)
	decoder := json.NewDecoder(p.answerPipe)
	for {
		var a answer
		if err := decoder.Decode(&a); err != nil {
			return
		}
		p.answers <- a
	}
}

// ask has the child do a step, and kills it if it can do no more.
func (p *process) ask(ctx context.Context, r request) (Result, answer) {
	start := time.Now()
	limited, cancel := context.WithTimeout(ctx, r.Limit)
	defer cancel()
	// A child that cannot take the request has died, which the wait finds.
	_ = json.NewEncoder(p.requests).Encode(r)
	a, status := p.await(limited, r.Step == steps.Close)
	result := Result{Name: r.Step, Status: status, Time: time.Since(start), Error: a.Error}
	ended := status == Passed || status == Failed
	switch {
	case ended:
	case ctx.Err() != nil:
		result.Status = Skipped
		result.Error = interrupted
	case status == Crashed:
		result.Error = fmt.Sprintf("the process ended: %v", p.cmd.ProcessState)
	default:
		result.Error = fmt.Sprintf("no end after %v: if the machine is only slow, raise --timeout", r.Limit.Round(time.Millisecond))
	}
	// Discovery is its child's only step, and all the output has been read only once a child has gone.
	if !ended || a.Lost || r.Step == discover {
		p.kill()
	}
	result.Output = p.output.excerpt()
	return result, a
}

// await waits for the end of a step. The last step includes the child's exit, in which a driver can still fail.
func (p *process) await(ctx context.Context, last bool) (a answer, status Status) {
	var answered bool
	select {
	case a, answered = <-p.answers:
	case <-ctx.Done():
		return a, Hung
	}
	if !answered || last {
		select {
		case <-p.exited:
		case <-ctx.Done():
			return a, Hung
		}
		if !answered || !p.cmd.ProcessState.Success() {
			return a, Crashed
		}
	}
	if a.Failed {
		return a, Failed
	}
	return a, Passed
}

// kill ends the child if it still runs, and waits for that.
func (p *process) kill() {
	if p.killed {
		return
	}
	p.killed = true
	_ = p.cmd.Process.Kill() // It may have exited.
	select {
	case <-p.exited:
	case <-time.After(killWait):
	}
	_ = p.answerPipe.Close() // Nothing was written to this end.
}
