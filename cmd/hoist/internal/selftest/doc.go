// Package selftest proves devices, for hoist selftest.
//
// [Run] loads no driver. It starts copies of its own executable, whose main
// function calls [ServeIfChild]: one to list the devices, and then one for each
// device. The parent asks for one step at a time on the child's standard input,
// and the child answers on a pipe of its own, so that nothing which a driver
// prints can be taken for an answer. The parent keeps every deadline and every
// result. So it knows the step that a child was in when that crashed or hung,
// and can go on in a new child.
//
// A child ends itself when its standard input closes, as it does when the parent
// dies. On Linux the kernel kills it too, in case its Go runtime is stuck.
package selftest
