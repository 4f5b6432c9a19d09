// Package foreign is imported by a kernel that is refused.
package foreign

var Public [4]int32
