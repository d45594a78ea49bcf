// Package simulation holds only tests. They run the production API on a fake clock
// with faults at the SDK's HTTP client: every fault at every call of both POST routes,
// and seeded episodes of random faults. docs/guarantees.md says what they check.
package simulation
