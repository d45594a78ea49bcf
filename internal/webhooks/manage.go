package webhooks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// Like those of the leads, these operations return their writes, and are called again if those are cancelled.

// An Edit replaces the settings that are not nil.
type Edit struct {
	URL         *string
	Types       *[]string
	SkipImports *bool
	Enabled     *bool
	Cursor      *string
}

// Validate checks what needs no read.
func (edit Edit) Validate(reach Reach) (faults []lead.FieldError) {
	if edit.URL != nil {
		if err := reach.CheckURL(strings.TrimSpace(*edit.URL)); err != nil {
			faults = append(faults, lead.FieldError{Field: "url", Message: err.Error()})
		}
	}
	if edit.Types != nil &&
		slices.ContainsFunc(*edit.Types, func(t string) bool { return !slices.Contains(feed.Types(), t) }) {
		faults = append(faults, lead.FieldError{Field: "types", Message: "may only have " + strings.Join(feed.Types(), ", ")})
	}
	if edit.Cursor != nil && *edit.Cursor == "" {
		faults = append(faults, lead.FieldError{Field: "cursor", Message: "must be now, or a cursor of GET /v1/changes"})
	}
	return faults
}

func (e *Endpoint) apply(edit Edit) {
	if edit.URL != nil || edit.Cursor != nil || (edit.Enabled != nil && *edit.Enabled && e.IsDisabled) {
		reason := e.LastError
		if e.forgetFailures(); e.IsDisabled && !aws.ToBool(edit.Enabled) {
			e.LastError = reason
		}
	}
	if edit.URL != nil {
		e.URL = strings.TrimSpace(*edit.URL)
	}
	if edit.Types != nil {
		e.Types = nil
		for _, t := range *edit.Types {
			if !slices.Contains(e.Types, t) {
				e.Types = append(e.Types, t)
			}
		}
	}
	if edit.SkipImports != nil {
		e.SkipImports = *edit.SkipImports
	}
	if edit.Enabled != nil {
		e.IsDisabled = !*edit.Enabled
	}
	if edit.Cursor != nil {
		e.Cursor, e.Moves = *edit.Cursor, e.Moves+1
	}
	e.Edits, e.NextAttemptAt = e.Edits+1, time.Time{}
}

func (s *Store) feedOf(agencyID string) feed.Reader { return s.leads.Agency(agencyID, "").Feed() }

// write returns the writes that store the agency's change of an endpoint, and have a worker look at it.
func (s *Store) write(e *Endpoint) leads.Writes {
	e.UpdatedAt = s.now().UTC().Truncate(time.Millisecond)
	return append(s.leads.Watch(e.AgencyID), types.TransactWriteItem{Put: s.put(e)})
}

func freeSlots(endpoints []Endpoint) (free []string) {
	for n := range MaxEndpoints {
		if slot := strconv.Itoa(n); !slices.ContainsFunc(endpoints, func(e Endpoint) bool { return e.Slot == slot }) {
			free = append(free, slot)
		}
	}
	return free
}

// Create adds an endpoint that stands after the newest change. It fails with a *lead.InvalidError.
func (s *Store) Create(ctx context.Context, agencyID string, settings Edit) (Endpoint, leads.Writes, error) {
	endpoints, err := s.List(ctx, agencyID)
	if err != nil {
		return Endpoint{}, nil, err
	}
	free := freeSlots(endpoints)
	if len(free) == 0 {
		message := fmt.Sprintf("would be one endpoint too many: an agency may have %d, so delete one first", MaxEndpoints)
		return Endpoint{}, nil, &lead.InvalidError{Faults: []lead.FieldError{{Field: "url", Message: message}}}
	}
	head, err := s.feedOf(agencyID).Unloaded(ctx, 1, feed.Now)
	now := s.now().UTC().Truncate(time.Millisecond)
	e := Endpoint{
		ID:        s.ids.New(ids.Webhook, now),
		AgencyID:  agencyID,
		Slot:      free[0],
		Secret:    newSecret(),
		Cursor:    head.Next,
		CreatedAt: now,
	}
	e.apply(settings)
	writes := s.write(&e)
	return e, writes, err
}

// Update edits an endpoint. It fails with ErrNotFound or a *lead.InvalidError.
func (s *Store) Update(ctx context.Context, agencyID, id string, edit Edit) (Endpoint, leads.Writes, error) {
	if edit.Cursor != nil {
		next, err := s.feedOf(agencyID).Unloaded(ctx, 1, *edit.Cursor)
		if errors.Is(err, feed.ErrCursorExpired) || errors.Is(err, page.ErrBadCursor) {
			err = &lead.InvalidError{Faults: []lead.FieldError{
				{Field: "cursor", Message: "must be now, or a cursor of GET /v1/changes whose changes are still kept"},
			}}
		}
		if err != nil {
			return Endpoint{}, nil, err
		}
		if *edit.Cursor == feed.Now {
			edit.Cursor = &next.Next
		}
	}
	e, err := s.Get(ctx, agencyID, id)
	if err != nil {
		return e, nil, err
	}
	e.apply(edit)
	writes := s.write(&e)
	return e, writes, nil
}

// Roll gives an endpoint a new secret. It fails with ErrNotFound.
func (s *Store) Roll(ctx context.Context, agencyID, id string) (Endpoint, leads.Writes, error) {
	e, err := s.Get(ctx, agencyID, id)
	if err != nil {
		return e, nil, err
	}
	e.Secret, e.FormerSecret, e.RolledAt = newSecret(), e.Secret, s.now().UTC()
	writes := s.write(&e)
	return e, writes, nil
}

// Delete removes an endpoint. It fails with ErrNotFound.
func (s *Store) Delete(ctx context.Context, agencyID, id string) (leads.Writes, error) {
	endpoints, err := s.List(ctx, agencyID)
	if err != nil {
		return nil, err
	}
	e, err := find(endpoints, id)
	if err != nil {
		return nil, err
	}
	writes := leads.Writes{s.delete(e)}
	if len(endpoints) > 1 {
		return writes, nil
	}
	for _, slot := range freeSlots(endpoints) {
		writes = append(writes, types.TransactWriteItem{ConditionCheck: &types.ConditionCheck{
			TableName: &s.table, Key: keyOf(agencyID, slot), ConditionExpression: aws.String(slotIsFree),
		}})
	}
	return append(writes, s.leads.Unwatch(agencyID)...), nil
}

func (s *Store) delete(e Endpoint) types.TransactWriteItem {
	return types.TransactWriteItem{Delete: &types.Delete{
		TableName: &s.table, Key: keyOf(e.AgencyID, e.Slot),
		ConditionExpression: aws.String("id = :id"), ExpressionAttributeValues: dynamo.Item{":id": dynamo.Text(e.ID)},
	}}
}
