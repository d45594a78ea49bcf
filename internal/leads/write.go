package leads

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// Ingested is the result of an event.
type Ingested struct {
	Lead     Lead     `json:"lead"`
	Activity Activity `json:"activity"`
	Created  bool
}

// Ingest stages the event as an activity of the person's lead, which it creates or
// fills in as needed. The request's idempotency guard commits it.
func (s *Store) Ingest(ctx context.Context, agencyID string, event ValidEvent) (result Ingested, writes []types.TransactWriteItem, err error) {
	byEmail, byPhone, err := s.lookUp(ctx, agencyID, event.Contact)
	if err != nil {
		return Ingested{}, nil, err
	}
	known := cmp.Or(byEmail, byPhone)
	now := s.timestamp()
	var lead Lead
	if known != nil {
		lead = known.Lead
	} else {
		lead = Lead{ID: s.ids.New(ids.Lead, now), Source: strings.TrimSpace(event.Source), CreatedAt: now}
	}
	fill(&lead.Name, strings.TrimSpace(event.Person.Name))
	fill(&lead.Email, event.Contact.Email)
	// A phone that already identifies another lead stays with that one.
	if byPhone == nil {
		fill(&lead.Phone, event.Contact.Phone)
	}
	if known == nil || lead != known.Lead {
		if writes, err = s.putLead(agencyID, lead, known); err != nil {
			return Ingested{}, nil, err
		}
	}

	activity := Activity{
		ID: s.ids.New(ids.Activity, now), LeadID: lead.ID, Type: event.Type, Source: strings.TrimSpace(event.Source),
		Person: &event.Person, Message: event.Message, OccurredAt: now, CreatedAt: now,
	}
	if len(event.Metadata) > 0 {
		activity.Metadata = event.Metadata
	}
	if event.occurred != nil {
		activity.OccurredAt = *event.occurred
	}
	write, err := s.putActivity(agencyID, activity)
	return Ingested{Lead: lead, Activity: activity, Created: known == nil}, append(writes, write), err
}

// AddNote stages a note on a lead. The request's idempotency guard commits it.
func (s *Store) AddNote(ctx context.Context, agencyID, leadID, text string) (Activity, []types.TransactWriteItem, error) {
	if _, err := s.Get(ctx, agencyID, leadID); err != nil {
		return Activity{}, nil, err
	}
	now := s.timestamp()
	note := Activity{ID: s.ids.New(ids.Activity, now), LeadID: leadID, Type: TypeNote, Text: text, OccurredAt: now, CreatedAt: now}
	write, err := s.putActivity(agencyID, note)
	return note, []types.TransactWriteItem{write}, err
}

func (s *Store) timestamp() time.Time { return s.now().UTC().Truncate(time.Millisecond) }

func fill(field **string, value string) {
	if *field == nil && value != "" {
		*field = &value
	}
}

// putLead writes every copy of the lead, each on condition that it is as it was read.
func (s *Store) putLead(agencyID string, lead Lead, before *leadItem) (writes []types.TransactWriteItem, err error) {
	var existing []string
	revision := 0
	if before != nil {
		existing, revision = before.sortKeys(), before.Revision
	}
	for _, sortKey := range lead.sortKeys() {
		put, err := s.putNew(agencyID, sortKey, leadItem{Lead: lead, Revision: revision + 1})
		if err != nil {
			return nil, err
		}
		if slices.Contains(existing, sortKey) {
			put.ConditionExpression = aws.String("#r = :r")
			put.ExpressionAttributeNames = map[string]string{"#r": "revision"}
			put.ExpressionAttributeValues = dynamo.Item{":r": &types.AttributeValueMemberN{Value: strconv.Itoa(revision)}}
		}
		writes = append(writes, types.TransactWriteItem{Put: put})
	}
	return writes, nil
}

func (s *Store) putActivity(agencyID string, activity Activity) (types.TransactWriteItem, error) {
	put, err := s.putNew(agencyID, activityPrefix(activity.LeadID)+activity.ID, activity)
	return types.TransactWriteItem{Put: put}, err
}
