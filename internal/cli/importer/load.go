package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/pkg/client"
)

// settleTime is the longest that a request can go on after its sender has gone.
const settleTime = 15 * time.Second

// A Result is how far a load got.
type Result struct {
	Counts
	// RejectsPath is empty unless the load ended and refused rows.
	RejectsPath string
}

type load struct {
	*Import
	api     *client.Client
	rejects *rejects
	result  Result
}

// Load sends the rows one at a time, in order, and calls progress after each request.
// After an error, running it again goes on from there.
func (im *Import) Load(ctx context.Context, api *client.Client, progress func()) (Result, error) {
	if err := im.journal.open(); err != nil {
		return Result{}, err
	}
	defer func() { _ = im.journal.file.Close() }() // every line has been synced
	rejects, err := createRejects(im.rejectsPath, im.table.Header, im.mapping)
	if err != nil {
		return Result{}, err
	}
	defer rejects.discard()

	l := &load{Import: im, api: api, rejects: rejects}
	err = im.walk(ctx, &l.result.Counts, rejects.add, func(row sheet.Row, r record) error {
		if err := l.send(ctx, row, r); err != nil {
			return fmt.Errorf("line %d: %w", row.Line, err)
		}
		progress()
		return nil
	})
	if err == nil && l.result.Refused > 0 {
		l.result.RejectsPath, err = rejects.publish()
	}
	return l.result, err
}

func (l *load) send(ctx context.Context, row sheet.Row, r record) error {
	finish := func(count *int, state rowState) error {
		*count++
		return l.journal.note(journalEntry{Key: r.key, Content: r.content, State: state})
	}
	if earlier := l.journal.entries[r.key]; earlier.State == sending {
		found, err := l.landed(ctx, r.event, earlier.APIKey != l.apiKeyID)
		if err != nil {
			return err
		}
		if found {
			return finish(&l.result.AlreadyLoaded, loaded)
		}
	}
	if err := l.journal.note(journalEntry{Key: r.key, Content: r.content, State: sending, APIKey: l.apiKeyID}); err != nil {
		return err
	}
	ingested, err := l.api.Ingest(ctx, r.event, client.WithIdempotencyKey(r.idempotencyKey()))
	switch reason := refusalOf(err); {
	case reason != "":
		return errors.Join(l.rejects.add(row, reason), finish(&l.result.Refused, refused))
	case err != nil:
		return err
	case ingested.Replayed && ingested.Attempts == 1:
		return finish(&l.result.AlreadyLoaded, loaded)
	case ingested.Created:
		return finish(&l.result.Created, loaded)
	}
	return finish(&l.result.Matched, loaded)
}

// refusalOf is empty unless the API refused this row for its own content.
func refusalOf(err error) string {
	problem, ok := errors.AsType[*client.Problem](err)
	switch {
	case !ok || problem.Code == client.CodeGateway:
		return ""
	case problem.Code == client.CodeKeyReused:
		return changedSinceLoaded
	case problem.Status == http.StatusBadRequest || problem.Status == http.StatusRequestEntityTooLarge:
		return problem.Detail
	}
	return ""
}

// landed looks for the row that was in flight when a load stopped. Its Idempotency-Key
// cannot tell after 24 hours or under another API key, but its activity can.
func (l *load) landed(ctx context.Context, event client.Event, otherAPIKey bool) (bool, error) {
	found, err := l.findActivity(ctx, event)
	if found || err != nil || !otherAPIKey {
		return found, err
	}
	// The old request may still be running, and nothing would stop a second one.
	select {
	case <-time.After(settleTime):
		return l.findActivity(ctx, event)
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (l *load) findActivity(ctx context.Context, event client.Event) (bool, error) {
	for _, by := range []struct {
		value string
		find  func(context.Context, string) (client.Lead, bool, error)
	}{{event.Person.Email, l.api.FindByEmail}, {event.Person.Phone, l.api.FindByPhone}} {
		if by.value == "" {
			continue
		}
		lead, found, err := by.find(ctx, by.value)
		if err != nil {
			return false, err
		}
		if !found {
			continue
		}
		for activity, err := range l.api.Activities(ctx, lead.ID) {
			if err != nil || isRecordOf(activity, event) {
				return err == nil, err
			}
		}
	}
	return false, nil
}

func isRecordOf(activity client.Activity, event client.Event) bool {
	if event.OccurredAt.IsZero() {
		event.OccurredAt = activity.CreatedAt
	}
	return activity.Source == event.Source && activity.Type == event.Type && activity.Person == event.Person &&
		activity.Message == event.Message && activity.OccurredAt.Equal(event.OccurredAt) && maps.Equal(activity.Metadata, event.Metadata)
}
