package table

import (
	"cmp"
	"context"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/each"
)

// An ActivityItem is a lead.Activity, under the id of the lead that first had it.
type ActivityItem struct {
	ID         string            `dynamodbav:"id"`
	LeadID     string            `dynamodbav:"lead_id"`
	Type       string            `dynamodbav:"type"`
	Source     string            `dynamodbav:"source,omitempty"`
	Person     *personItem       `dynamodbav:"person,omitempty"`
	Message    string            `dynamodbav:"message,omitempty"`
	Text       string            `dynamodbav:"text,omitempty"`
	Metadata   map[string]string `dynamodbav:"metadata,omitempty"`
	OccurredAt time.Time         `dynamodbav:"occurred_at"`
	CreatedAt  time.Time         `dynamodbav:"created_at"`
	KeyID      string            `dynamodbav:"key_id,omitempty"`
	ExternalID string            `dynamodbav:"external_id,omitempty"`
	ImportID   string            `dynamodbav:"import_id,omitempty"`
	Record     string            `dynamodbav:"record,omitempty"`
	Revision   int               `dynamodbav:"revision,omitempty"`
	LeftOut    []string          `dynamodbav:"left_out,omitempty"`
}

type personItem struct {
	Name   string   `dynamodbav:"name,omitempty"`
	Phone  string   `dynamodbav:"phone,omitempty"`
	Email  string   `dynamodbav:"email,omitempty"`
	Phones []string `dynamodbav:"phones,omitempty"`
	Emails []string `dynamodbav:"emails,omitempty"`
}

// Activity takes the id of the lead that has it now, which after a merge is not the stored one.
func (i ActivityItem) Activity(leadID string) lead.Activity {
	return lead.Activity{
		ID:         i.ID,
		LeadID:     leadID,
		Type:       i.Type,
		Source:     i.Source,
		Person:     (*lead.Person)(i.Person),
		Message:    i.Message,
		Text:       i.Text,
		Metadata:   i.Metadata,
		OccurredAt: i.OccurredAt,
		CreatedAt:  i.CreatedAt,
		KeyID:      i.KeyID,
		ExternalID: i.ExternalID,
		ImportID:   i.ImportID,
		Record:     i.Record,
		Revision:   i.Revision,
		LeftOut:    i.LeftOut,
	}
}

// PutActivity stores a new activity, and spends its external id.
func (t *Transaction) PutActivity(a lead.Activity) { t.putActivity(a, Absent) }

// MoveActivity stores an activity under another lead, where its external id then finds it.
func (t *Transaction) MoveActivity(a lead.Activity, leadID string) {
	t.Delete(ActivityPrefix(a.LeadID)+a.ID, Present)
	t.putActivity(a.MovedTo(leadID), Always)
}

// DeleteActivity removes an activity, and frees its external id.
func (t *Transaction) DeleteActivity(a lead.Activity) {
	if t.Delete(ActivityPrefix(a.LeadID)+a.ID, Present); a.ExternalID != "" {
		t.Delete(ExternalKey(a.Source, a.ExternalID), Always)
	}
}

func (t *Transaction) putActivity(a lead.Activity, onExternalID Condition) {
	t.Put(ActivityPrefix(a.LeadID)+a.ID, ActivityItem{
		ID:         a.ID,
		LeadID:     a.LeadID,
		Type:       a.Type,
		Source:     a.Source,
		Person:     (*personItem)(a.Person),
		Message:    a.Message,
		Text:       a.Text,
		Metadata:   a.Metadata,
		OccurredAt: a.OccurredAt,
		CreatedAt:  a.CreatedAt,
		KeyID:      a.KeyID,
		ExternalID: a.ExternalID,
		ImportID:   a.ImportID,
		Record:     a.Record,
		Revision:   a.Revision,
		LeftOut:    a.LeftOut,
	}, Absent)
	if a.ExternalID != "" {
		t.Put(ExternalKey(a.Source, a.ExternalID), ExternalItem{LeadID: a.LeadID, ActivityID: a.ID}, onExternalID)
	}
}

// NoteActivity marks a lead that has gained an activity and no value, so that a split which has not read that activity
// fails its condition. It costs what a mere check would.
func (t *Transaction) NoteActivity(l lead.Lead, activityID string) {
	t.set(l.ID, "last_activity", activityID, Unchanged(l))
}

// ReadHistory returns the history of a lead whose own item has just been read, with phones read in the country. It also
// returns, whole and by id, the wanted activities that the lead has.
func (p Partition) ReadHistory(
	ctx context.Context,
	l lead.Lead,
	country string,
	wanted ...string,
) (h lead.History, whole map[string]lead.Activity, err error) {
	whole = map[string]lead.Activity{}
	// A query can miss an activity whose transaction has just committed, and a transactional read cannot.
	keys := each.Map(l.Merged, FormerKey)
	lastKey := ActivityPrefix(l.ID) + l.LastActivity
	take := func(item ActivityItem) {
		a := item.Activity(item.LeadID)
		if h.Activities = append(h.Activities, a.Summary(country)); slices.Contains(wanted, a.ID) {
			whole[a.ID] = a
		}
	}
	isLastMissing := l.LastActivity != ""
	for _, id := range l.IDs() {
		for item, err := range Walk[ActivityItem](ctx, p, ActivitiesUnder(id)) {
			if err != nil {
				return h, nil, err
			}
			take(item)
			isLastMissing = isLastMissing && item.ID != l.LastActivity
		}
	}
	if isLastMissing {
		keys = append(keys, lastKey)
	}
	if len(keys) == 0 {
		return h, whole, nil
	}
	stored, err := p.ReadAtOnce(ctx, keys)
	formers, formerErr := DecodeItems[FormerItem](stored, keys[:len(l.Merged)])
	last, lastErr := DecodeItems[ActivityItem](stored, []string{lastKey})
	for _, item := range last {
		take(item)
	}
	h.Absorbed = each.Map(l.Merged, func(id string) lead.Absorbed { return formers[FormerKey(id)].absorbed(id) })
	return h, whole, cmp.Or(err, formerErr, lastErr)
}
