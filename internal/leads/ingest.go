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
// It fails with a *[lead.InvalidError] or a *[lead.ErasedEventError].
func (a Agency) Ingest(ctx context.Context, event lead.ValidEvent) (result lead.Ingested, writes Writes, err error) {
	err = dynamo.UntilDone(ctx, func() (done bool, err error) {
		known, err := a.table.LookUpEvent(ctx, event)
		if err != nil {
			return false, err
		}
		if !known.IsRepeat() {
			result, writes, err = a.join(ctx, a.newRequest(), event, known)
			return true, err
		}
		result, done, err = a.table.ReadRepeated(ctx, known)
		if !done || err != nil {
			return false, err
		}
		writes, err = a.table.Writes(ctx, known, a.newRequest().ShowRepeat(result.Lead, result.Activity.ID))
		return true, err
	})
	return result, writes, err
}

// Accept is [Agency.Ingest] for an API key that may learn nothing about anyone. It returns only an activity id. Neither
// that id nor an error shows whether another key has used the event's external id, or whether that person was erased.
//
// It fails with a *[lead.InvalidError].
func (a Agency) Accept(ctx context.Context, event lead.ValidEvent) (activityID string, writes Writes, err error) {
	// Ingest would accept these contacts only if a stored lead had them.
	if faults := event.Unusable(); len(faults) > 0 {
		return "", nil, &lead.InvalidError{Faults: faults}
	}
	known, err := a.table.LookUpEvent(ctx, event)
	if err != nil {
		return "", nil, err
	}
	request := a.newRequest()
	request.IDOnlyRecord, request.Record = request.Record, ""
	if !known.IsRepeat() {
		result, writes, err := a.join(ctx, request, event, known)
		return result.Activity.ID, writes, err
	}
	activityID, err = a.table.ActivityIDFor(ctx, known, a.keyID)
	if activityID != "" || err != nil {
		return activityID, nil, err
	}
	change := request.NewAlias()
	writes, err = a.table.Writes(ctx, known, change)
	return change.Alias, writes, err
}

func (a Agency) join(
	ctx context.Context,
	request lead.Request,
	event lead.ValidEvent,
	known table.Snapshot,
) (lead.Ingested, Writes, error) {
	result, change, err := event.Join(request, known.ContactIndex)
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
