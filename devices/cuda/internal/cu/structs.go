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

// KernelNode is CUDA_KERNEL_NODE_PARAMS.
type KernelNode struct {
	Func    uintptr // func
	GridX   uint32  // gridDimX
	GridY   uint32  // gridDimY
	GridZ   uint32  // gridDimZ
	BlockX  uint32  // blockDimX
	BlockY  uint32  // blockDimY
	BlockZ  uint32  // blockDimZ
	Shared  uint32  // sharedMemBytes
	Params  uintptr // kernelParams
	Extra   uintptr // extra
	Kernel  uintptr // kern
	Context uintptr // ctx
}

// MemsetNode is CUDA_MEMSET_NODE_PARAMS.
type MemsetNode struct {
	Dst      uintptr // dst
	Pitch    uintptr // pitch
	Value    uint32  // value
	ElemSize uint32  // elementSize
	Width    uintptr // width
	Height   uintptr // height
}

// Memcpy3D is CUDA_MEMCPY3D.
type Memcpy3D struct {
	SrcX      uintptr // srcXInBytes
	SrcY      uintptr // srcY
	SrcZ      uintptr // srcZ
	SrcLOD    uintptr // srcLOD
	SrcType   uint32  // srcMemoryType
	SrcHost   uintptr // srcHost
	SrcDevice uintptr // srcDevice
	SrcArray  uintptr // srcArray
	Reserved0 uintptr // reserved0
	SrcPitch  uintptr // srcPitch
	SrcHeight uintptr // srcHeight
	DstX      uintptr // dstXInBytes
	DstY      uintptr // dstY
	DstZ      uintptr // dstZ
	DstLOD    uintptr // dstLOD
	DstType   uint32  // dstMemoryType
	DstHost   uintptr // dstHost
	DstDevice uintptr // dstDevice
	DstArray  uintptr // dstArray
	Reserved1 uintptr // reserved1
	DstPitch  uintptr // dstPitch
	DstHeight uintptr // dstHeight
	Width     uintptr // WidthInBytes
	Height    uintptr // Height
	Depth     uintptr // Depth
}
