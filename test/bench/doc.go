// Package bench holds the benchmarks of `make bench`, which give the figures in docs/performance.md.
//
// A benchmark fails only on a count, on a ratio whose two sides it measured in the same run, or on a wide bound such as
// a tenth of a time-out. Each limit leaves room for a noisy machine, so it catches a change of kind, such as quadratic
// growth. Other times and rates depend on the machine, and are only reported.
//
// Each benchmark chooses its own number of rounds, so run them with -benchtime 1x. A unit that begins with "x-" is a
// ratio, and the rest of its name says what the subject was compared with.
package bench
