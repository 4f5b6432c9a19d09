package bindgen

import (
	"context"
	"fmt"
	"go/types"
	"strings"

	"github.com/hoist-gpu/hoist/internal/compiler"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
	"github.com/hoist-gpu/hoist/internal/fingerprint"
	// The generated test imports it, so go mod vendor has to copy it along with the command.
	_ "github.com/hoist-gpu/hoist/kernels/gentest"
)

// Fingerprint returns what the test of a package's bindings is to compare its source with.
func Fingerprint(ctx context.Context, dir string) (string, error) {
	taken, err := fingerprint.Take(ctx, dir)
	if err != nil {
		return "", err
	}
	return taken.String(), nil
}

// ForPackage returns the bindings of compiled Go kernels, as a type of that name
// in their package, and their test. Both have that build constraint.
func ForPackage(name string, compiled *compiler.Output, constraint, fingerprint string) (text, test []byte, err error) {
	f, err := goFile(name, compiled)
	if err != nil {
		return nil, nil, err
	}
	f.Constraint, f.Manifest, f.Fingerprint = constraint, literal(compiled.Manifest), literal(fingerprint)
	text, err = f.render("bindings.tmpl")
	if err != nil {
		return nil, nil, err
	}
	test, err = f.render("test.tmpl")
	return text, test, err
}

func goFile(name string, compiled *compiler.Output) (*file, error) {
	root := compiled.Root
	f, err := newFile(root.Dir, root.Name, name)
	if err != nil {
		return nil, err
	}
	g := &goTypes{file: f, root: root.Types}
	for _, k := range compiled.Kernels {
		f.addKernel(g.kernel(k))
	}
	for _, v := range compiled.Globals {
		elem := v.Type()
		if array, ok := types.Unalias(elem).(*types.Array); ok {
			elem = array.Elem()
		}
		f.addGlobal(global{Name: v.Name(), Method: f.members.fresh(v.Name()), Elem: g.show(elem)})
	}
	return f, nil
}

func (g *goTypes) kernel(of *source.Kernel) kernel {
	k := kernel{Name: of.Name, Method: g.file.members.fresh(of.Name), Value: of.Func.Name()}
	if of.Func.Exported() {
		k.Documented = of.Func.Name()
	}
	if of.TypeArgs != nil {
		k.Value += "[" + g.showAll(of.TypeArgs) + "]"
	}
	var all []types.Type
	for v := range of.Signature.Params().Variables() {
		if all != nil {
			k.Params = append(k.Params, param{v.Name(), g.argument(v.Type(), identifier(of.Name)+identifier(v.Name()))})
		}
		all = append(all, v.Type())
	}
	k.Func = fmt.Sprintf("func(%s)", g.showAll(all))
	return k
}

func (g *goTypes) showAll(list []types.Type) string {
	var texts []string
	for _, t := range list {
		texts = append(texts, g.show(t))
	}
	return strings.Join(texts, ", ")
}
