package accounts

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"letsrealty.io/api/internal/platform/ids"
)

// CaughtUp says what [Store.CatchUp] did.
type CaughtUp struct {
	// Changed counts the agencies and keys that were given a revocation, roll, ingest limit or suspension.
	Changed int
	// Missing lists the ids of the agencies and keys that only the other table has. They are not copied.
	Missing []string
}

// CatchUp copies from other, which is another copy of this table, the changes that a restore must not undo:
// revocations, rolls, ingest limits, suspensions and deletions of agencies. It only begins the deletions; see
// [Store.Deletions].
func (s *Store) CatchUp(ctx context.Context, other *Store) (CaughtUp, error) {
	var result CaughtUp
	agencies, err := other.agencyItems(ctx)
	if err != nil {
		return result, err
	}
	keys, err := scan[keyItem](ctx, other, "begins_with(pk, :v)", string(ids.Key))
	if err != nil {
		return result, err
	}
	isDeleted := map[string]bool{}
	for _, theirs := range agencies {
		if theirs.DeletedAt != nil {
			isDeleted[theirs.ID] = true
			if err := s.repeatDeletion(ctx, theirs.deletion()); err != nil {
				return result, err
			}
			continue
		}
		ours, err := get[agencyItem](ctx, s, ids.Agency, theirs.ID)
		if ours.DeletedAt != nil {
			isDeleted[theirs.ID] = true
			continue
		}
		if err := s.catchUpItem(ctx, &result, theirs.ID, err, theirs.changesSince(ours)); err != nil {
			return result, err
		}
	}
	for _, theirs := range keys {
		if isDeleted[theirs.AgencyID] {
			continue
		}
		ours, err := s.keyItem(ctx, theirs.ID)
		if err := s.catchUpItem(ctx, &result, theirs.ID, err, theirs.changesSince(ours)); err != nil {
			return result, err
		}
	}
	return result, nil
}

// catchUpItem writes the changes to one item. readErr is the error from reading that item in this table.
func (s *Store) catchUpItem(ctx context.Context, result *CaughtUp, id string, readErr error, changes attributes) error {
	if errors.Is(readErr, ErrNotFound) {
		result.Missing = append(result.Missing, id)
		return nil
	}
	if readErr != nil || len(changes) == 0 {
		return readErr
	}
	result.Changed++
	return s.update(ctx, id, changes)
}

func (i agencyItem) changesSince(other agencyItem) attributes {
	if isLater(cmp.Or(i.SuspendedAt, i.ResumedAt), cmp.Or(other.SuspendedAt, other.ResumedAt)) {
		return i.suspension()
	}
	return nil
}

func (i keyItem) changesSince(other keyItem) attributes {
	changes := attributes{}
	if isLater(i.RolledAt, other.RolledAt) {
		maps.Copy(changes, i.secrets())
	}
	if isLater(i.LimitedAt, other.LimitedAt) {
		maps.Copy(changes, i.limit())
	}
	if i.RevokedAt != nil && other.RevokedAt == nil {
		changes["revoked_at"] = i.RevokedAt
	}
	return changes
}
