package cell

import (
	"regexp"
	"strings"
)

// A spreadsheet runs a cell that starts with one of =+-@ as a formula. If it is set to another separator, it also
// starts a new cell after a semicolon, a tab or a line break.
var (
	formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([' "]*[=+\-@])`)
	escapedStart = regexp.MustCompile(`(^|[;\t\r\n])'([' "]*[=+\-@])`)
)

// Escape puts an apostrophe before any text that a spreadsheet would run as a formula. It also trims white space, as
// importing would.
func Escape(cell string) string {
	return formulaStart.ReplaceAllString(strings.TrimSpace(cell), "$1'$2")
}

// Unescape undoes Escape.
func Unescape(cell string) string { return escapedStart.ReplaceAllString(cell, "$1$2") }
