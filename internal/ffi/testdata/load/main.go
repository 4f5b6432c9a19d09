// Load calls identity in the library that its argument names, and prints the result or the error.
package main

import (
	"fmt"
	"os"

	"github.com/hoist-gpu/hoist/internal/ffi"
)

type status uint32

func (s status) String() string { return fmt.Sprint("status ", uint32(s)) }

func main() {
	var library struct {
		Identity ffi.Proc `c:"identity"`
	}
	if err := ffi.Load(os.Args[1], &library); err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(new(ffi.Caller[status]).Call(&library.Identity, 42))
}
