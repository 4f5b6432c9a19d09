package spirv

import "github.com/hoist-gpu/hoist/internal/compiler/ir"

// The numbers of the SPIR-V specification.
const (
	magic     = 0x07230203
	version12 = 0x00010200

	capAddresses     = 4
	capLinkage       = 5
	capKernel        = 6
	capVector16      = 7
	capFloat16Buffer = 8
	capFloat64       = 10
	capInt64         = 11
	capInt64Atomics  = 12
	capGroups        = 18
	capInt16         = 22
	capInt8          = 39

	capSubgroupDispatch = 58
	capSubgroupShuffle  = 5568
	subgroupExtension   = "SPV_INTEL_subgroups"

	physical64         = 2
	modelOpenCL        = 2
	modelKernel        = 6
	languageOpenCL     = 3
	modeLocalSize      = 17
	modeContractionOff = 31
	modeSubgroupSize   = 35

	storageInput          = 1
	storageWorkgroup      = 4
	storageCrossWorkgroup = 5
	storageFunction       = 7

	decorationBuiltIn   = 11
	decorationConstant  = 22
	decorationSaturated = 28
	decorationLinkage   = 41
	decorationAlignment = 44
	linkageExport       = 0
	linkageImport       = 1

	scopeDevice    = 1
	scopeWorkgroup = 2
	accessVolatile = 1
	accessAligned  = 2
	toNearestEven  = 0
	// Each order is for work-group and global memory.
	bothMemories = 0x100 | 0x200
	acquire      = 0x2 | bothMemories
	release      = 0x4 | bothMemories
	sequential   = 0x10 | bothMemories
)

// Opcodes.
const (
	opSource            = 3
	opName              = 5
	opString            = 7
	opExtension         = 10
	opExtInstImport     = 11
	opExtInst           = 12
	opMemoryModel       = 14
	opEntryPoint        = 15
	opExecutionMode     = 16
	opCapability        = 17
	opTypeVoid          = 19
	opTypeBool          = 20
	opTypeInt           = 21
	opTypeFloat         = 22
	opTypeVector        = 23
	opTypeArray         = 28
	opTypePointer       = 32
	opTypeFunction      = 33
	opConstantFalse     = 42 // and true is the one before
	opConstant          = 43
	opConstantComposite = 44
	opConstantNull      = 46
	opFunction          = 54
	opFunctionParameter = 55
	opFunctionEnd       = 56
	opVariable          = 59
	opLoad              = 61
	opStore             = 62
	opPtrAccessChain    = 67
	opDecorate          = 71
	opCompositeExtract  = 81
	opCompositeInsert   = 82
	opConvertFToU       = 109
	opConvertFToS       = 110
	opConvertSToF       = 111
	opConvertUToF       = 112
	opUConvert          = 113
	opSConvert          = 114
	opFConvert          = 115
	opConvertPtrToU     = 117
	opConvertUToPtr     = 120
	opBitcast           = 124
	opSelect            = 169
	opINotEqual         = 171
	opControlBarrier    = 224
	opLabel             = 248
	opBranch            = 249
	opBranchConditional = 250
	opReturn            = 253
	opGroupAny          = 262
	opSubgroupShuffle   = 5571
)

// opcodes has the operations that are one instruction, by the kind of their first operand.
var opcodes = map[ir.Op]struct{ unsigned, signed, float, boolean uint32 }{
	ir.Add: {128, 128, 129, 0}, ir.Sub: {130, 130, 131, 0}, ir.Mul: {132, 132, 133, 0}, ir.Div: {134, 135, 136, 0}, ir.Rem: {137, 138, 0, 0},
	ir.And: {199, 199, 0, 167}, ir.Or: {197, 197, 0, 166}, ir.Xor: {198, 198, 0, 165},
	ir.Shl: {196, 196, 0, 0}, ir.Shr: {194, 195, 0, 0}, ir.Neg: {0, 0, 127, 0},
	ir.Eq: {170, 170, 180, 164}, ir.Ne: {171, 171, 183, 165}, ir.Lt: {176, 177, 184, 0}, ir.Le: {178, 179, 188, 0},
	ir.Select: {boolean: opSelect}, ir.Bitcast: {opBitcast, opBitcast, opBitcast, 0}, ir.Offset: {unsigned: opPtrAccessChain},
}

// extended has the instructions of OpenCL.std.
var extended = map[ir.Op]uint32{
	ir.Ceil: 12, ir.Abs: 23, ir.Floor: 25, ir.FMA: 26, ir.RoundEven: 53, ir.Rsqrt: 56, ir.Sqrt: 61, ir.Trunc: 66,
	ir.LeadingZeros: 151, ir.OnesCount: 166, ir.MulHigh: 203,
	ir.QuickCos: 81, ir.QuickDiv: 82, ir.QuickExp2: 84, ir.QuickLog2: 87, ir.QuickSin: 92, ir.QuickSqrt: 93,
}

// More instructions of OpenCL.std.
const (
	loadVector       = 171
	storeVector      = 172
	loadHalf         = 173
	storeHalfRounded = 176
)

var atomics = map[ir.Op]struct{ unsigned, signed uint32 }{
	ir.AtomicLoad: {227, 227}, ir.AtomicStore: {228, 228}, ir.AtomicSwap: {229, 229}, ir.AtomicCAS: {230, 230},
	ir.AtomicAdd: {234, 234}, ir.AtomicMin: {237, 236}, ir.AtomicMax: {239, 238}, ir.AtomicAnd: {240, 240}, ir.AtomicOr: {241, 241},
}

var semantics = [...]uint32{ir.Acquire: acquire, ir.Release: release, ir.Sequential: sequential}
