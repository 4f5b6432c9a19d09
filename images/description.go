package images

// File describes the device code that one input holds, with every container
// unwrapped.
type File struct {
	Images []*Image `json:"images"`
	// Skipped says, one line each, what else the containers held and why it
	// cannot be loaded: host code, bitcode, another vendor's code.
	Skipped []string `json:"skipped,omitempty"`
}

// Format is the kind of code in an [Image].
type Format string

// The formats that a driver can load.
const (
	SPIRV Format = "spirv" // portable, for Level Zero
	Zebin Format = "zebin" // native, for one Intel architecture
	PTX   Format = "ptx"   // portable, for CUDA
	Cubin Format = "cubin" // native, for one NVIDIA architecture
)

// Image is one module: what a driver builds in one call.
type Image struct {
	Format Format `json:"format"`
	// Version is that of the format: "1.2" for SPIR-V 1.2, "8.0" for PTX ISA 8.0.
	Version string `json:"version,omitempty"`
	// Arch is the architecture that the code was made for, such as "sm_90",
	// "sm_90a" or "pvc". It is empty if the code names none.
	Arch string `json:"arch,omitempty"`
	// Containers lists what wrapped the image, outermost first.
	Containers []string `json:"containers,omitempty"`
	// CompileOptions and LinkOptions are those that a container recorded.
	CompileOptions string `json:"compileOptions,omitempty"`
	LinkOptions    string `json:"linkOptions,omitempty"`
	// Float64 reports that the code needs double-precision arithmetic.
	Float64 bool `json:"float64,omitempty"`

	Kernels   []Kernel   `json:"kernels,omitempty"`
	Globals   []Global   `json:"globals,omitempty"`
	Constants []Constant `json:"constants,omitempty"`
	// Exports are the functions that other modules can call.
	Exports []string `json:"exports,omitempty"`
	// Imports are the functions and variables that another module must
	// define. Those that the driver supplies are left out.
	Imports []string `json:"imports,omitempty"`

	// Data is what the driver is given. It may share memory with the input.
	Data []byte `json:"-"`
}

// Kernel is an entry point and its signature.
type Kernel struct {
	Name   string  `json:"name"`
	Params []Param `json:"params"`
	// RequiredGroup is the only group size that the kernel runs with, or zeros.
	RequiredGroup [3]int `json:"requiredGroup,omitzero"`
	// DynamicLocal says whether the kernel uses local memory that has no
	// parameter and is sized at launch, as CUDA's extern __shared__ is.
	DynamicLocal Use `json:"dynamicLocal,omitempty"`
	// MaxGroup is the group that PTX states with .maxntid, or zeros. A launch
	// gets it by default, and may state any other that has no more items.
	MaxGroup [3]int `json:"maxGroup,omitzero"`
}

// Use says whether a kernel uses a feature. The empty value means no.
type Use string

// The values of [Use] besides the empty one.
const (
	Used      Use = "used"
	MaybeUsed Use = "maybe" // the image does not tell
)

// Param is one parameter of a kernel.
type Param struct {
	Name string `json:"name,omitempty"`
	Type *Type  `json:"type"`
}

// Kind classifies a [Type].
type Kind string

// The kinds of type. Images do not record whether an integer is signed.
const (
	Int     Kind = "int"
	Float   Kind = "float"
	Pointer Kind = "pointer" // to global or constant memory
	Local   Kind = "local"   // a pointer to group-local memory that is sized at launch
	Array   Kind = "array"   // vectors too
	Struct  Kind = "struct"
	Bits    Kind = "bits"   // only the size is known; eight bytes may be a pointer
	Opaque  Kind = "opaque" // a texture, sampler or pipe, which Hoist cannot pass
)

// Type is as much as an image tells about a type. Types may be shared, and
// are never cyclic.
type Type struct {
	Kind Kind `json:"kind"`
	// Size and Align are in bytes. Those of a Pointer or Local are 8.
	Size  int `json:"size"`
	Align int `json:"align"`
	// Elem is an Array's element, or what a Pointer or Local points to, if known.
	// Where only its alignment is known, it is Bits of no size. Where it is known
	// only from the pointer's uses, its Align is 1.
	Elem *Type `json:"elem,omitempty"`
	// Len is an Array's length. A vector of three has the Size of one of four.
	Len    int     `json:"len,omitempty"`
	Fields []Field `json:"fields,omitempty"`
}

// Field is a member of a struct.
type Field struct {
	Offset int   `json:"offset"`
	Type   *Type `json:"type"`
}

// Global is a variable in device memory that the host can look up by name.
type Global struct {
	Name string `json:"name"`
	Size int    `json:"size"`
	// Type is nil unless the image records it.
	Type *Type `json:"type,omitempty"`
	// ReadOnly reports that the compiler may have relied on the initial value.
	ReadOnly bool `json:"readOnly,omitempty"`
}

// Constant is a SPIR-V specialization constant. A boolean is an Int of size 1.
type Constant struct {
	ID   uint32 `json:"id"`
	Name string `json:"name,omitempty"`
	Type *Type  `json:"type"`
}
