package importer

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"letsrealty.io/api/pkg/client"
)

// settleTime is the longest that the API can keep running a request after its caller has disconnected.
const settleTime = 15 * time.Second

// landed tells whether a row was in flight when an earlier load stopped, and did arrive. Its Idempotency-Key
// cannot tell after 24 hours or under another API key, but its activity can.
func (l *load) landed(ctx context.Context, line int, r record) (bool, error) {
	earlier, sent, inFlight := l.journal.InFlight(line, r.Identity)
	if !inFlight {
		return false, nil
	}
	events := append([]client.Event{r.Event}, sent...)
	found, err := l.findActivity(ctx, events)
	if found || err != nil || (earlier.APIKey == l.apiKeyID && earlier.Key == r.Key) {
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
	filters := map[client.LeadFilter]bool{}
	for _, event := range events {
		for _, phone := range append([]string{event.Person.Phone}, event.Person.Phones...) {
			filters[client.LeadFilter{Phone: phone}] = true
		}
		for _, email := range append([]string{event.Person.Email}, event.Person.Emails...) {
			filters[client.LeadFilter{Email: email}] = true
		}
	}
	delete(filters, client.LeadFilter{})
	searched := map[string]bool{}
	for filter := range filters {
		for lead, err := range l.api.LeadsWhere(ctx, filter) {
			if err != nil && refusalOf(err) == "" {
				return false, err
			}
			if err != nil || searched[lead.ID] {
				continue
			}
			searched[lead.ID] = true
			for activity, err := range l.api.Activities(ctx, lead.ID) {
				if err != nil || slices.ContainsFunc(events, func(e client.Event) bool { return isRecordOf(activity, e) }) {
					return err == nil, err
				}
			}
		}
	}
	return false, nil
}

func isRecordOf(activity client.Activity, event client.Event) bool {
	if event.OccurredAt.IsZero() {
		event.OccurredAt = activity.CreatedAt
	}
	return activity.Type == event.Type && activity.Message == event.Message &&
		activity.OccurredAt.Equal(event.OccurredAt) &&
		slices.Equal(singleLinesOf(activity.Event), singleLinesOf(event))
}

// singleLinesOf lists an event's other texts without white space and control characters, which the API may change.
func singleLinesOf(e client.Event) []string {
	texts := slices.Concat(
		[]string{e.Source, e.Person.Name, e.Person.Phone, e.Person.Email},
		e.Person.Phones,
		e.Person.Emails,
	)
	fixed := len(texts)
	for name, value := range e.Metadata {
		texts = append(texts, name+"="+value)
	}
	isInvisible := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	for i, text := range texts {
		texts[i] = strings.Join(strings.FieldsFunc(text, isInvisible), "")
	}
	slices.Sort(texts[fixed:])
	return texts
}
