package telemetry

import (
	"context"
	"log/slog"
	"time"
)

const (
	overdueErasures = "OverdueErasures"
	scheduleTurns   = "ScheduleTurns"
	webhookLag      = "WebhookLagSeconds"
)

// Schedule is what the log says about one turn of the schedule.
type Schedule struct {
	Start time.Time
	// Finished counts the interrupted erasures that the turn completed, and Overdue those that it could not complete
	// in time. Migrated counts the leads that the migration looked at.
	Finished, Overdue, Migrated int
	// WebhookLag is the longest that any change has been waiting for a job. Waiting for a receiver does not count.
	WebhookLag time.Duration
	Error      error
}

// LogSchedule writes the line of one turn. On a local run, where no alarm waits for it, an idle turn writes none.
func (l *Logger) LogSchedule(ctx context.Context, s Schedule) {
	attrs := []slog.Attr{slog.Int("finished_erasures", s.Finished), slog.Int("migrated_leads", s.Migrated)}
	attrs = append(attrs, l.embed(s.Start, slog.Int(scheduleTurns, 1), slog.Int(overdueErasures, s.Overdue),
		slog.Int(webhookLag, int(s.WebhookLag.Seconds())))...)
	switch {
	case s.Error != nil:
		attrs = append(attrs, slog.String("error", s.Error.Error()))
		l.log.LogAttrs(ctx, slog.LevelError, "schedule", attrs...)
	case s.Finished+s.Migrated > 0 || l.stack != "":
		l.log.LogAttrs(ctx, slog.LevelInfo, "schedule", attrs...)
	}
}
