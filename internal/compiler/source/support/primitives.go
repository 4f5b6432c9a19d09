package support

import "github.com/hoist-gpu/hoist/kernels"

// The compiler has instructions for these, and never looks at their bodies.

// onlyCompiled is a variable, so that linters do not take the code after each call for dead.
var onlyCompiled = func() { panic("support: this function exists only on a GPU") }

// lanes is the number of items, of consecutive ranks, that can exchange values at once.
const lanes = 32

// surely reports whether the condition is known to be true while compiling.
func surely(bool) bool {
	onlyCompiled()
	return false
}

// The next three must come before anything in their item loop that could fail, and under no condition.

// shuffle returns the v of the item in that lane, which must exist.
func shuffle[T any](v T, lane int) T {
	onlyCompiled()
	return v
}

// ballot returns a bit for each lane in which v is true.
func ballot(v bool) uint32 {
	onlyCompiled()
	return 0
}

// match returns a bit for each lane that has the same v.
func match[T kernels.Integer](v T) uint32 {
	onlyCompiled()
	return 0
}

// scratch returns n elements of the group's memory, at most one for each run of lanes. They start unspecified.
func scratch[T any](n int) []T {
	onlyCompiled()
	return nil
}

// callable fails if f is nil.
func callable[T any](f func(a, b T) T) { onlyCompiled() }

// goOn refuses the kernel unless what a loop's body has returned is known to be true.
func goOn(bool) { onlyCompiled() }

// launchHasFailed reports whether any group has failed a check. It is slow.
func launchHasFailed() bool {
	onlyCompiled()
	return false
}
