package source

import (
	"go/types"
	"slices"
)

// KernelsPath is that of package kernels.
const KernelsPath = "github.com/hoist-gpu/hoist/kernels"

// Fields returns those of a struct that a launch passes: they are not blank, and have a size.
// Package layout finds the same at run time.
func Fields(s *types.Struct) []*types.Var {
	return slices.DeleteFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return f.Name() == "_" || IsEmpty(f.Type()) })
}

// IsEmpty reports whether t has no size.
func IsEmpty(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Array:
		return u.Len() == 0 || IsEmpty(u.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return !IsEmpty(f.Type()) })
	}
	return false
}

// HoldsSlices reports whether t is a struct with a field that is a slice, or is
// such a struct. As a kernel's parameter, it is passed field by field. A kernels.ItemVar
// does not count, since only a kernel can make one.
func HoldsSlices(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	return ok && !IsOfKernels(t, "ItemVar") && slices.ContainsFunc(Fields(s), func(f *types.Var) bool {
		_, isSlice := f.Type().Underlying().(*types.Slice)
		return isSlice || HoldsSlices(f.Type())
	})
}

// IsLocalSlice reports whether t is a kernels.LocalSlice.
func IsLocalSlice(t types.Type) bool { return IsOfKernels(t, "LocalSlice") }

// IsReadOnly reports whether t is a kernels.ReadOnly.
func IsReadOnly(t types.Type) bool { return IsOfKernels(t, "ReadOnly") }

// IsOfKernels reports whether t is the type of that name in package kernels.
func IsOfKernels(t types.Type, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == KernelsPath
}
