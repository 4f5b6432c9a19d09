package bindgen

import (
	"fmt"
	"go/types"
	"strconv"
	"strings"

	"github.com/hoist-gpu/hoist/internal/compiler"
)

// ForPackage returns the bindings of compiled Go kernels, as a type of that name in their package.
func ForPackage(name string, compiled *compiler.Output) ([]byte, error) {
	root := compiled.Root
	f, err := newFile(root.Dir, root.Name, name)
	if err != nil {
		return nil, err
	}
	show := func(t types.Type) string {
		return types.TypeString(t, func(p *types.Package) string {
			if p == root.Types {
				return ""
			}
			return f.use(p.Path(), p.Name())
		})
	}
	for _, k := range compiled.Kernels {
		f.addKernel(f.goKernel(k.Func, show))
	}
	for _, v := range compiled.Globals {
		elem := v.Type()
		if array, ok := types.Unalias(elem).(*types.Array); ok {
			elem = array.Elem()
		}
		f.addGlobal(global{Name: v.Name(), Method: f.members.fresh(v.Name()), Elem: show(elem)})
	}
	if f.Manifest = "`" + compiled.Manifest + "`"; !strconv.CanBackquote(strings.ReplaceAll(compiled.Manifest, "\n", "")) {
		f.Manifest = strconv.Quote(compiled.Manifest)
	}
	return f.render()
}

func (f *file) goKernel(fn *types.Func, show func(types.Type) string) kernel {
	k := kernel{Name: fn.Name(), Method: f.members.fresh(fn.Name())}
	var all []string
	for v := range fn.Signature().Params().Variables() {
		p := param{v.Name(), show(v.Type())}
		all = append(all, p.Type)
		if slice, ok := v.Type().Underlying().(*types.Slice); ok {
			if strings.HasPrefix(types.Unalias(v.Type()).String(), module+"kernels.LocalSlice[") {
				p.Type = f.local(show(slice.Elem()))
			} else {
				p.Type = f.buffer(show(slice.Elem()))
			}
		}
		k.Params = append(k.Params, p)
	}
	k.Func, k.Params = fmt.Sprintf("func(%s)", strings.Join(all, ", ")), k.Params[1:]
	return k
}
