package accounts

import (
	"cmp"
	"context"
	"errors"
	"time"

	"letsrealty.io/api/internal/platform/ids"
)

// CatchUp makes here the revocations, rolls and suspensions that another copy of the keys table has had since the two
// parted. It returns how many it made, and the ids of the agencies and keys that only the other has.
func (s *Store) CatchUp(ctx context.Context, other *Store) (made int, missing []string, err error) {
	agencies, agencyErr := other.Agencies(ctx)
	keys, keyErr := scan[keyItem](ctx, other, "begins_with(pk, :v)", string(ids.Key))
	err = cmp.Or(agencyErr, keyErr)
	apply := func(id string, readErr error, isBehind bool, attributes map[string]any) {
		switch {
		case errors.Is(readErr, ErrNotFound):
			missing = append(missing, id)
		case err != nil || readErr != nil:
			err = cmp.Or(err, readErr)
		case isBehind:
			made, err = made+1, s.update(ctx, id, attributes)
		}
	}
	for _, theirs := range agencies {
		ours, readErr := s.Agency(ctx, theirs.ID)
		isBehind := isLater(cmp.Or(theirs.SuspendedAt, theirs.ResumedAt), cmp.Or(ours.SuspendedAt, ours.ResumedAt))
		apply(theirs.ID, readErr, isBehind, theirs.suspension())
	}
	for _, theirs := range keys {
		ours, readErr := s.keyItem(ctx, theirs.ID)
		attributes := map[string]any{}
		if isLater(theirs.RolledAt, ours.RolledAt) {
			attributes = theirs.secrets()
		}
		if theirs.RevokedAt != nil && ours.RevokedAt == nil {
			attributes["revoked_at"] = theirs.RevokedAt
		}
		apply(theirs.ID, readErr, len(attributes) > 0, attributes)
	}
	return made, missing, err
}

func isLater(a, b *time.Time) bool { return a != nil && (b == nil || a.After(*b)) }
