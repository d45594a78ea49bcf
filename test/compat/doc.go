// Package compat holds only the tests of `make compat`: what each release stored opens whole, and its documented
// commands and routes still work.
package compat
