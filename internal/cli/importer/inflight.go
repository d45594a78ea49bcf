package importer

import (
	"context"
	"maps"
	"slices"
	"time"

	"letsrealty.io/api/pkg/client"
)

// settleTime is the longest that the API can keep running a request after its caller has disconnected.
const settleTime = 15 * time.Second

// landed tells whether a row was in flight when an earlier load stopped, and did arrive. Its Idempotency-Key
// cannot tell after 24 hours or under another API key, but its activity can.
func (l *load) landed(ctx context.Context, r record) (bool, error) {
	sent, earlier := r, l.journal.entries[r.key]
	if r.first != nil {
		if first := l.journal.entries[r.first.key]; first.State == sending && first.Content == r.first.content {
			sent, earlier = *r.first, first
		}
	}
	if earlier.State != sending {
		return false, nil
	}
	events := []client.Event{r.event, sent.event}
	found, err := l.findActivity(ctx, events)
	if found || err != nil || (earlier.APIKey == l.apiKeyID && sent.content == r.content) {
		return found, err
	}
	// The old request may still be running, and its key would not make a second one replay.
	if err := sleep(ctx, settleTime); err != nil {
		return false, err
	}
	return l.findActivity(ctx, events)
}

// findActivity looks for any of the events among the activities of every lead that has one of their contacts.
func (l *load) findActivity(ctx context.Context, events []client.Event) (bool, error) {
	finders := map[string]func(context.Context, string) (client.Lead, bool, error){}
	for _, event := range events {
		for _, phone := range append(event.Person.Phones.Values(), event.Person.Phone) {
			finders[phone] = l.api.FindByPhone
		}
		for _, email := range append(event.Person.Emails.Values(), event.Person.Email) {
			finders[email] = l.api.FindByEmail
		}
	}
	delete(finders, "")
	searched := map[string]bool{}
	for contact, find := range finders {
		lead, found, err := find(ctx, contact)
		if err != nil && refusalOf(err) == "" {
			return false, err
		}
		if !found || searched[lead.ID] {
			continue
		}
		searched[lead.ID] = true
		for activity, err := range l.api.Activities(ctx, lead.ID) {
			if err != nil || slices.ContainsFunc(events, func(e client.Event) bool { return isRecordOf(activity, e) }) {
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
		activity.Message == event.Message && activity.OccurredAt.Equal(event.OccurredAt) &&
		maps.Equal(activity.Metadata, event.Metadata)
}
