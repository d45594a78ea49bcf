package api

import (
	"fmt"
	"slices"
)

// DeclaredErrors returns the errors that each route declares, such as "404 lead_not_found", by the route's pattern.
func DeclaredErrors() map[string][]string {
	declared := map[string][]string{}
	for _, r := range slices.Concat(routes(), webhookRoutes()) {
		for _, c := range r.allCodes() {
			declared[r.pattern()] = append(declared[r.pattern()], fmt.Sprint(c.status, " ", c.name))
		}
	}
	return declared
}
