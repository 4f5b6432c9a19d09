// Package release tests what a release promises: that the API is the one in
// api.txt and cluster/api.txt, that imports follow the layers, that the manual's
// code compiles and its links resolve, and that both modules install outside the checkout.
//
// The tests need the source, the go command and git, and no GPU. -short leaves
// out the installation. After adding to the API, record it:
//
//	go test ./internal/test/release -run TestTheAPI -record
package release
