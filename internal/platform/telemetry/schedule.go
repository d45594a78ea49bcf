package telemetry

import (
	"context"
	"log/slog"
	"time"
)

const overdueErasures = "OverdueErasures"

// Schedule is what the log says about one turn of the schedule.
type Schedule struct {
	Start time.Time
	// Finished and Overdue count erasures, and Migrated leads.
	Finished, Overdue, Migrated int
	Error                       error
}

// LogSchedule writes a line, unless there was nothing to do.
func (l *Logger) LogSchedule(ctx context.Context, s Schedule) {
	attrs := []slog.Attr{slog.Int("finished_erasures", s.Finished), slog.Int("migrated_leads", s.Migrated)}
	switch {
	case s.Error != nil:
		attrs = append(attrs, slog.String("error", s.Error.Error()))
		attrs = append(attrs, l.embed(s.Start, slog.Int(overdueErasures, s.Overdue))...)
		l.log.LogAttrs(ctx, slog.LevelError, "schedule", attrs...)
	case s.Finished+s.Migrated > 0:
		l.log.LogAttrs(ctx, slog.LevelInfo, "schedule", attrs...)
	}
}
