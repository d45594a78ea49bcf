package importer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"letsrealty.io/api/internal/cli/importer/identity"
	"letsrealty.io/api/pkg/client"
)

// Reserve is the share of the ingest limit that an import leaves to the agency's live traffic.
const Reserve = 0.25

// A Result says how far an import got, and what became of its rows.
type Result struct {
	Counts
	// PossibleDuplicates counts the rows that share a contact with a lead other than their own.
	PossibleDuplicates int
	// ContactsLeftOut counts the phones and emails that did not fit in their lead, and are only in an activity.
	ContactsLeftOut int
	// RejectsPath names the file of refused rows. It is empty unless the import finished and refused some.
	RejectsPath string
}

// A load is an import that is sending its rows.
type load struct {
	*Import
	api     *client.Client
	rejects *rejects
	result  Result
	// nextSend is when --rate allows the next row.
	nextSend time.Time
	importID string
}

// Load sends the rows one at a time, in order, under the import id, and calls progress after each request.
// After an error, importing the same file again sends the remaining rows.
func (im *Import) Load(ctx context.Context, api *client.Client, importID string, progress func()) (Result, error) {
	rejects, err := createRejects(im.rejectsPath, im.table.Header, im.Mapping)
	if err != nil {
		return Result{}, err
	}
	defer rejects.discard()

	l := &load{Import: im, api: api, rejects: rejects, importID: importID}
	err = im.walk(ctx, &l.result.Counts, rejects.add, func(r record) error {
		if err := l.send(ctx, r); err != nil {
			return fmt.Errorf("line %d: %w", r.Line, err)
		}
		progress()
		return nil
	})
	if err == nil && l.result.Refused > 0 {
		l.result.RejectsPath, err = rejects.publish()
	}
	return l.result, err
}

// send posts one row. The client adds a random Idempotency-Key, which covers the retries of this call. The external id
// keeps a later run from importing the row again.
func (l *load) send(ctx context.Context, r record) error {
	r.Refusal = l.doubtAboutJoinedIDs(r)
	if r.Refusal != "" {
		return l.refuse(r)
	}
	if err := sleep(ctx, time.Until(l.nextSend)); err != nil {
		return err
	}
	l.nextSend = time.Now().Add(l.spacing)
	r.Event.ExternalID = r.externalID
	r.Event.ImportID = l.importID
	ingested, err := l.api.Ingest(ctx, r.Event)
	l.result.PossibleDuplicates += min(len(ingested.PossibleDuplicates), 1)
	l.result.ContactsLeftOut += len(ingested.Ignored)
	r.Refusal = refusalOf(err)
	// Another import may have sent this id, with other content, since this import read the history.
	if ingested.Repeated && r.ID != "" {
		stored := identity.OfActivity(ingested.Activity, l.Country)
		if wordsOf(stored) != wordsOf(identity.OfRecord(r.Record)) && !l.gave(r)(identity.ReadingOf(stored)) {
			r.Refusal = l.changedSinceImported(r)
		}
	}
	problem, _ := errors.AsType[*client.Problem](err)
	switch {
	case r.Refusal != "":
		return l.refuse(r)
	case problem != nil && (problem.Code == client.CodeErased || problem.Code == client.CodeResponseNotKept):
		l.result.Erased++
	case err != nil:
		return err
	case ingested.Accepted:
		l.result.Accepted++
	case ingested.Repeated:
		l.result.AlreadyLoaded++
	case ingested.Created:
		l.result.Created++
	default:
		l.result.Matched++
	}
	return nil
}

func (l *load) refuse(r record) error {
	l.result.Refused++
	return l.rejects.add(r)
}

// refusalOf returns the API's reason for refusing a row's content, or "" for any other error.
func refusalOf(err error) string {
	problem, ok := errors.AsType[*client.Problem](err)
	switch {
	case !ok || problem.Code == client.CodeGateway:
		return ""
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
