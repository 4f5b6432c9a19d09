// Package interp runs the code of package decode, and checks each access to memory.
//
// A launch runs on one goroutine, the same way each time. Its groups run in
// turn, and so do a group's items between barriers, and a sub-group's between
// shuffles. An item gives way to the others, and then its group to other groups,
// at a Pause and when it has looped for long. So one can wait for another. The
// launch ends at its first finding.
//
// Launches may run at the same time. They share only a [Memory], whose one mutex
// guards its list of regions, and the regions' bytes, which they use as a GPU would.
package interp
