// Package images turns the bytes that compilers write into a plain
// description of device code: its formats, kernel signatures, globals and
// build options. It touches no driver.
//
// [Parse] tells formats apart by content. It takes SPIR-V, Intel native
// binaries (zebin), PTX and cubin, bare or inside LLVM offload binaries,
// Intel's ELF wrapper, clang offload bundles, fatbins, host objects and
// libraries, and archives. [Pack] puts several images in one file.
package images
