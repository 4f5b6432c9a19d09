package memory_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// A view is a part of a buffer, for a copy, a fill or a kernel.
func ExampleBuffer_View() {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	s, err := eng.NewStream()
	check(err)

	whole, err := memory.Alloc[int32](s.Device(), 5)
	check(err)
	defer whole.Close()
	middle, err := whole.View(1, 4)
	check(err)

	out := make([]int32, whole.Len())
	check(queue.Fill(s, whole, 0))
	check(queue.Fill(s, middle, 7))
	check(queue.Download(s, out, whole))
	check(s.Sync(context.Background()))
	fmt.Println(out)
	// Output: [0 7 7 7 0]
}

// The host reads and writes pinned memory directly, and copies need no staging.
func ExampleAllocPinned() {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	s, err := eng.NewStream()
	check(err)

	pinned, err := memory.AllocPinned[byte](s.Device(), 5)
	check(err)
	onDevice, err := memory.Alloc[byte](s.Device(), 5)
	check(err)
	check(pinned.Write([]byte("hello")))
	check(queue.Copy(s, onDevice, pinned))

	out := make([]byte, 5)
	check(queue.Download(s, out, onDevice))
	check(s.Sync(context.Background()))
	fmt.Printf("%s\n", out)
	// Output: hello
}

func ExampleCast() {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()

	floats, err := memory.AllocShared[float32](eng.Devices()[0], 2)
	check(err)
	check(floats.Write([]float32{1, -2}))
	words, err := memory.Cast[uint32](floats)
	check(err)

	bits := make([]uint32, words.Len())
	check(words.Read(bits))
	fmt.Printf("%x\n", bits)
	// Output: [3f800000 c0000000]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
