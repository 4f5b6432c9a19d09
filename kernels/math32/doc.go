// Package math32 has the float32 forms of the common functions of [math], for
// kernels. They are plain Go: the CPU runs them as they are, and the kernel
// compiler translates their source for GPUs, where they need no float64.
//
// # Accuracy
//
// Each function states its greatest error in ulp: the spacing of float32 values
// at the true result. The bounds cover every argument, subnormal arguments and
// results included, on a device that keeps subnormals and rounds division and
// square roots correctly. They hold whether or not a*b+c is fused, but the last
// bits of a result may differ between devices. They are measured against [math]
// on dense samples, not proved.
//
// Zeros, infinities and NaNs give what the function of the same name in [math]
// documents. The sign and payload of a NaN result are unspecified.
package math32

// Only the functions of instructions.go may use float64. The rest must stay in
// the kernel subset of Go, and are inlined at each call, so their common paths
// are short and read no tables.
//
// The polynomials are weighted minimax fits over the range that each comment
// gives. Their coefficients were rounded to float32 one at a time, lowest
// first, and the remaining ones fitted again.
