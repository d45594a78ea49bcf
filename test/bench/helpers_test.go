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

// medians takes turns among the subjects, so that the machine's drift falls on all alike.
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

func report(b *testing.B, value float64, unit string, atMost float64) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
	if value > atMost {
		b.Errorf("%.3f %s misses the target of %g", value, unit, atMost)
	}
	b.Logf("%.3f %s", value, unit) // a benchmark that fails prints no metrics
}

func reportAtLeast(b *testing.B, value float64, unit string, atLeast float64) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
	if value < atLeast {
		b.Errorf("%.3f %s misses the target of %g", value, unit, atLeast)
	}
	b.Logf("%.3f %s", value, unit)
}
