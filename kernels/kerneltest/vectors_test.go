package kerneltest_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// reversing reverses the second vector of a into that of b, by way of the group's memory and the item's.
func reversing(bits, n int) assembly {
	a := assembly{
		bits: strconv.Itoa(bits),
		declarations: fmt.Sprintf(`
			%%vector = OpTypeVector %%uBITS %d
			%%length = OpConstant %%u64 32
			%%array = OpTypeArray %%uBITS %%length
			%%localArray = OpTypePointer Workgroup %%array
			%%ownArray = OpTypePointer Function %%array
			%%local = OpTypePointer Workgroup %%uBITS
			%%own = OpTypePointer Function %%uBITS
			%%tile = OpVariable %%localArray Workgroup`, n),
		variables: "%scratch = OpVariable %ownArray Function",
		body: fmt.Sprintf(`
			%%inTile = OpBitcast %%local %%tile
			%%inScratch = OpBitcast %%own %%scratch
			%%x = OpExtInst %%vector %%cl vloadn %%second %%a %[1]d
			%%toTile = OpExtInst %%void %%cl vstoren %%x %%second %%inTile
			%%y = OpExtInst %%vector %%cl vloadn %%second %%inTile %[1]d
			%%toScratch = OpExtInst %%void %%cl vstoren %%y %%second %%inScratch
			%%z = OpExtInst %%vector %%cl vloadn %%second %%inScratch %[1]d`, n),
	}
	parts := ""
	for i := range n {
		a.body += fmt.Sprintf("\n%%z%d = OpCompositeExtract %%uBITS %%z %d", i, i)
		parts = fmt.Sprint(" %z", i, parts)
	}
	a.body += "\n%reversed = OpCompositeConstruct %vector" + parts + "\n%toB = OpExtInst %void %cl vstoren %reversed %second %b"
	return a
}

func TestVectorsOfEveryShapePassThroughEveryKindOfMemory(t *testing.T) {
	r := start(t)
	for _, size := range []int{1, 2, 4, 8} {
		for _, n := range []int{2, 4, 8, 16} {
			data := make([]byte, 2*n*size)
			for i := range data {
				data[i] = byte(255 - i)
			}
			b := zeros[byte](r, len(data))
			r.ok(r.assembled(reversing(8*size, n))(single, upload(r, data...), b))
			elements := slices.Collect(slices.Chunk(data[n*size:], size))
			slices.Reverse(elements)
			assert.Equal(t, append(make([]byte, n*size), slices.Concat(elements...)...), download(r, b), "%d of %d bytes", n, size)
		}
	}
}

func TestAFindingNamesTheElementOfAVectorThatIsAtFault(t *testing.T) {
	r := start(t)
	launch, whole := r.assembled(reversing(32, 4)), zeros[byte](r, 40)
	const read, written = "  read by item 0 (item 0 of group 0)", "  written by item 0 (item 0 of group 0)"
	r.finds(launch(single, zeros[byte](r, 24), whole), "kernel k: byte 24 of a is outside its allocation of 24 bytes", read)
	r.finds(launch(single, whole, zeros[byte](r, 30)), "kernel k: byte 30 of b is outside its allocation of 30 bytes", written)

	shifted := r.assembled(assembly{bits: "8", declarations: "%vector = OpTypeVector %u32 4\n%words = OpTypePointer CrossWorkgroup %u32", body: `
		%odd = OpPtrAccessChain %global %a %second
		%p = OpBitcast %words %odd
		%x = OpExtInst %vector %cl vloadn %first %p 4`})
	r.finds(shifted(single, whole, nil), "kernel k: byte 1 of a is not aligned for a vector", read)

	partial := fresh[uint32](r, 8)
	r.ok(r.launch(r.load(testkernels.SPIRV()), "store", single, partial, int64(4), uint32(1)))
	r.finds(launch(single, partial, whole), "kernel k: byte 20 of a was never written", read)

	racing := r.assembled(assembly{declarations: "%vector = OpTypeVector %u32 4\n%third = OpConstant %u64 2", body: inTurn(
		"%p = OpPtrAccessChain %global %a %third\nOpStore %p %one",
		"%x = OpExtInst %vector %cl vloadn %first %a 4")})
	r.finds(racing(kernels.Groups(1).Group(2), whole, nil), "kernel k: race within a group on byte 8 of a",
		written, "  read by item 1 (item 1 of group 0)")
}

