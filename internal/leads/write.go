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
	"letsrealty.io/api/pkg/idempotency"
)

// Ingested is the result of an event.
type Ingested struct {
	Lead     Lead     `json:"lead"`
	Activity Activity `json:"activity"`
}

// Ingest stages the event as an activity of the person's lead, which it creates or
// fills in as needed. The request's idempotency guard commits it.
func (s *Store) Ingest(ctx context.Context, agencyID string, event ValidEvent) (result Ingested, created bool, err error) {
	byEmail, byPhone, err := s.lookUp(ctx, agencyID, event.Contact)
	if err != nil {
		return Ingested{}, false, err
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
		if err := s.stageLead(ctx, agencyID, lead, known); err != nil {
			return Ingested{}, false, err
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
	return Ingested{Lead: lead, Activity: activity}, known == nil, s.stageActivity(ctx, agencyID, activity)
}

// AddNote stages a note on a lead. The request's idempotency guard commits it.
func (s *Store) AddNote(ctx context.Context, agencyID, leadID, text string) (Activity, error) {
	if _, err := s.Get(ctx, agencyID, leadID); err != nil {
		return Activity{}, err
	}
	now := s.timestamp()
	note := Activity{ID: s.ids.New(ids.Activity, now), LeadID: leadID, Type: TypeNote, Text: text, OccurredAt: now, CreatedAt: now}
	return note, s.stageActivity(ctx, agencyID, note)
}

func (s *Store) timestamp() time.Time { return s.now().UTC().Truncate(time.Millisecond) }

func fill(field **string, value string) {
	if *field == nil && value != "" {
		*field = &value
	}
}

// stageLead writes every copy of the lead, each on condition that it is as it was read.
func (s *Store) stageLead(ctx context.Context, agencyID string, lead Lead, before *leadItem) error {
	var existing []string
	revision := 0
	if before != nil {
		existing, revision = before.sortKeys(), before.Revision
	}
	for _, sortKey := range lead.sortKeys() {
		put, err := s.putNew(agencyID, sortKey, leadItem{Lead: lead, Revision: revision + 1})
		if err != nil {
			return err
		}
		if slices.Contains(existing, sortKey) {
			put.ConditionExpression = aws.String("#r = :r")
			put.ExpressionAttributeNames = map[string]string{"#r": "revision"}
			put.ExpressionAttributeValues = dynamo.Item{":r": &types.AttributeValueMemberN{Value: strconv.Itoa(revision)}}
		}
		if err := idempotency.Stage(ctx, types.TransactWriteItem{Put: put}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) stageActivity(ctx context.Context, agencyID string, activity Activity) error {
	put, err := s.putNew(agencyID, activityPrefix(activity.LeadID)+activity.ID, activity)
	if err != nil {
		return err
	}
	return idempotency.Stage(ctx, types.TransactWriteItem{Put: put})
}
