package decode

// The numbers that the SPIR-V specification gives to things other than instructions.
const (
	headerWords = 5

	storageUniformConstant = 0
	storageInput           = 1
	storageWorkgroup       = 4
	storageFunction        = 7

	decorationSpecID    = 1
	decorationPacked    = 10
	decorationBuiltIn   = 11
	decorationConstant  = 22
	decorationSaturated = 28
	decorationParameter = 38
	decorationRounding  = 39
	decorationLinkage   = 41

	parameterByValue = 2
	linkageImport    = 1
	scopeWorkgroup   = 2
	modeSubgroupSize = 35
	roundToEven      = 0

	// Each of these has its own bit, that for both, and that for sequential consistency.
	semanticsAcquiring = 0x2 | 0x8 | 0x10
	semanticsReleasing = 0x4 | 0x8 | 0x10
)

// builtins has the first register of each built-in variable, by its number.
var builtins = map[uint32]Reg{
	24: GroupCount, 25: GroupSize, 26: GroupID, 27: LocalID, 28: GlobalID, 29: Rank,
	31: GlobalSize, 32: GroupSize, 33: GridOffset,
}

// The opcodes.
const (
	opNop                       = 0
	opUndef                     = 1
	opName                      = 5
	opString                    = 7
	opLine                      = 8
	opExtInstImport             = 11
	opExtInst                   = 12
	opEntryPoint                = 15
	opExecutionMode             = 16
	opTypeVoid                  = 19
	opTypeBool                  = 20
	opTypeInt                   = 21
	opTypeFloat                 = 22
	opTypeVector                = 23
	opTypeArray                 = 28
	opTypeStruct                = 30
	opTypePointer               = 32
	opTypeForwardPointer        = 39
	opConstantTrue              = 41
	opConstantFalse             = 42
	opConstant                  = 43
	opConstantComposite         = 44
	opConstantNull              = 46
	opSpecConstantTrue          = 48
	opSpecConstantFalse         = 49
	opSpecConstant              = 50
	opSpecConstantComposite     = 51
	opSpecConstantOp            = 52
	opFunction                  = 54
	opFunctionParameter         = 55
	opFunctionEnd               = 56
	opFunctionCall              = 57
	opVariable                  = 59
	opLoad                      = 61
	opStore                     = 62
	opCopyMemory                = 63
	opCopyMemorySized           = 64
	opAccessChain               = 65
	opInBoundsAccessChain       = 66
	opPtrAccessChain            = 67
	opInBoundsPtrAccessChain    = 70
	opDecorate                  = 71
	opGroupDecorate             = 74
	opVectorShuffle             = 79
	opCompositeConstruct        = 80
	opCompositeExtract          = 81
	opCompositeInsert           = 82
	opCopyObject                = 83
	opConvertFToU               = 109
	opConvertFToS               = 110
	opConvertSToF               = 111
	opConvertUToF               = 112
	opUConvert                  = 113
	opSConvert                  = 114
	opFConvert                  = 115
	opConvertPtrToU             = 117
	opConvertUToPtr             = 120
	opPtrCastToGeneric          = 121
	opGenericCastToPtr          = 122
	opBitcast                   = 124
	opSNegate                   = 126
	opFNegate                   = 127
	opIAdd                      = 128
	opFAdd                      = 129
	opISub                      = 130
	opFSub                      = 131
	opIMul                      = 132
	opFMul                      = 133
	opUDiv                      = 134
	opSDiv                      = 135
	opFDiv                      = 136
	opUMod                      = 137
	opSRem                      = 138
	opFRem                      = 140
	opVectorTimesScalar         = 142
	opIsNan                     = 156
	opIsInf                     = 157
	opOrdered                   = 162
	opUnordered                 = 163
	opLogicalEqual              = 164
	opLogicalNotEqual           = 165
	opLogicalOr                 = 166
	opLogicalAnd                = 167
	opLogicalNot                = 168
	opSelect                    = 169
	opIEqual                    = 170
	opINotEqual                 = 171
	opUGreaterThan              = 172
	opSGreaterThan              = 173
	opUGreaterThanEqual         = 174
	opSGreaterThanEqual         = 175
	opULessThan                 = 176
	opSLessThan                 = 177
	opULessThanEqual            = 178
	opSLessThanEqual            = 179
	opFOrdEqual                 = 180
	opFUnordEqual               = 181
	opFOrdNotEqual              = 182
	opFUnordNotEqual            = 183
	opFOrdLessThan              = 184
	opFUnordLessThan            = 185
	opFOrdGreaterThan           = 186
	opFUnordGreaterThan         = 187
	opFOrdLessThanEqual         = 188
	opFUnordLessThanEqual       = 189
	opFOrdGreaterThanEqual      = 190
	opFUnordGreaterThanEqual    = 191
	opShiftRightLogical         = 194
	opShiftRightArithmetic      = 195
	opShiftLeftLogical          = 196
	opBitwiseOr                 = 197
	opBitwiseXor                = 198
	opBitwiseAnd                = 199
	opNot                       = 200
	opBitCount                  = 205
	opControlBarrier            = 224
	opMemoryBarrier             = 225
	opAtomicLoad                = 227
	opAtomicStore               = 228
	opAtomicExchange            = 229
	opAtomicCompareExchange     = 230
	opAtomicCompareExchangeWeak = 231
	opAtomicIIncrement          = 232
	opAtomicIDecrement          = 233
	opAtomicIAdd                = 234
	opAtomicISub                = 235
	opAtomicSMin                = 236
	opAtomicUMin                = 237
	opAtomicSMax                = 238
	opAtomicUMax                = 239
	opAtomicAnd                 = 240
	opAtomicOr                  = 241
	opAtomicXor                 = 242
	opPhi                       = 245
	opLoopMerge                 = 246
	opSelectionMerge            = 247
	opLabel                     = 248
	opBranch                    = 249
	opBranchConditional         = 250
	opSwitch                    = 251
	opReturn                    = 253
	opReturnValue               = 254
	opUnreachable               = 255
	opLifetimeStart             = 256
	opLifetimeStop              = 257
	opGroupAll                  = 261
	opGroupAny                  = 262
	opNoLine                    = 317
	opPtrEqual                  = 401
	opPtrNotEqual               = 402
	opSubgroupShuffle           = 5571 // of SPV_INTEL_subgroups
)
