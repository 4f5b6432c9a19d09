//go:build !hoist_nogpu

#include "textflag.h"

GLOBL ·chainAddr(SB), NOPTR|RODATA, $8
DATA ·chainAddr(SB)/8, $chain<>(SB)

// chain follows the System V convention, and is
//
//	int chain(a1, ..., a12, fn, prelude, arg) {
//		int status = prelude(arg);
//		return status ? status : fn(a1, ..., a12);
//	}
//
// On entry a1 to a6 are in registers, and a7 is at 8(SP). Jumping to fn leaves
// a7 to a12 where it expects them.
TEXT chain<>(SB), NOSPLIT|NOFRAME, $0
	ADJSP $56 // six registers, and alignment to 16 bytes
	MOVQ  DI, 0(SP)
	MOVQ  SI, 8(SP)
	MOVQ  DX, 16(SP)
	MOVQ  CX, 24(SP)
	MOVQ  R8, 32(SP)
	MOVQ  R9, 40(SP)
	MOVQ  120(SP), AX // prelude
	MOVQ  128(SP), DI // arg
	CALL  AX
	MOVQ  0(SP), DI
	MOVQ  8(SP), SI
	MOVQ  16(SP), DX
	MOVQ  24(SP), CX
	MOVQ  32(SP), R8
	MOVQ  40(SP), R9
	ADJSP $-56
	TESTL AX, AX
	JNE   failed
	MOVQ  56(SP), R10 // fn
	JMP   R10

failed:
	RET
