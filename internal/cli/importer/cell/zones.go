package cell

import (
	_ "embed"
	"strings"
)

//go:embed zones.txt
var zones string

// MainZone names a country's time zone, or is empty if there is no country, or no zone that serves most of it. It also tells whether the country has
// others.
func MainZone(country string) (name string, isOneOfSeveral bool) {
	for line := range strings.Lines(zones) {
		if fields := strings.Fields(line); fields[0] == country {
			return append(fields, "")[1], len(fields) != 2
		}
	}
	return "", false
}
