package accounts

import (
	"context"
	"errors"
	"time"

	"letsrealty.io/api/internal/platform/ids"
)

// A Deletion is the record that an agency is deleted or being deleted.
//
// It takes the place of the agency's item and stays for ever, so that a restore from a backup knows which agencies to
// delete again. Once the deletion has finished, the item holds only the id and the time.
type Deletion struct {
	AgencyID string    `json:"id" dynamodbav:"id"`
	BeganAt  time.Time `json:"deleted_at" dynamodbav:"deleted_at"`
	// Name is the agency's name while the deletion is unfinished, and empty afterwards.
	Name string `json:"-" dynamodbav:"name,omitempty"`
}

// IsFinished reports whether all of the agency's data has been removed.
func (d Deletion) IsFinished() bool { return d.Name == "" }

func (i agencyItem) deletion() Deletion {
	return Deletion{AgencyID: i.ID, BeganAt: *i.DeletedAt, Name: i.Name}
}

// AgencyName returns an agency's name, even while the agency is being deleted. After the deletion it returns "".
func (s *Store) AgencyName(ctx context.Context, id string) (string, error) {
	item, err := get[agencyItem](ctx, s, ids.Agency, id)
	return item.Name, err
}

// BeginDeletion marks an agency as deleted. From then on it cannot be found or given a key, and its keys stop working
// within [RevocationDelay]. If the agency is already marked, BeginDeletion returns the earlier Deletion.
func (s *Store) BeginDeletion(ctx context.Context, id string) (Deletion, error) {
	item, err := get[agencyItem](ctx, s, ids.Agency, id)
	if err != nil {
		return Deletion{}, err
	}
	if item.DeletedAt != nil {
		return item.deletion(), nil
	}
	item.DeletedAt = new(s.now().UTC())
	return item.deletion(), s.update(ctx, id, attributes{"deleted_at": item.DeletedAt})
}

// HasKeys reports whether the table holds any key of the agency, revoked or not. It also works for a deleted agency.
func (s *Store) HasKeys(ctx context.Context, agencyID string) (bool, error) {
	keys, err := s.keysOf(ctx, agencyID)
	return len(keys) > 0, err
}

// FinishDeletion removes the agency's keys and its name. Call it after the agency's other data has been removed.
func (s *Store) FinishDeletion(ctx context.Context, d Deletion) error {
	keys, err := s.keysOf(ctx, d.AgencyID)
	if err != nil {
		return err
	}
	for _, key := range keys {
		// The key goes second, because a repeated run finds the record of its use only through the key.
		if err := s.delete(ctx, s.usesTable, useID(key.ID)); err != nil {
			return err
		}
		if err := s.delete(ctx, s.table, key.ID); err != nil {
			return err
		}
	}
	d.Name = ""
	return s.put(ctx, d.AgencyID, d)
}

// Deletions lists the deletions of agencies, finished or not.
func (s *Store) Deletions(ctx context.Context) ([]Deletion, error) {
	items, err := s.agencyItems(ctx)
	var deletions []Deletion
	for _, item := range items {
		if item.DeletedAt != nil {
			deletions = append(deletions, item.deletion())
		}
	}
	return deletions, err
}

// repeatDeletion begins a deletion that another copy of the table has.
func (s *Store) repeatDeletion(ctx context.Context, d Deletion) error {
	_, err := s.BeginDeletion(ctx, d.AgencyID)
	if errors.Is(err, ErrNotFound) {
		// The agency was created after the backup. The leads table may still have its data, so keep the record.
		return s.put(ctx, d.AgencyID, d)
	}
	return err
}
