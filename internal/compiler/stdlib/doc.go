// Package stdlib makes the calls that docs/reference/standard-library.md lists. Its tests
// compare each with Go's own result, on the device in HOIST_DEVICE or else on
// kerneltest, and check the message of each call that is refused.
//
// A function here is a switch with a case for each call, named as on the page.
// The kernels in testdata/working call these functions. Their image has several
// megabytes, so the tests compile it, and no bindings are committed. The flags
// -save and -load carry it to a machine that has no Go.
package stdlib
