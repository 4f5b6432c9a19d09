package conformance

// KernelsSource lets the fake driver learn the Go kernels.
var KernelsSource = _KernelsSource
