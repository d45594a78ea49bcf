// Package compat holds only the tests of `make compat`. They build each release in releases.txt from git
// history, and check that its Go API and the data that it stored still work with today's code.
package compat
