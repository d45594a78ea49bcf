package leads

import (
	"context"
	"slices"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// Ingest records an event as an activity of its person's lead, which it creates or fills in as needed. It fails with a
// *lead.InvalidError or a *lead.SpentError.
func (a Agency) Ingest(ctx context.Context, event lead.ValidEvent) (result lead.Ingested, writes Writes, err error) {
	keys := []string{table.WatchedKey}
	if event.ExternalID != "" {
		keys = append(keys, table.ExternalKey(event.Source, event.ExternalID))
	}
	err = dynamo.UntilDone(ctx, func() (done bool, err error) {
		known, err := a.table.LookUp(ctx, event.Contacts(), keys...)
		if err != nil {
			return false, err
		}
		if event.ExternalID != "" && known.Others[keys[1]] != nil {
			result, writes, err = a.repeat(ctx, known.Others[keys[1]])
			return result.Repeated, err
		}
		result, writes, err = a.join(event, known)
		return true, err
	})
	return result, writes, err
}

func (a Agency) join(event lead.ValidEvent, known table.Contacts) (lead.Ingested, Writes, error) {
	t := a.table.Begin()
	t.IsUnwatched = known.Others[table.WatchedKey] == nil
	before, result, err := event.Join(known.ContactIndex, t.IDs.New(ids.Lead, t.At), t.IDs.New(ids.Activity, t.At), t.At)
	if err != nil {
		return lead.Ingested{}, nil, err
	}
	record(t, known, lead.Edit{Before: before, After: &result.Lead}, &result.Activity)
	return result, t.Writes, t.Err
}

// AddNote adds a note to a lead, or returns lead.ErrNotFound.
func (a Agency) AddNote(ctx context.Context, leadID, text string, ok lead.Precondition) (lead.Activity, Writes, error) {
	before, err := a.getIf(ctx, leadID, ok)
	if err != nil {
		return lead.Activity{}, nil, err
	}
	t := a.table.Begin()
	after, note := before.WithNote(t.IDs.New(ids.Activity, t.At), text, t.At)
	record(t, table.Contacts{}, lead.Edit{Before: before, After: &after}, &note)
	return note, t.Writes, t.Err
}

// record writes an activity, and its lead if that has changed.
func record(t *table.Transaction, known table.Contacts, e lead.Edit, activity *lead.Activity) {
	activity.KeyID, activity.Record = t.KeyID, t.Record
	var changes []table.ChangeItem
	switch {
	case e.Before.Revision == 0:
		changes = append(changes, table.ChangeItem{Type: table.LeadCreated, LeadID: e.ID()})
	case !e.After.SameValues(e.Before):
		changes = append(changes, table.ChangeItem{Type: table.LeadUpdated, LeadID: e.ID()})
	}
	changes = append(changes, table.ChangeItem{Type: table.ActivityCreated, LeadID: e.ID(), ActivityID: activity.ID})
	for i := range changes {
		changes[i].ImportID = activity.ImportID
	}
	if len(changes) > 1 || !slices.Equal(e.After.KnownAs, e.Before.KnownAs) {
		e.After.LastActivity = activity.ID
		t.Change(known, changes, e)
	} else {
		t.Announce(e.Before.LastChange, changes...)
		t.NoteActivity(e.Before, activity.ID)
	}
	t.PutActivity(*activity)
}
