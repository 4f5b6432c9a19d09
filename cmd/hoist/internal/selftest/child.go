package selftest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"time"

	"github.com/hoist-gpu/hoist/cmd/hoist/internal/selftest/steps"
	"github.com/hoist-gpu/hoist/devices"
)

// childFlag is a child's first argument, and the second is its pipe for answers.
// Parent and child are always the same executable, so no user depends on it.
const childFlag = "--selftest-child"

// discover is the step that lists the devices, before those of any one device.
const discover = "discover"

// plan is the steps of each device. Tests replace it.
var plan = steps.All()

// request asks a child for one step.
type request struct {
	Step string
	// Device is a selection for the step discover, and otherwise one device's ID.
	Device string
	Limit  time.Duration
}

// answer is a child's account of a step that ended.
type answer struct {
	Failed bool
	Error  string
	// Lost says that the device has failed, so that this child can do no more.
	Lost bool
	// These are what the step discover found.
	Devices []devices.Info
	Absent  map[string]string
}

// ServeIfChild returns at once, unless [Run] started this process. It then does
// the steps that it is asked for, and exits.
func ServeIfChild() {
	if len(os.Args) != 3 || os.Args[1] != childFlag {
		return
	}
	descriptor, err := strconv.ParseUint(os.Args[2], 10, 64)
	if err == nil {
		err = serve(adopt(uintptr(descriptor)))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "hoist:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serve answers requests, up to that for the step that closes the device.
func serve(answers *os.File) error {
	// A terminal interrupts the child too, which would pass for a crash.
	signal.Ignore(os.Interrupt)
	requests := make(chan request)
	go readRequests(requests)
	encoder := json.NewEncoder(answers)
	var session steps.Session
	for {
		r := <-requests
		a := perform(&session, r)
		err := encoder.Encode(a)
		if err != nil || r.Step == steps.Close {
			return err
		}
	}
}

// readRequests passes requests on until the parent has gone, and then kills the
// process. An orderly exit could run a driver's own code, which may hang.
func readRequests(requests chan<- request) {
	decoder := json.NewDecoder(os.Stdin)
	for {
		var r request
		if err := decoder.Decode(&r); err != nil {
			break
		}
		requests <- r
	}
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Kill() // The exit below is the last resort.
	}
	os.Exit(1)
}

func perform(session *steps.Session, r request) answer {
	if r.Step == discover {
		return listDevices(r.Device)
	}
	session.Device = r.Device
	session.Limit = r.Limit
	if err := stepNamed(r.Step).Run(session); err != nil {
		return answer{Failed: true, Error: err.Error(), Lost: session.Lost()}
	}
	return answer{}
}

func stepNamed(name string) steps.Step {
	return plan[slices.IndexFunc(plan, func(s steps.Step) bool { return s.Name == name })]
}

// listDevices leaves its engine open, since each device's own child tests closing.
var listDevices = func(selection string) answer {
	eng, err := steps.OpenEngine(selection)
	if err != nil {
		return answer{Failed: true, Error: err.Error()}
	}
	a := answer{Absent: map[string]string{}}
	for _, d := range eng.Devices() {
		a.Devices = append(a.Devices, d.Info())
	}
	for backend, why := range eng.Absent() {
		a.Absent[backend] = why.Error()
	}
	return a
}
