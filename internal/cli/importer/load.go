package importer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"letsrealty.io/api/internal/cli/importer/identity"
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
	importID string
}

// Load sends the rows one at a time, in order, under the import id, and calls progress after each request.
// After an error, running it again goes on from there.
func (im *Import) Load(ctx context.Context, api *client.Client, importID string, progress func()) (Result, error) {
	rejects, err := createRejects(im.rejectsPath, im.table.Header, im.Mapping)
	if err != nil {
		return Result{}, err
	}
	defer rejects.discard()

	l := &load{Import: im, api: api, rejects: rejects, importID: importID}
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

// send leaves the Idempotency-Key to the client, whose random one covers this call's retries. The external id does the rest.
func (l *load) send(ctx context.Context, row sheet.Row, r record) error {
	if err := sleep(ctx, time.Until(l.nextSend)); err != nil {
		return err
	}
	l.nextSend = time.Now().Add(l.spacing)
	r.Event.ExternalID, r.Event.ImportID = r.externalID, l.importID
	ingested, err := l.api.Ingest(ctx, r.Event)
	l.result.PossibleDuplicates += min(len(ingested.PossibleDuplicates), 1)
	l.result.ContactsLeftOut += len(ingested.Ignored)
	reason := refusalOf(err)
	// Another load has sent this id since this one asked.
	if ingested.Repeated && r.ID != "" &&
		wordsOf(identity.OfActivity(ingested.Activity, l.Country)) != wordsOf(identity.OfRecord(r.Record)) {
		reason = changedSinceLoaded
	}
	switch problem, _ := errors.AsType[*client.Problem](err); {
	case reason != "":
		l.result.Refused++
		return l.rejects.add(row, reason)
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
