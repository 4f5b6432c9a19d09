// Package fusing is the layout of fused entries, on which the compiler and the
// engine agree. Users' generated files depend on it, so it changes only with the
// manifest's version.
//
// One launch of a kernel's fused entry stands for many launches of the kernel,
// each of which is a row of a table. The entry's parameters are, in order:
//   - a pointer to the table;
//   - a 32-bit shift: a group's ID along the third axis, shifted right by it, is
//     its row, and the bits that are shifted out are its ID within the row;
//   - the kernel's own pointers to local memory;
//   - in SPIR-V alone, a pointer to local memory for each variable that is Passed.
//
// A row starts with the 32-bit counts of its groups along the three axes. From
// [ArgsAt] on it has a [Word] for each parameter that package manifest lists, but
// for those of the variables that are Passed. The word of a pointer to local
// memory is not read.
package fusing

const (
	// Word is the room of each argument, in a row and in a launch of the entry.
	Word = 8
	// ArgsAt is where a row's arguments start.
	ArgsAt = 16
	// RowAlign is the alignment of a table, and of each row.
	RowAlign = 16
)

// The offsets in the arguments of a launch of the entry.
const (
	TableAt = 0
	ShiftAt = Word
	LocalAt = 2 * Word
)

// RowSize returns the size of a row that has so many words of arguments.
func RowSize(words int) int { return (ArgsAt + words*Word + RowAlign - 1) &^ (RowAlign - 1) }

// Suffix follows the kernel's name in that of its entry. An entry is alone in its module, so no name can clash.
const Suffix = "_fused"
