package optimize

import "github.com/hoist-gpu/hoist/internal/compiler/ir"

func Kernel(k *ir.Kernel) {
	var code []*ir.Value
	for _, v := range k.Code {
		if v.Op != ir.Declare {
			code = append(code, v)
		}
	}
	k.Code = code
}
