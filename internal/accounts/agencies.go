package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nyaruka/phonenumbers"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// An Agency is a customer of the API. It owns API keys, leads and webhook endpoints.
type Agency struct {
	ID   string `json:"id" dynamodbav:"id"`
	Name string `json:"name" dynamodbav:"name"`
	// Country is the ISO 3166-1 code of the country in which phone numbers without a country code are read.
	Country   string    `json:"country" dynamodbav:"country"`
	CreatedAt time.Time `json:"created_at" dynamodbav:"created_at"`
	// SuspendedAt is nil unless the agency is suspended.
	SuspendedAt *time.Time `json:"suspended_at" dynamodbav:"suspended_at,omitempty"`
	// ResumedAt is when the last suspension ended. A restore compares it with the suspension in another copy of the
	// table, to see which happened later.
	ResumedAt *time.Time `json:"-" dynamodbav:"resumed_at,omitempty"`
	// Format is the version of the format in which the agency's leads are stored.
	Format int `json:"-" dynamodbav:"format"`
}

// IsMigrated reports whether the agency's leads are stored in a format that this release can read.
func (a Agency) IsMigrated() bool { return a.Format == dynamo.Format }

type agencyItem struct {
	Agency
	// DeletedAt is set from the moment a deletion begins. See deletion.go.
	DeletedAt *time.Time `dynamodbav:"deleted_at,omitempty"`
}

// CreateAgency adds an agency. The country is an ISO 3166-1 code in upper or lower case.
func (s *Store) CreateAgency(ctx context.Context, name, country string) (Agency, error) {
	name, err := cleanName(name)
	if err != nil {
		return Agency{}, err
	}
	if name == "" {
		return Agency{}, errors.New("an agency needs a name")
	}
	country, err = cleanCountry(country)
	if err != nil {
		return Agency{}, err
	}
	agency := Agency{
		ID:        s.ids.New(ids.Agency, s.now()),
		Name:      name,
		Country:   country,
		CreatedAt: s.timestamp(),
		Format:    dynamo.Format,
	}
	return agency, s.put(ctx, agency.ID, agency)
}

// cleanCountry accepts the countries whose phone numbers can be parsed.
func cleanCountry(code string) (string, error) {
	country := strings.ToUpper(strings.TrimSpace(code))
	if phonenumbers.GetCountryCodeForRegion(country) == 0 {
		return "", fmt.Errorf("country %q is not a two-letter ISO 3166-1 code, such as CR", code)
	}
	return country, nil
}

// Agencies lists the agencies, oldest first. It leaves out those that are deleted or being deleted.
func (s *Store) Agencies(ctx context.Context) ([]Agency, error) {
	items, err := s.agencyItems(ctx)
	if err != nil {
		return nil, err
	}
	agencies := []Agency{}
	for _, item := range items {
		if item.DeletedAt == nil {
			agencies = append(agencies, item.Agency)
		}
	}
	return agencies, nil
}

func (s *Store) agencyItems(ctx context.Context) ([]agencyItem, error) {
	items, err := scan[agencyItem](ctx, s, "begins_with(pk, :v)", string(ids.Agency))
	slices.SortFunc(items, func(a, b agencyItem) int { return strings.Compare(a.ID, b.ID) })
	return items, err
}

// Agency returns the agency with the id. It fails with [ErrNotFound] if there is none, or its deletion has begun.
func (s *Store) Agency(ctx context.Context, id string) (Agency, error) {
	item, err := get[agencyItem](ctx, s, ids.Agency, id)
	if item.DeletedAt != nil {
		return Agency{}, fmt.Errorf("%s: %w: it was deleted on %s", id, ErrNotFound, item.DeletedAt.Format(time.DateOnly))
	}
	return item.Agency, err
}

// SetSuspended suspends an agency or resumes it. If the agency is already in that state, nothing changes.
func (s *Store) SetSuspended(ctx context.Context, id string, suspended bool) (Agency, error) {
	agency, err := s.Agency(ctx, id)
	if err != nil || suspended == (agency.SuspendedAt != nil) {
		return agency, err
	}
	now := s.now().UTC()
	if suspended {
		agency.SuspendedAt = &now
		agency.ResumedAt = nil
	} else {
		agency.SuspendedAt = nil
		agency.ResumedAt = &now
	}
	return agency, s.update(ctx, id, agency.suspension())
}

func (a Agency) suspension() attributes {
	return attributes{"suspended_at": a.SuspendedAt, "resumed_at": a.ResumedAt}
}

// SetMigrated records that an agency's data is in this release's format. It first removes obsoleteAttribute from the
// items of the agency's keys.
func (s *Store) SetMigrated(ctx context.Context, id, obsoleteAttribute string) error {
	keys, err := s.Keys(ctx, id)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := s.update(ctx, key.ID, attributes{obsoleteAttribute: nil}); err != nil {
			return err
		}
	}
	return s.update(ctx, id, attributes{"format": dynamo.Format})
}
