package cu

// Fields of type uintptr that stand for pointers hold pinned addresses.

// LaunchConfig is CUlaunchConfig.
type LaunchConfig struct {
	GridX    uint32  // gridDimX
	GridY    uint32  // gridDimY
	GridZ    uint32  // gridDimZ
	BlockX   uint32  // blockDimX
	BlockY   uint32  // blockDimY
	BlockZ   uint32  // blockDimZ
	Shared   uint32  // sharedMemBytes
	Stream   uintptr // hStream
	Attrs    uintptr // attrs
	NumAttrs uint32  // numAttrs
}
