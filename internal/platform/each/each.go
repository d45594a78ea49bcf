// Package each has the one operation on slices that the standard library lacks.
package each

// Map returns f's result for each value, or nil for no values.
func Map[From, To any](values []From, f func(From) To) (results []To) {
	for _, value := range values {
		results = append(results, f(value))
	}
	return results
}
