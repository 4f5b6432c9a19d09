// Package intelcompiler tests that a compiler newer than Debian's builds every
// image, for Intel's recent GPUs. The script run.sh prepares the compiler,
// gathers the images that other tests generate, and runs these tests.
//
// The compiler runs in a process of its own, testdata/igc-build.cpp, because it
// may crash. Hoist's Level Zero back end supplies the build flags, so the tests
// need the test driver too, though they build nothing on it.
package intelcompiler
