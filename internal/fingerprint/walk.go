package fingerprint

import (
	"go/ast"
	"go/token"
	"slices"
)

// walk finds the declarations that a package's kernels and globals may reach.
//
// Without types it cannot tell whose method a selector names. So a method
// counts once its type has been reached, and its name has been used anywhere.
type walk struct {
	*finder
	root    *folder
	folders map[string]*folder
	reached []*declaration

	// selected has the names that follow a dot, or are methods of an interface.
	selected map[string]bool
	// exportedMethods is set once the standard library may call any of them.
	exportedMethods bool
	// waiting has the methods of reached types, whose names are not yet in use.
	waiting   []*declaration
	receivers map[receiver]bool

	partial bool
	// err is the first failure, which ends the walk.
	err error
}

type receiver struct {
	folder *folder
	name   string
}

func newWalk(f *finder) *walk {
	return &walk{finder: f, folders: map[string]*folder{}, selected: map[string]bool{}, receivers: map[receiver]bool{}}
}

func (w *walk) run() error {
	w.root, w.err = readFolder(w.dir, "")
	if w.err != nil {
		return w.err
	}
	for _, f := range w.root.files {
		for _, d := range f.declared {
			if d.marked() {
				w.reachName(w.root, d.names...)
			}
		}
	}
	for next := 0; next < len(w.reached) && w.err == nil; next++ {
		w.visit(w.reached[next])
		if next == len(w.reached)-1 {
			w.reachMethods()
		}
	}
	return w.err
}

func (w *walk) reachName(p *folder, names ...string) {
	for _, name := range names {
		for _, d := range p.named[name] {
			w.reach(d)
		}
	}
}

func (w *walk) reach(d *declaration) {
	if d.reached {
		return
	}
	d.reached = true
	w.reached = append(w.reached, d)
	if d.kind == token.TYPE {
		w.awaitMethods(d.file.folder, d.names[0])
	}
}

func (w *walk) awaitMethods(p *folder, name string) {
	if w.receivers[receiver{p, name}] {
		return
	}
	w.receivers[receiver{p, name}] = true
	w.waiting = append(w.waiting, p.methods[name]...)
	for _, alias := range p.aliases[name] {
		w.awaitMethods(p, alias)
	}
}

func (w *walk) reachMethods() {
	for _, d := range w.waiting {
		name := d.node.(*ast.FuncDecl).Name
		if w.selected[name.Name] || w.exportedMethods && name.IsExported() {
			w.reach(d)
		}
	}
	w.waiting = slices.DeleteFunc(w.waiting, func(d *declaration) bool { return d.reached })
}

// visit reaches all that d names.
func (w *walk) visit(d *declaration) {
	var inspect func(ast.Node) bool
	inspect = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.InterfaceType:
			for _, method := range n.Methods.List {
				for _, name := range method.Names {
					w.selected[name.Name] = true
				}
			}
		case *ast.SelectorExpr:
			if !w.visitQualified(d, n) {
				w.selected[n.Sel.Name] = true
				ast.Inspect(n.X, inspect)
			}
			return false
		case *ast.Ident:
			w.visitName(d, n)
		}
		return true
	}
	for _, part := range slices.Concat(d.parts(), d.listedTypes()) {
		ast.Inspect(part, inspect)
	}
}

// parts returns the syntax that gives d its meaning, less the names that it declares.
func (d *declaration) parts() (parts []ast.Node) {
	switch n := d.node.(type) {
	case *ast.FuncDecl:
		parts = append(parts, n.Type)
		if n.Recv != nil {
			parts = append(parts, n.Recv)
		}
		if n.Body != nil {
			parts = append(parts, n.Body)
		}
	case *ast.ValueSpec:
		if d.repeated != nil {
			n = d.repeated
		}
		if n.Type != nil {
			parts = append(parts, n.Type)
		}
		for _, value := range n.Values {
			parts = append(parts, value)
		}
	default:
		parts = append(parts, n)
	}
	return parts
}

func (w *walk) visitName(d *declaration, id *ast.Ident) {
	if d.file.isLocal(id) {
		return
	}
	w.reachName(d.file.folder, id.Name)
	if id.Name == "error" {
		w.selected["Error"] = true
	}
	if id.IsExported() {
		for _, path := range d.file.importsNamed(".") {
			w.reachImported(d, path, id.Name)
		}
	}
}

// visitQualified reports whether e names a member of an imported package, and reaches that.
func (w *walk) visitQualified(d *declaration, e *ast.SelectorExpr) bool {
	path := w.qualifier(d.file, e)
	if path != "" {
		w.reachImported(d, path, e.Sel.Name)
	}
	return path != ""
}

// qualifier returns the path of the imported package whose member e names, or nothing.
func (w *walk) qualifier(f *file, e *ast.SelectorExpr) string {
	id, ok := e.X.(*ast.Ident)
	if !ok || id.Obj != nil {
		return ""
	}
	if path := f.knownImport(id.Name); path != "" {
		return path
	}
	return w.listedImport(f, id.Name)
}

func (w *walk) reachImported(from *declaration, path, name string) {
	from.imports = append(from.imports, path)
	if p := w.imported(path); p != nil {
		w.reachName(p, name)
	}
}
