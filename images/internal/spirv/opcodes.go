package spirv

// The opcodes that describe a module to its user.
const (
	OpName                  = 5
	OpEntryPoint            = 15
	OpExecutionMode         = 16
	OpTypeBool              = 20
	OpTypeInt               = 21
	OpTypeFloat             = 22
	OpTypeVector            = 23
	OpTypeImage             = 25
	OpTypeSampler           = 26
	OpTypeSampledImage      = 27
	OpTypeArray             = 28
	OpTypeStruct            = 30
	OpTypePointer           = 32
	OpTypeEvent             = 34
	OpTypeDeviceEvent       = 35
	OpTypeReserveId         = 36
	OpTypeQueue             = 37
	OpTypePipe              = 38
	OpSpecConstantTrue      = 48
	OpSpecConstantFalse     = 49
	OpSpecConstant          = 50
	OpFunction              = 54
	OpFunctionParameter     = 55
	OpVariable              = 59
	OpDecorate              = 71
	OpGroupDecorate         = 74
	OpExecutionModeId       = 331
	OpTypeUntypedPointerKHR = 4417
	OpUntypedVariableKHR    = 4418
)

// The opcodes that only this package names.
const (
	opUndef                                   = 1
	opSourceContinued                         = 2
	opSource                                  = 3
	opSourceExtension                         = 4
	opMemberName                              = 6
	opString                                  = 7
	opLine                                    = 8
	opExtension                               = 10
	opExtInstImport                           = 11
	opExtInst                                 = 12
	opMemoryModel                             = 14
	opCapability                              = 17
	opTypeVoid                                = 19
	opTypeMatrix                              = 24
	opTypeFunction                            = 33
	opTypeForwardPointer                      = 39
	opConstantTrue                            = 41
	opConstantFalse                           = 42
	opConstant                                = 43
	opConstantComposite                       = 44
	opConstantNull                            = 46
	opSpecConstantComposite                   = 51
	opSpecConstantOp                          = 52
	opFunctionEnd                             = 56
	opFunctionCall                            = 57
	opLoad                                    = 61
	opStore                                   = 62
	opCopyMemory                              = 63
	opCopyMemorySized                         = 64
	opAccessChain                             = 65
	opInBoundsAccessChain                     = 66
	opPtrAccessChain                          = 67
	opInBoundsPtrAccessChain                  = 70
	opMemberDecorate                          = 72
	opDecorationGroup                         = 73
	opGroupMemberDecorate                     = 75
	opVectorExtractDynamic                    = 77
	opVectorInsertDynamic                     = 78
	opVectorShuffle                           = 79
	opCompositeConstruct                      = 80
	opCompositeExtract                        = 81
	opCompositeInsert                         = 82
	opCopyObject                              = 83
	opConvertFToU                             = 109
	opConvertFToS                             = 110
	opConvertSToF                             = 111
	opConvertUToF                             = 112
	opUConvert                                = 113
	opSConvert                                = 114
	opFConvert                                = 115
	opConvertPtrToU                           = 117
	opSatConvertSToU                          = 118
	opSatConvertUToS                          = 119
	opConvertUToPtr                           = 120
	opPtrCastToGeneric                        = 121
	opGenericCastToPtr                        = 122
	opGenericCastToPtrExplicit                = 123
	opBitcast                                 = 124
	opSNegate                                 = 126
	opFNegate                                 = 127
	opIAdd                                    = 128
	opFAdd                                    = 129
	opISub                                    = 130
	opFSub                                    = 131
	opIMul                                    = 132
	opFMul                                    = 133
	opUDiv                                    = 134
	opSDiv                                    = 135
	opFDiv                                    = 136
	opUMod                                    = 137
	opSRem                                    = 138
	opSMod                                    = 139
	opFRem                                    = 140
	opFMod                                    = 141
	opVectorTimesScalar                       = 142
	opMatrixTimesScalar                       = 143
	opVectorTimesMatrix                       = 144
	opMatrixTimesVector                       = 145
	opMatrixTimesMatrix                       = 146
	opOuterProduct                            = 147
	opDot                                     = 148
	opIAddCarry                               = 149
	opISubBorrow                              = 150
	opUMulExtended                            = 151
	opSMulExtended                            = 152
	opAny                                     = 154
	opAll                                     = 155
	opLogicalEqual                            = 164
	opLogicalNotEqual                         = 165
	opLogicalOr                               = 166
	opLogicalAnd                              = 167
	opLogicalNot                              = 168
	opSelect                                  = 169
	opIEqual                                  = 170
	opSLessThanEqual                          = 179
	opFUnordGreaterThanEqual                  = 191
	opShiftRightLogical                       = 194
	opShiftRightArithmetic                    = 195
	opShiftLeftLogical                        = 196
	opBitwiseOr                               = 197
	opBitwiseXor                              = 198
	opBitwiseAnd                              = 199
	opNot                                     = 200
	opBitReverse                              = 204
	opBitCount                                = 205
	opAtomicLoad                              = 227
	opAtomicStore                             = 228
	opAtomicExchange                          = 229
	opAtomicIIncrement                        = 232
	opAtomicXor                               = 242
	opPhi                                     = 245
	opLoopMerge                               = 246
	opSelectionMerge                          = 247
	opLabel                                   = 248
	opBranch                                  = 249
	opBranchConditional                       = 250
	opSwitch                                  = 251
	opReturn                                  = 253
	opReturnValue                             = 254
	opUnreachable                             = 255
	opLifetimeStart                           = 256
	opLifetimeStop                            = 257
	opGroupAsyncCopy                          = 259
	opEnqueueKernel                           = 292
	opGetKernelPreferredWorkGroupSizeMultiple = 296
	opNoLine                                  = 317
	opGetKernelLocalSizeForSubgroupCount      = 325
	opGetKernelMaxNumSubgroups                = 326
	opModuleProcessed                         = 330
	opDecorateId                              = 332
	opPtrEqual                                = 401
	opPtrNotEqual                             = 402
	opPtrDiff                                 = 403
	opUntypedAccessChainKHR                   = 4419
	opUntypedInBoundsAccessChainKHR           = 4420
	opUntypedPtrAccessChainKHR                = 4423
	opUntypedInBoundsPtrAccessChainKHR        = 4424
	opExtInstWithForwardRefsKHR               = 4433
	opAbortKHR                                = 5121
	opAsmTargetINTEL                          = 5609
	opAsmINTEL                                = 5610
	opAtomicFMinEXT                           = 5614
	opAtomicFMaxEXT                           = 5615
	opDecorateString                          = 5632
	opMemberDecorateString                    = 5633
	opAliasDomainDeclINTEL                    = 5911
	opAliasScopeDeclINTEL                     = 5912
	opAliasScopeListDeclINTEL                 = 5913
	opAtomicFAddEXT                           = 6035
)

// Functions of OpenCL's extended instruction set.
const (
	openCLPrintf   = 184
	openCLPrefetch = 185
)

// Storage classes.
const (
	UniformConstant = 0
	storageInput    = 1
	Workgroup       = 4
	CrossWorkgroup  = 5
	storageFunction = 7
	storageGeneric  = 8
)

// Decorations.
const (
	SpecID            = 1
	CPacked           = 10
	BuiltIn           = 11
	Constant          = 22
	FuncParamAttr     = 38
	LinkageAttributes = 41
	Alignment         = 44
	HostAccess        = 6188
	// HostAccessDraft is HostAccess as compilers wrote it before it was registered.
	HostAccessDraft = 6147
)

// Values of other enumerations.
const (
	ByVal       = 2  // a FuncParamAttr
	Import      = 1  // a linkage type
	LocalSize   = 17 // an execution mode
	LocalSizeID = 38 // an execution mode

	modelKernel  = 6
	addressing32 = 1
	addressing64 = 2
	memoryOpenCL = 2

	// firstVendorValue starts the range of opcodes and enumerants that extensions take.
	firstVendorValue = 4096
)
