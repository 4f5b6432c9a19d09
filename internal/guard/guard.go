// Package guard runs users' functions so that neither a panic nor
// runtime.Goexit loses track of them.
package guard

import (
	"runtime/debug"

	"github.com/hoist-gpu/hoist/devices"
)

// Run calls f and then done, however f ends. done gets f's result or a
// *devices.PanicError. If f called runtime.Goexit, Run does not return, so
// whatever must follow f belongs in done.
func Run(f func() error, done func(error)) {
	var err error
	returned := false
	defer func() {
		if !returned {
			err = &devices.PanicError{Value: recover(), Stack: string(debug.Stack())}
		}
		done(err)
	}()
	err = f()
	returned = true
}
