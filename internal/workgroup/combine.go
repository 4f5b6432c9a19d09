package workgroup

// Lanes is the size of the largest sub-group, and of the runs that a group's collectives take at a time.
const Lanes = 32

// Number is a kernels.Number.
type Number interface {
	Integer | ~float32 | ~float64
}

// Integer is a kernels.Integer.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// IsFloat reports whether T is one.
func IsFloat[T Number]() bool {
	one := T(1)
	return one/2 != 0
}

// Tree combines a run of 1 to [Lanes] values: first neighbours, then neighbouring pairs, and so on.
func Tree[T any](run []T, f func(a, b T) T) T {
	var level [Lanes]T
	n := copy(level[:], run)
	for step := 1; step < n; step *= 2 {
		for i := 0; i+step < n; i += 2 * step {
			level[i] = f(level[i], level[i+step])
		}
	}
	return level[0]
}

// Sum is [Tree] for addition, with no calls.
func Sum[T Number](run []T) T {
	if len(run) < Lanes {
		return Tree(run, func(a, b T) T { return a + b })
	}
	var eighths [4]T
	for i := range eighths {
		x := (*[8]T)(run[8*i:])
		eighths[i] = ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]))
	}
	return (eighths[0] + eighths[1]) + (eighths[2] + eighths[3])
}

// Ladder gives each value of a run the combination of those up to it. In each
// round a value takes in the one at twice the last round's distance.
func Ladder[T any](run []T, f func(a, b T) T) {
	for step := 1; step < len(run); step *= 2 {
		for i := len(run) - 1; i >= step; i-- {
			run[i] = f(run[i-step], run[i])
		}
	}
}

// RunningSums is [Ladder] for addition. Only for floats does the order matter.
func RunningSums[T Number](run []T) {
	if !IsFloat[T]() {
		for i := 1; i < len(run); i++ {
			run[i] += run[i-1]
		}
		return
	}
	for step := 1; step < len(run); step *= 2 {
		// Slices of one length need no checks of the index.
		later := run[step:]
		earlier := run[:len(later)]
		for i := len(later) - 1; i >= 0; i-- {
			later[i] += earlier[i]
		}
	}
}

// ScanFrom gives each value of a run the combination of first and those before
// it, and returns that of the run's own values.
func ScanFrom[T any](run []T, first T, f func(a, b T) T) T {
	Ladder(run, f)
	total := run[len(run)-1]
	for i := len(run) - 1; i > 0; i-- {
		run[i] = f(first, run[i-1])
	}
	run[0] = first
	return total
}

// SumsFrom is [ScanFrom] for addition.
func SumsFrom[T Number](run []T, first T) T {
	RunningSums(run)
	total := run[len(run)-1]
	for i := len(run) - 1; i > 0; i-- {
		run[i] = first + run[i-1]
	}
	run[0] = first
	return total
}

// InclusiveSumsFrom is [SumsFrom], but counts each value's own too.
func InclusiveSumsFrom[T Number](run []T, first T) T {
	RunningSums(run)
	total := run[len(run)-1]
	for i := range run {
		run[i] += first
	}
	return total
}
