package importer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"letsrealty.io/api/internal/cli/importer/journal"
	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/pkg/client"
)

// Reserve is the share of the ingest limit that a load leaves to the agency's live traffic.
const Reserve = 0.25

// A Result is how far a load got.
type Result struct {
	Counts
	// PossibleDuplicates counts the rows that share a contact with a lead other than their own.
	PossibleDuplicates int
	// ContactsLeftOut counts the phones and emails that did not fit in their lead. Its activity has them.
	ContactsLeftOut int
	// RejectsPath is empty unless the load ended and refused rows.
	RejectsPath string
}

type load struct {
	*Import
	api     *client.Client
	rejects *rejects
	result  Result
	// nextSend is when --rate allows the next row.
	nextSend time.Time
	hasSent  bool
}

// Load sends the rows one at a time, in order, and calls progress after each request.
// After an error, running it again goes on from there.
func (im *Import) Load(ctx context.Context, api *client.Client, progress func()) (Result, error) {
	defer im.journal.Close()
	if err := im.journal.Open(); err != nil {
		return Result{}, err
	}
	rejects, err := createRejects(im.rejectsPath, im.table.Header, im.Mapping)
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
	finish := func(count *int, state journal.State) error {
		*count++
		return l.journal.Note(r.Identity, state, "")
	}
	found, err := l.landed(ctx, row.Line, r)
	if err != nil {
		return err
	}
	if found {
		return finish(&l.result.AlreadyLoaded, journal.Loaded)
	}
	if err := sleep(ctx, time.Until(l.nextSend)); err != nil {
		return err
	}
	l.nextSend = time.Now().Add(l.spacing)
	// The API knows a key with another body if the same row was sent when it was read in another way.
	last := l.journal.Last(r.Key)
	keyIsOfThisRow := r.ID == "" || (last.State == journal.Sending && last.Row == r.Row && last.Content != r.Content)
	if !l.hasSent {
		if err := l.journal.NoteMapping(l.Mapping); err != nil {
			return err
		}
		l.hasSent = true
	}
	if err := l.journal.Note(r.Identity, journal.Sending, l.apiKeyID); err != nil {
		return err
	}
	ingested, err := l.api.Ingest(ctx, r.Event, client.WithIdempotencyKey(r.IdempotencyKey()))
	l.result.PossibleDuplicates += min(len(ingested.PossibleDuplicates), 1)
	l.result.ContactsLeftOut += len(ingested.Ignored)
	switch reason := refusalOf(err); {
	case reason == changedSinceLoaded && keyIsOfThisRow:
		return finish(&l.result.AlreadyLoaded, journal.Loaded)
	case reason != "":
		return errors.Join(l.rejects.add(row, reason), finish(&l.result.Refused, journal.Refused))
	case err != nil:
		return err
	case ingested.Replayed && ingested.Attempts == 1:
		return finish(&l.result.AlreadyLoaded, journal.Loaded)
	case ingested.Created:
		return finish(&l.result.Created, journal.Loaded)
	}
	return finish(&l.result.Matched, journal.Loaded)
}

// refusalOf returns the API's reason for refusing a row's content, or "" for any other error.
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

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
