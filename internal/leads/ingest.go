package leads

import (
	"context"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
)

// Ingest records an event as an activity of its person's lead, which it creates or fills in as needed. If the event's
// external id is already in use, it returns the stored activity instead.
//
// It fails with a *[lead.InvalidError] or a *[lead.SpentError].
func (a Agency) Ingest(ctx context.Context, event lead.ValidEvent) (result lead.Ingested, writes Writes, err error) {
	err = dynamo.UntilDone(ctx, func() (done bool, err error) {
		known, err := a.table.LookUpEvent(ctx, event)
		if err != nil {
			return false, err
		}
		if !known.IsRepeat() {
			result, writes, err = a.join(ctx, event, known)
			return true, err
		}
		result, done, err = a.table.ReadRepeated(ctx, known)
		if !done || err != nil {
			return false, err
		}
		_, writes, err = a.show(ctx, result.Lead)
		return true, err
	})
	return result, writes, err
}

func (a Agency) join(ctx context.Context, event lead.ValidEvent, known table.Snapshot) (lead.Ingested, Writes, error) {
	result, change, err := event.Join(a.newRequest(), known.ContactIndex)
	if err != nil {
		return lead.Ingested{}, nil, err
	}
	writes, err := a.table.Writes(ctx, known, change)
	return result, writes, err
}

// AddNote adds a note to a lead, and returns the note. It fails with [lead.ErrNotFound] or [lead.ErrStale].
func (a Agency) AddNote(ctx context.Context, leadID, text string, ok lead.Precondition) (lead.Activity, Writes, error) {
	l, err := a.getIf(ctx, leadID, ok)
	if err != nil {
		return lead.Activity{}, nil, err
	}
	change := l.AddNote(a.newRequest(), text)
	writes, err := a.table.Writes(ctx, table.Snapshot{}, change)
	return *change.AddedActivity(), writes, err
}
