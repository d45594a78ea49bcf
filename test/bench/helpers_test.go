package bench

import (
	"slices"
	"testing"
	"time"

	"letsrealty.io/api/internal/testkit/emulator"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startEngine(b *testing.B) (endpoint string) {
	endpoint, stop, err := emulator.StartEngine(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(stop)
	return endpoint
}

func timed(f func()) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		f()
		return time.Since(start)
	}
}

// medians returns each subject's median time in microseconds. The subjects take turns, so that a change in the
// machine's speed affects them all alike.
func medians(rounds int, subjects ...func() time.Duration) []float64 {
	samples := make([][]time.Duration, len(subjects))
	for round := range rounds {
		for turn := range subjects {
			i := (round + turn) % len(subjects)
			samples[i] = append(samples[i], subjects[i]())
		}
	}
	result := make([]float64, len(subjects))
	for i, times := range samples {
		slices.Sort(times)
		result[i] = float64(times[rounds/2]) / float64(time.Microsecond)
	}
	return result
}

// report adds a figure to the benchmark's line of output. It never fails.
func report(b *testing.B, value float64, unit string) {
	b.ReportMetric(0, "ns/op") // hides the time of the whole benchmark, which means nothing here
	b.ReportMetric(value, unit)
}

// wantAtMost reports a ratio or a count, and fails if it is above the limit.
func wantAtMost(b *testing.B, value float64, unit string, limit float64) {
	b.Helper()
	report(b, value, unit)
	if value > limit {
		b.Errorf("%.3f %s is above the limit of %g", value, unit, limit)
	}
}

// wantAtLeast reports a ratio or a count, and fails if it is below the limit.
func wantAtLeast(b *testing.B, value float64, unit string, limit float64) {
	b.Helper()
	report(b, value, unit)
	if value < limit {
		b.Errorf("%.3f %s is below the limit of %g", value, unit, limit)
	}
}