func TestHalvesAreConvertedInAVariableOfTheItem(t *testing.T) {
	r := start(t)
	// It rounds each float of a to a half, whose bits it leaves in b.
	a := assembly{
		declarations: "%ownShort = OpTypePointer Function %u16\n%ownHalf = OpTypePointer Function %half",
		variables:    "%cell = OpVariable %ownShort Function",
		body: `
			%asHalf = OpBitcast %ownHalf %cell
			%word = OpLoad %u32 %ai
			%x = OpBitcast %float %word
			%stored = OpExtInst %void %cl vstore_half_r %x %first %asHalf RTE
			%short = OpLoad %u16 %cell
			%wide = OpUConvert %u32 %short
			OpStore %bi %wide
			%y = OpExtInst %float %cl vload_half %first %asHalf
			%rounded = OpBitcast %u32 %y
			OpStore %ai %rounded`,
	}
	assert.False(t, must(images.Parse(r.assemble(a)))(t).Images[0].Float64)
	x, bits := upload[float32](r, 1+0x1p-11, 1+0x3p-11, -0x1.2p-24, 65520), fresh[uint32](r, 4)
	r.ok(r.assembled(a)(kernels.Over(4), must(memory.Cast[uint32](x))(t), bits))
	assert.Equal(t, []uint32{0x3c00, 0x3c02, 0x8001, 0x7c00}, download(r, bits))
	assert.Equal(t, []float32{1, 1 + 0x1p-9, -0x1p-24, float32(math.Inf(1))}, download(r, x))
}

func TestAForeignKernelTakesABufferOfFloat16(t *testing.T) {
	r := start(t)
	p := r.load(must(os.ReadFile("../../images/testdata/pointers/O2.spv"))(t))
	out := zeros[float32](r, 5)
	r.ok(r.launch(p, "wide", single, upload(r, ramp[float32](5)...), out, upload(r, kernels.Float16{}, kernels.ToFloat16(0.5))))
	assert.Equal(t, []float32{0, 0.5, 1, 1.5, 2}, download(r, out))
}

func TestNativeFunctionsAndHighProducts(t *testing.T) {
	r := start(t)
	for call, want := range map[string]float64{
		"native_divide %x %y": 0.5, "native_sqrt %x": 2, "native_exp2 %x": 16, "native_log2 %y": 3,
		"native_sin %x": math.Sin(4), "native_cos %x": math.Cos(4),
	} {
		out := fresh[uint32](r, 1)
		r.ok(r.assembled(assembly{
			declarations: "%x = OpConstant %float 4\n%y = OpConstant %float 8",
			body:         "%z = OpExtInst %float %cl " + call + "\n%word = OpBitcast %u32 %z\nOpStore %a %word",
		})(single, out, nil))
		assert.Equal(t, float32(want), math.Float32frombits(download(r, out)[0]), call)
	}
	x := upload[uint64](r, math.MaxUint64)
	r.ok(r.assembled(assembly{bits: "64", body: "%x = OpLoad %u64 %a\n%y = OpExtInst %u64 %cl u_mul_hi %x %x\nOpStore %a %y"})(single, x, nil))
	assert.Equal(t, []uint64{math.MaxUint64 - 1}, download(r, x))
}

func TestAnAddressShowsTheAlignmentOfAView(t *testing.T) {
	r := start(t)
	launch := r.assembled(assembly{bits: "64", declarations: "%low = OpConstant %u64 15", body: `
		%address = OpConvertPtrToU %u64 %a
		%rest = OpBitwiseAnd %u64 %address %low
		OpStore %b %rest`})
	out := fresh[uint64](r, 1)
	r.ok(launch(single, must(fresh[uint64](r, 4).View(3, 4))(t), out))
	assert.Equal(t, []uint64{8}, download(r, out))
}
