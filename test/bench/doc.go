// Package bench holds only the benchmarks of `make bench`. Each measures for itself, so
// that the two sides of a ratio share one run, and fails if it misses its target.
package bench
