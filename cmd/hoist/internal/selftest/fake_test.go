package selftest

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hoist-gpu/hoist/cmd/hoist/internal/selftest/steps"
	"github.com/hoist-gpu/hoist/devices"
)

// TestMain gives the parent and its children a plan that needs no driver. A fake
// device's ID says what goes wrong on it: "crash:first" crashes in the step first.
func TestMain(m *testing.M) {
	opened := []string{steps.Open}
	built := []string{steps.Open, steps.Build}
	plan = []steps.Step{
		fakeStep(steps.Open, nil), fakeStep("copy", opened), fakeStep(steps.Build, opened),
		fakeStep("first", built), fakeStep("second", built), fakeStep(steps.Close, opened),
	}
	plan[0].Slow = true
	listDevices = listFakeDevices
	ServeIfChild()
	m.Run()
}

// doneHere holds the steps that this process has done.
var doneHere = map[string]bool{}

func fakeStep(name string, needs []string) steps.Step {
	return steps.Step{Name: name, Needs: needs, Run: func(s *steps.Session) error {
		for _, need := range needs {
			if !doneHere[need] {
				return fmt.Errorf("this process has not done %s", need)
			}
		}
		doneHere[name] = true
		return misbehave(s.Device, name)
	}}
}

func misbehave(id, step string) error {
	switch id {
	case "fail:" + step:
		return errors.New("a wrong value")
	case "crash:" + step:
		panic("the driver broke")
	case "exit:" + step:
		os.Exit(0)
	case "hang:" + step:
		time.Sleep(time.Hour)
	case "print:" + step:
		fmt.Println(`{"Failed":true}`)
	}
	return nil
}

func listFakeDevices(selection string) answer {
	if err := misbehave(selection, discover); err != nil {
		return answer{Failed: true, Error: err.Error()}
	}
	var a answer
	for id := range strings.SplitSeq(selection, ",") {
		switch id {
		case "absent":
			a.Absent = map[string]string{"cuda": "cuda: no device: no library"}
		case "cpu":
			a.Devices = append(a.Devices, devices.Info{ID: id, Type: devices.CPU})
		default:
			a.Devices = append(a.Devices, devices.Info{
				ID: id, Name: "Fake", Type: devices.Discrete, Arch: "pvc",
				Driver: "1.2.3", API: "1.6", FastPaths: []string{"one", "another"},
			})
		}
	}
	return a
}
