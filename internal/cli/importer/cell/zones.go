package cell

import (
	_ "embed"
	"strings"
)

//go:embed zones.txt
var zones string

// MainZone returns the name of the time zone that serves most of a country's people, or "" if there is none. It also
// reports whether the country has several zones.
func MainZone(country string) (name string, isOneOfSeveral bool) {
	for line := range strings.Lines(zones) {
		if fields := strings.Fields(line); fields[0] == country {
			return append(fields, "")[1], len(fields) != 2
		}
	}
	return "", false
}
