// Package reliability tests that Hoist survives faults, arbitrary use and time:
// a sweep of failing driver calls, random programs against a model, real faults
// of a GPU, and a soak. docs/reference/reliability.md has the commands and their figures.
//
// The tests run on the first device that HOIST_DEVICE selects, or on the CPU.
// Their binary needs neither Go nor the source.
package reliability
