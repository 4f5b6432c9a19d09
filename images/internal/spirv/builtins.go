package spirv

import (
	"slices"
	"strconv"
	"strings"
)

// builtinFamilies are the prefixes of OpenCL C's functions that are not in
// the extended instruction set under their own name.
var builtinFamilies = []string{
	"async_work_group_", "atom_", "atomic_", "convert_", "get_", "intel_", "read_image", "sub_group_",
	"vload", "vstore", "work_group_", "write_image",
}

var otherBuiltins = strings.Fields(`all any barrier clamp dot isequal isfinite isgreater isgreaterequal isinf
	isless islessequal islessgreater isnan isnormal isnotequal isordered isunordered max mem_fence min
	read_mem_fence signbit to_global to_local to_private wait_group_events write_mem_fence`)

// IsBuiltin reports whether the driver supplies the function or variable
// that a module imports under this name.
func IsBuiltin(name string) bool {
	base, mangled := unmangle(name)
	for _, prefix := range []string{"__spirv_", "__builtin_", "__translate_", "__to_", "llvm."} {
		if strings.HasPrefix(base, prefix) {
			return true
		}
	}
	if !mangled {
		return name == "printf"
	}
	for _, prefix := range builtinFamilies {
		if strings.HasPrefix(base, prefix) {
			return true
		}
	}
	names := loadGrammar().openCLNames
	return names[base] || names["s_"+base] || names["u_"+base] || slices.Contains(otherBuiltins, base)
}

// unmangle returns the name of a C++ function that is in no namespace.
func unmangle(name string) (base string, ok bool) {
	sized, ok := strings.CutPrefix(name, "_Z")
	rest := strings.TrimLeft(sized, "0123456789")
	length, err := strconv.Atoi(sized[:len(sized)-len(rest)])
	if !ok || err != nil || length > len(rest) {
		return name, false
	}
	return rest[:length], true
}
