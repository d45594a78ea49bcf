package telemetry

import (
	"context"
	"log/slog"
	"time"
)

// Delivery is what the log says about one attempt to send a change. It has no URL, secret or body.
type Delivery struct {
	AgencyID, EndpointID, ChangeID string
	// Status is the receiver's HTTP status, or 0 if it did not answer.
	Status int
	// Duration is how long the attempt took, and Age is how old the change was when the attempt began.
	Duration, Age time.Duration
}

// LogDelivery writes an attempt's line.
func (l *Logger) LogDelivery(ctx context.Context, d Delivery) {
	attrs := []slog.Attr{
		slog.String("agency", d.AgencyID),
		slog.String("endpoint", d.EndpointID),
		slog.String("change", d.ChangeID),
		slog.Int("status", d.Status),
		slog.Int64("duration_ms", d.Duration.Milliseconds()),
		slog.Int64("age_ms", d.Age.Milliseconds()),
	}
	l.log.LogAttrs(ctx, slog.LevelInfo, "delivery", attrs...)
}
