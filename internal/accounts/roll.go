package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
)

// maxFormerSecrets keeps a key's item small, since every instance reads it twice a minute.
const maxFormerSecrets = 20

// A formerSecret is a secret that a roll has replaced. It stays in the list after it has expired, so that the log can
// name the key when somebody still sends it.
type formerSecret struct {
	Hash string `dynamodbav:"hash"`
	// Until is the end of the grace period. A roll without grace makes it nil. Storing the current time instead would
	// let an instance whose clock is behind accept the secret.
	Until *time.Time `dynamodbav:"until,omitempty"`
}

func (f formerSecret) worksAt(now time.Time) bool { return isLater(f.Until, &now) }

func (i keyItem) formerSecrets() []formerSecret {
	if i.FormerHash == "" {
		return i.Former
	}
	return append(slices.Clip(i.Former), formerSecret{Hash: i.FormerHash, Until: i.FormerUntil})
}

// RollKey gives a key a new secret, and keeps the key's id.
//
// The replaced secret works for the grace period. Secrets that earlier rolls replaced keep their own grace periods,
// so an operator who repeats a roll does not lock out the integration that uses the original secret. A grace of 0 is
// the exception: it is meant for a leak, and ends every secret but the new one.
func (s *Store) RollKey(ctx context.Context, id string, grace time.Duration) (NewKey, error) {
	if grace < 0 {
		return NewKey{}, errors.New("the grace period must not be negative")
	}
	rolled := NewKey{Secret: newSecret(id)}
	hash := hashSecret(rolled.Secret)
	err := dynamo.UntilDone(ctx, func() (done bool, err error) {
		before, err := s.unrevokedKeyItem(ctx, id)
		if err != nil {
			return false, err
		}
		rolled.Key = before.Key
		if known, _ := before.checkSecret(hash, s.now()); known {
			return true, nil // an earlier try was written, but its reply was lost
		}
		after, err := before.rolled(hash, s.now().UTC(), grace)
		if err != nil {
			return false, err
		}
		rolled.Key = after.Key
		return s.replaceSecrets(ctx, before, after)
	})
	if err != nil {
		return NewKey{}, err
	}
	return rolled, nil
}

// rolled returns the item as it is after a roll to the secret with the hash.
func (i keyItem) rolled(hash string, now time.Time, grace time.Duration) (keyItem, error) {
	replaced := formerSecret{Hash: i.SecretHash, Until: new(now.Add(grace))}
	former := append(slices.Clone(i.formerSecrets()), replaced)
	if grace == 0 {
		for n := range former {
			former[n].Until = nil
		}
	}
	if len(former) > maxFormerSecrets {
		expired := slices.IndexFunc(former, func(f formerSecret) bool { return !f.worksAt(now) })
		if expired < 0 {
			return keyItem{}, fmt.Errorf("%d earlier secrets of %s still work: wait until one expires, "+
				"or end them all with --grace 0", maxFormerSecrets, i.ID)
		}
		former = slices.Delete(former, expired, expired+1)
	}
	i.SecretHash = hash
	i.Former = former
	i.FormerHash = ""
	i.FormerUntil = nil
	i.RolledAt = &now
	return i, nil
}

// replaceSecrets writes a roll, unless another roll has been written since before was read. Overwriting that roll
// would end its secret without grace, or bring back a leaked secret that it had ended.
func (s *Store) replaceSecrets(ctx context.Context, before, after keyItem) (replaced bool, err error) {
	input, err := s.updateInput(before.ID, after.secrets())
	if err != nil {
		return false, err
	}
	input.ConditionExpression = aws.String("#secret_hash = :read_hash")
	input.ExpressionAttributeValues[":read_hash"] = dynamo.Text(before.SecretHash)
	_, err = s.db.UpdateItem(ctx, input)
	if _, changed := errors.AsType[*types.ConditionalCheckFailedException](err); changed {
		return false, nil
	}
	return err == nil, writeError(s.table, err)
}

func (i keyItem) secrets() attributes {
	return attributes{
		"secret_hash":  i.SecretHash,
		"rolled_at":    i.RolledAt,
		"former":       i.formerSecrets(),
		"former_hash":  nil,
		"former_until": nil,
	}
}

// checkSecret reports whether the hash belongs to a current or former secret of the key, and whether that secret
// still works.
func (i keyItem) checkSecret(hash string, now time.Time) (known, works bool) {
	isRevoked := i.RevokedAt != nil
	if isSameHash(hash, i.SecretHash) {
		return true, !isRevoked
	}
	for _, former := range i.formerSecrets() {
		if isSameHash(hash, former.Hash) {
			return true, !isRevoked && former.worksAt(now)
		}
	}
	return false, false
}
