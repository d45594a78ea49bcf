// Package emulator holds only the tests of `make test-lambda`. They run the functions' real binaries under
// AWS's Lambda runtime emulator, and need the build tag "emulator".
package emulator
