//go:build !hoist_portable

#include "textflag.h"

// func prefetch(p unsafe.Pointer, offset, size uintptr)
TEXT ·prefetch(SB), NOSPLIT, $0-24
	MOVQ p+0(FP), AX
	ADDQ offset+8(FP), AX
	MOVQ size+16(FP), CX
	ADDQ AX, CX
	ANDQ $-64, AX

line:
	// This is PREFETCHW (AX), which the assembler lacks.
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08
	ADDQ $64, AX
	CMPQ AX, CX
	JCS  line
	RET
