// Package conformance is the one suite that every back end passes. It uses the
// public API, on the device that HOIST_DEVICE selects, or else the CPU.
//
//	go test ./internal/test/conformance
//	HOIST_DEVICE=levelzero scripts/with-driver exec go test ./internal/test/conformance
//	go test -c ./internal/test/conformance && HOIST_DEVICE=cuda ./conformance.test
//	HOIST_TEST_FAKE=counter go test ./internal/test/conformance
//
// A plain run on the CPU also runs the suite on the fake driver, once with
// HOIST_TEST_FAKE=counter and once with HOIST_TEST_FAKE=events.
//
// The test binary needs neither Go nor this repository. HOIST_TEST_SEED changes
// its random data.
//
// Every test fails if it leaks a goroutine or if its engine does not close
// cleanly, and under the test driver or the fake one also on a leaked handle or
// a violation. Those counts belong to the process, so no test runs in parallel.
package conformance
