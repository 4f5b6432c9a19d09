package devices_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/memory"
)

func ExampleDevice() {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	dev := eng.Devices()[0]
	fmt.Println(dev.Info().ID, dev.Info().Type, dev.Err())

	check(eng.Close())
	fmt.Println(errors.Is(dev.Err(), devices.ErrClosed))
	// Output:
	// host:0 cpu <nil>
	// true
}

// An error's kind is the same on every back end.
func Example_errorKinds() {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()

	_, err = memory.Alloc[float32](eng.Devices()[0], -1)
	switch {
	case errors.Is(err, devices.ErrOutOfMemory):
		fmt.Println("try a smaller batch")
	case errors.Is(err, devices.ErrBadArgument):
		fmt.Println("fix the call")
	}
	// Output: fix the call
}

// A panic in a kernel, a host function or a job reaches whoever waits for it.
func ExamplePanicError() {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	s, err := eng.NewStream()
	check(err)

	check(s.Call(func(error) error { panic("no such table") }))
	if p, ok := errors.AsType[*devices.PanicError](s.Sync(context.Background())); ok {
		fmt.Println(p.Value)
	}
	// Output: no such table
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
