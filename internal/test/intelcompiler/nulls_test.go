package intelcompiler

import (
	"encoding/binary"
	"slices"
)

const (
	headerWords     = 5
	opTypeBool      = 20
	opTypeInt       = 21
	opTypeFloat     = 22
	opConstantFalse = 42
	opConstant      = 43
	opConstantNull  = 46
)

// withoutScalarNulls writes each OpConstantNull of a scalar type as the zero
// that it stands for. Such nulls are valid, and clang emits them. But the
// compiler reads SPIR-V with Debian's translator 14.0.0, which has an assertion
// against them. The translator's later releases accept them.
//
// The module has been parsed, so its instructions are whole.
func withoutScalarNulls(module []byte) []byte {
	words := make([]uint32, len(module)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(module[4*i:])
	}
	out := slices.Clone(words[:headerWords])
	// bits has the width of each scalar type, by its id. That of a boolean is 1.
	bits := map[uint32]uint32{}
	for rest := words[headerWords:]; len(rest) > 0; rest = rest[rest[0]>>16:] {
		instruction := rest[:rest[0]>>16]
		switch instruction[0] & 0xffff {
		case opTypeBool:
			bits[instruction[1]] = 1
		case opTypeInt, opTypeFloat:
			bits[instruction[1]] = instruction[2]
		case opConstantNull:
			typeID, id := instruction[1], instruction[2]
			switch width := bits[typeID]; {
			case width == 1:
				instruction = []uint32{3<<16 | opConstantFalse, typeID, id}
			case width > 32:
				instruction = []uint32{5<<16 | opConstant, typeID, id, 0, 0}
			case width > 0:
				instruction = []uint32{4<<16 | opConstant, typeID, id, 0}
			}
		}
		out = append(out, instruction...)
	}
	return bytesOf(out)
}

func bytesOf(words []uint32) (module []byte) {
	for _, word := range words {
		module = binary.LittleEndian.AppendUint32(module, word)
	}
	return module
}
