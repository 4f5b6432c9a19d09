package ir

import "slices"

// pointerSources has, for each Var that holds a pointer, the Params, Addresses, Pointers and Views that it may come from.
type pointerSources map[*Var][]*Value

func (k *Kernel) pointerSources() pointerSources {
	sources := pointerSources{}
	for again := true; again; {
		again = false
		for _, v := range k.Code {
			if v.Op != Set || !v.Var.Type.IsPointer() {
				continue
			}
			for _, source := range sources.of(v.Args[0]) {
				if !slices.Contains(sources[v.Var], source) {
					sources[v.Var] = append(sources[v.Var], source)
					again = true
				}
			}
		}
	}
	return sources
}

func (s pointerSources) of(p *Value) []*Value {
	switch p.Op {
	case Param, Address, Pointer:
		return []*Value{p}
	case Get:
		return s[p.Var]
	case Offset:
		return s.of(p.Args[0])
	case View:
		return append(slices.Clone(s.of(p.Args[0])), p)
	}
	return nil
}

// roots leaves out the Views.
func (s pointerSources) roots(p *Value) []*Value {
	return slices.DeleteFunc(slices.Clone(s.of(p)), func(v *Value) bool { return v.Op == View })
}

func isTable(root *Value) bool { return root.Op == Address && !root.Object.Exported }

// markConstantLoads finds those from Global memory whose every source is constant.
func (k *Kernel) markConstantLoads(isConstant func(root *Value) bool) {
	sources := k.pointerSources()
	changes := func(root *Value) bool { return !isConstant(root) }
	for _, v := range k.Code {
		if v.Op == Load && v.Args[0].Type == Global {
			roots := sources.roots(v.Args[0])
			v.Constant = len(roots) > 0 && !slices.ContainsFunc(roots, changes)
		}
	}
}
