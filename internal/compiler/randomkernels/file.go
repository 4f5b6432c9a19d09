package randomkernels

import (
	"fmt"
	"go/format"
)

// preamble imports all that any kernel may use, and uses each import itself.
const preamble = `package %s

import (
	"bytes"
	"cmp"
	"crypto/subtle"
	"encoding/binary"
	"hash/fnv"
	"io"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels/lib"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/math32"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

var _ = []any{
	bytes.Equal, cmp.Or[int], subtle.ConstantTimeEq, binary.Size, fnv.New32, io.SeekEnd,
	math.Abs, bits.Len, cmplx.Conj, slices.Max[[]int], atomic.AddInt32, math32.Abs, subgroup.Of,
}
`

// File returns the kernel as a formatted file of the package of that name.
func (k *Kernel) File(pkg string) ([]byte, error) {
	return format.Source([]byte(fmt.Sprintf(preamble, pkg) + "\n" + k.Source))
}
