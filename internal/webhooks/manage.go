package webhooks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/ids"
)

// An Edit changes an endpoint's settings. A nil field leaves its setting as it is.
type Edit struct {
	URL         *string
	Types       *[]string
	SkipImports *bool
	Enabled     *bool
	Cursor      *string
}

// Validate returns the faults that can be found without reading the table.
func (edit Edit) Validate(reach Reach) (faults []lead.FieldError) {
	if edit.URL != nil {
		if err := reach.CheckURL(strings.TrimSpace(*edit.URL)); err != nil {
			faults = append(faults, lead.FieldError{Field: "url", Message: err.Error()})
		}
	}
	isUnknown := func(changeType string) bool { return !slices.Contains(feed.Types(), changeType) }
	if edit.Types != nil && slices.ContainsFunc(*edit.Types, isUnknown) {
		faults = append(faults, lead.FieldError{Field: "types", Message: "may only have " + strings.Join(feed.Types(), ", ")})
	}
	if edit.Cursor != nil && *edit.Cursor == "" {
		faults = append(faults, lead.FieldError{Field: "cursor", Message: "must be now, or a cursor of GET /v1/changes"})
	}
	return faults
}

func invalid(field, message string) error {
	return &lead.InvalidError{Faults: []lead.FieldError{{Field: field, Message: message}}}
}

func (e *Endpoint) apply(edit Edit) {
	wasDisabled := e.IsDisabled
	reason := e.LastError
	if edit.Enabled != nil {
		e.IsDisabled = !*edit.Enabled
	}
	if edit.URL != nil || edit.Cursor != nil || (wasDisabled && e.Enabled()) {
		e.forgetFailures()
	}
	if wasDisabled && e.IsDisabled {
		e.LastError = reason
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
	if edit.Cursor != nil {
		e.Cursor = *edit.Cursor
		e.CursorRenewedAt = time.Time{} // the given cursor may be about to expire
		e.Moves++
	}
	e.Edits++
	e.NextAttemptAt = time.Time{} // delivery is tried at once after any edit
}

// write returns the endpoint as the agency has changed it, and the writes that store it.
func (s *Store) write(e Endpoint) (Endpoint, leads.Writes, error) {
	e.UpdatedAt = s.now()
	writes := s.putAndList(&e)
	return e, writes, nil
}

// positions lists the sort keys that an agency's endpoints can have.
func positions() (all []string) {
	for n := range MaxEndpoints {
		all = append(all, strconv.Itoa(n))
	}
	return all
}

// Create adds an endpoint, which will get every change from now on. It fails with a *lead.InvalidError if the agency
// already has MaxEndpoints.
func (s *Store) Create(ctx context.Context, agencyID string, settings Edit) (Endpoint, leads.Writes, error) {
	endpoints, err := s.List(ctx, agencyID)
	if err != nil {
		return Endpoint{}, nil, err
	}
	free := slices.DeleteFunc(positions(), func(position string) bool {
		return slices.ContainsFunc(endpoints, func(e Endpoint) bool { return e.Position == position })
	})
	if len(free) == 0 {
		message := fmt.Sprintf("would be one endpoint too many: an agency may have %d, so delete one first", MaxEndpoints)
		return Endpoint{}, nil, invalid("url", message)
	}
	head, err := s.feedOf(agencyID).Unloaded(ctx, 1, feed.Now)
	if err != nil {
		return Endpoint{}, nil, err
	}
	now := s.now()
	e := Endpoint{
		ID:              s.ids.New(ids.Webhook, now),
		AgencyID:        agencyID,
		Position:        free[0],
		Secret:          newSecret(),
		Cursor:          head.Next,
		CursorRenewedAt: now,
		CreatedAt:       now,
	}
	e.apply(settings)
	return s.write(e)
}

// Update edits an endpoint. It fails with ErrNotFound, or with a *lead.InvalidError for a cursor that cannot be used.
func (s *Store) Update(ctx context.Context, agencyID, id string, edit Edit) (Endpoint, leads.Writes, error) {
	if edit.Cursor != nil {
		next, err := s.feedOf(agencyID).Unloaded(ctx, 1, *edit.Cursor)
		if isUnusableCursor(err) {
			err = invalid("cursor", "must be now, or a cursor of GET /v1/changes that has not expired")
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
		return Endpoint{}, nil, err
	}
	e.apply(edit)
	return s.write(e)
}

func isUnusableCursor(err error) bool {
	return errors.Is(err, feed.ErrCursorExpired) || errors.Is(err, page.ErrBadCursor)
}

// Roll gives an endpoint a new secret. It fails with ErrNotFound, or with a *lead.InvalidError if too many old secrets
// are still signing.
func (s *Store) Roll(ctx context.Context, agencyID, id string) (Endpoint, leads.Writes, error) {
	e, err := s.Get(ctx, agencyID, id)
	if err != nil {
		return Endpoint{}, nil, err
	}
	if err := e.roll(s.now()); err != nil {
		return Endpoint{}, nil, err
	}
	return s.write(e)
}

// Delete removes an endpoint. It fails with ErrNotFound.
func (s *Store) Delete(ctx context.Context, agencyID, id string) (leads.Writes, error) {
	e, err := s.Get(ctx, agencyID, id)
	if err != nil {
		return nil, err
	}
	return leads.Writes{s.delete(e)}, nil
}
