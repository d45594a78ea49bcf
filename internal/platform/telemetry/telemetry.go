// Package telemetry writes one JSON log line for each request, webhook attempt and turn of the schedule. The lines
// also carry the service's metrics, in CloudWatch's embedded metric format.
package telemetry

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/pkg/idempotency"
)

const (
	// Namespace is the CloudWatch namespace of the metrics.
	Namespace = "LetsRealty"
	// Dimension is the only dimension of the metrics, so that their number does not grow with traffic.
	Dimension = "Stack"
)

// The outcomes of the rate limit.
const (
	LimitAdmitted   = "admitted"
	LimitRefused    = "refused"
	LimitRemembered = "refused_from_memory"
	LimitFailed     = "failed"
)

// A Request is what the log says about one request. It has no field for a path, query, header or body, because
// those can hold secrets and personal data.
type Request struct {
	ID        string
	GatewayID string
	Start     time.Time
	Duration  time.Duration
	Route     string
	Status    int
	AgencyID  string
	KeyID     string
	IsIngest  bool
	// Code is the code of an error response, and BadFields lists the fields that the error names.
	Code      string
	BadFields []string
	Limit     string
	// Violated names the policies that refused the request.
	Violated    []string
	Idempotency idempotency.Report
	// StoreError is a failure of DynamoDB, and raises its alarm. Error is any other cause of a 5xx.
	StoreError error
	Error      error
	Panic      string
}

type metric struct {
	name    string
	applies func(Request) bool
}

var metrics = []metric{
	{"Refusals", func(r Request) bool { return r.Limit == LimitRefused || r.Limit == LimitRemembered }},
	{"Replays", func(r Request) bool { return r.Idempotency.Outcome == idempotency.Replayed }},
	{"InFlightConflicts", func(r Request) bool { return r.Idempotency.Outcome == idempotency.InFlight }},
	{"KeyReuses", func(r Request) bool { return r.Idempotency.Outcome == idempotency.Reused }},
	{"LeaseTakeovers", func(r Request) bool { return r.Idempotency.TookOver }},
	{"RefusedIngests", Request.losesALead},
	{"StoreErrors", func(r Request) bool { return r.StoreError != nil }},
}

// losesALead reports whether an ingest with a valid API key was refused in a way that no retry can mend.
func (r Request) losesALead() bool {
	return r.IsIngest && r.KeyID != "" && r.Status/100 == 4 &&
		!slices.Contains([]int{http.StatusConflict, http.StatusGone, http.StatusTooManyRequests}, r.Status)
}

// MetricNames lists the metrics that a log line can carry.
func MetricNames() []string {
	names := make([]string, len(metrics))
	for i, m := range metrics {
		names[i] = m.name
	}
	return append(names, overdueErasures, scheduleTurns, webhookLag)
}

// A Logger writes JSON lines. It is safe for concurrent use.
type Logger struct {
	log   *slog.Logger
	stack string
}

// NewLogger returns a Logger that reports its metrics under the name of the stack. If stack is empty, the lines carry
// no metrics.
func NewLogger(w io.Writer, stack string) *Logger {
	return &Logger{log: slog.New(slog.NewJSONHandler(w, nil)), stack: stack}
}

// Log writes the request's line.
func (l *Logger) Log(ctx context.Context, r Request) {
	const usualAttrs = 16
	attrs := append(make([]slog.Attr, 0, usualAttrs),
		slog.String("request_id", r.ID),
		slog.String("route", r.Route),
		slog.Int("status", r.Status),
		slog.Float64("duration_ms", float64(r.Duration.Microseconds())/1000),
	)
	optional := func(name, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(name, value))
		}
	}
	optional("gateway_request_id", r.GatewayID)
	optional("agency", r.AgencyID)
	optional("key", r.KeyID)
	optional("code", r.Code)
	optional("bad_fields", strings.Join(r.BadFields, ","))
	optional("limit", r.Limit)
	optional("idempotency", string(r.Idempotency.Outcome))
	optional("violated", strings.Join(r.Violated, ","))
	optional("idempotency_key_hash", r.Idempotency.KeyHash)
	optional("panic", r.Panic)
	if r.Idempotency.Runs > 1 {
		attrs = append(attrs, slog.Int("runs", r.Idempotency.Runs))
	}
	if err := cmp.Or(r.StoreError, r.Error); err != nil {
		optional("error", err.Error())
	}
	level := slog.LevelInfo
	if r.Status >= 500 {
		level = slog.LevelError
	}
	// slog.Logger would first walk the stack for a source line that the log does not show.
	record := slog.NewRecord(time.Now(), level, "request", 0)
	record.AddAttrs(append(attrs, l.embeddedMetrics(r)...)...)
	_ = l.log.Handler().Handle(ctx, record) // a log that cannot be written has nowhere to say so
}

func (l *Logger) embeddedMetrics(r Request) []slog.Attr {
	var counts []slog.Attr
	for _, m := range metrics {
		if m.applies(r) {
			counts = append(counts, slog.Int(m.name, 1))
		}
	}
	return l.embed(r.Start, counts...)
}

// embed returns the counts together with the attributes that tell CloudWatch to treat them as metrics.
func (l *Logger) embed(at time.Time, attrs ...slog.Attr) []slog.Attr {
	type definition struct{ Name, Unit string }
	type directive struct {
		Namespace  string
		Dimensions [][]string
		Metrics    []definition
	}
	var definitions []definition
	for _, count := range attrs {
		definitions = append(definitions, definition{count.Key, "Count"})
	}
	if l.stack == "" || len(attrs) == 0 {
		return nil
	}
	return append(attrs, slog.String(Dimension, l.stack), slog.Group("_aws",
		slog.Int64("Timestamp", at.UnixMilli()),
		slog.Any("CloudWatchMetrics", []directive{{Namespace, [][]string{{Dimension}}, definitions}}),
	))
}
