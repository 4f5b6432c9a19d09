//go:build !hoist_nogpu && !hoist_portable

#include "textflag.h"

GLOBL ·enterAddr(SB), NOPTR|RODATA, $8
DATA ·enterAddr(SB)/8, $enter<>(SB)

// enter follows the System V convention, and is
//
//	int enter(uintptr_t b[15]) {
//		int status = b[13] ? b[13](b[14]) : 0;
//		return status ? status : b[12](b[0], ..., b[11]);
//	}
TEXT enter<>(SB), NOSPLIT|NOFRAME, $0
	ADJSP $56 // six arguments and b, which also aligns the stack to 16 bytes
	MOVQ  DI, 48(SP)
	MOVQ  104(DI), AX
	TESTQ AX, AX
	JEQ   main
	MOVQ  112(DI), DI
	CALL  AX
	TESTL AX, AX
	JNE   done

main:
	MOVQ 48(SP), R11
	MOVQ 48(R11), AX
	MOVQ AX, 0(SP)
	MOVQ 56(R11), AX
	MOVQ AX, 8(SP)
	MOVQ 64(R11), AX
	MOVQ AX, 16(SP)
	MOVQ 72(R11), AX
	MOVQ AX, 24(SP)
	MOVQ 80(R11), AX
	MOVQ AX, 32(SP)
	MOVQ 88(R11), AX
	MOVQ AX, 40(SP)
	MOVQ 0(R11), DI
	MOVQ 8(R11), SI
	MOVQ 16(R11), DX
	MOVQ 24(R11), CX
	MOVQ 32(R11), R8
	MOVQ 40(R11), R9
	MOVQ 96(R11), AX
	CALL AX

done:
	ADJSP $-56
	RET
