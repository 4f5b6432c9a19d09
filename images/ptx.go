package images

import (
	"strings"

	"github.com/hoist-gpu/hoist/images/internal/ptx"
)

// parsePTX describes normalized text.
func parsePTX(text []byte) (*Image, error) {
	m, err := ptx.Parse(text)
	if err != nil {
		return nil, err
	}
	image := &Image{Format: PTX, Version: m.Version, Arch: m.Target, Float64: m.Float64, Data: m.Text}
	for _, v := range m.Variables {
		switch {
		case isDynamicShared(v):
		case v.External:
			image.Imports = append(image.Imports, v.Name)
		case (v.Space == ".global" || v.Space == ".const") && !isOpaquePTXType(v.Type) && !isCompilerMade(v.Name):
			image.Globals = append(image.Globals, Global{Name: v.Name, Size: v.Size})
		}
	}
	dynamicLocal := dynamicLocalUses(m)
	for _, f := range m.Functions {
		switch {
		case !f.Defined:
			if !isCUDABuiltin(f.Name) {
				image.Imports = append(image.Imports, strings.TrimPrefix(f.Name, kernelBodyPrefix))
			}
		case f.Kernel:
			k := Kernel{
				Name: f.Name, Params: make([]Param, len(f.Params)), DynamicLocal: dynamicLocal[f.Name],
				RequiredGroup: f.GroupSize, MaxGroup: f.MaxGroupSize,
			}
			for i, p := range f.Params {
				k.Params[i] = Param{Name: ptxParamName(f.Name, p.Name), Type: ptxParamType(p)}
			}
			image.Kernels = append(image.Kernels, k)
		case f.Visible && !strings.HasPrefix(f.Name, kernelBodyPrefix):
			image.Exports = append(image.Exports, f.Name)
		}
	}
	return image, nil
}

// ptxParamName drops the names that compilers make from a position.
func ptxParamName(kernel, name string) string {
	if rest, ok := strings.CutPrefix(name, kernel); ok && strings.HasPrefix(rest, "_param_") {
		return ""
	}
	return strings.Clone(name) // so that it does not keep a copy of the text alive
}

// ptxParamType claims no more than the text proves, since a wrong claim would
// refuse a right argument.
func ptxParamType(p ptx.Variable) *Type {
	t := &Type{Kind: Bits, Size: p.Size, Align: p.Align}
	switch class := p.Type[1]; {
	case isOpaquePTXType(p.Type):
		t.Kind = Opaque
	case p.Aggregate:
	case p.PointsTo == ".shared":
		return pointerType(Local)
	case p.Size == 8 && (p.PointsTo != "" || p.Use&ptx.AsAddress != 0):
		t = pointerType(Pointer)
		if p.TargetAlign > 1 {
			t.Elem = &Type{Kind: Bits, Align: p.TargetAlign}
		}
	case p.Type == ".f32", p.Type == ".f64":
		t.Kind = Float
	case class == 's', class == 'u' && p.Size < 8:
		t.Kind = Int
	case p.Use == ptx.AsFloat:
		t.Kind = Float
	case p.Use == ptx.AsInteger && p.Size < 8:
		t.Kind = Int
	}
	return t
}

func isOpaquePTXType(name string) bool { return strings.HasSuffix(name, "ref") }

func isDynamicShared(v ptx.Variable) bool { return v.External && v.Space == ".shared" && v.Size == 0 }

// isCompilerMade reports whether a name is one that the compiler made up, for
// a string literal, a static variable or the like.
func isCompilerMade(name string) bool {
	return strings.Contains(name, "$") || strings.Contains(name, "_INTERNAL_") ||
		strings.HasPrefix(name, "__unnamed_") || strings.HasPrefix(name, "__nv_")
}

// isCUDABuiltin reports whether NVIDIA's driver supplies a function.
func isCUDABuiltin(name string) bool {
	switch name {
	case "vprintf", "vfprintf", "malloc", "free", "__assertfail", "__profile":
		return true
	}
	return strings.HasPrefix(name, "__cuda_")
}

// dynamicLocalUses follows mentions backwards from each extern __shared__
// array, so that each function is visited once.
func dynamicLocalUses(m *ptx.Module) map[string]Use {
	var arrays, unknown []string
	for _, v := range m.Variables {
		if isDynamicShared(v) {
			arrays = append(arrays, v.Name)
		}
	}
	mentionedBy := map[string][]string{}
	for _, f := range m.Functions {
		for _, name := range f.Mentions {
			mentionedBy[name] = append(mentionedBy[name], f.Name)
		}
		if !f.Defined && !isCUDABuiltin(f.Name) || f.CallsIndirectly && len(arrays) > 0 {
			unknown = append(unknown, f.Name)
		}
	}
	uses := map[string]Use{}
	spread := func(pending []string, use Use) {
		for i := 0; i < len(pending); i++ {
			if name := pending[i]; uses[name] == "" {
				uses[name] = use
				pending = append(pending, mentionedBy[name]...)
			}
		}
	}
	spread(arrays, Used)
	spread(unknown, MaybeUsed)
	return uses
}
