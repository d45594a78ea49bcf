package leads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// A Store reads the leads table, always consistently, and stages writes to it.
// Everything is in the partition of one agency, so no read can cross to another.
type Store struct {
	db    *dynamodb.Client
	table string
	now   func() time.Time
	ids   ids.Source
}

// NewStore returns a Store on the table.
func NewStore(db *dynamodb.Client, table string, now func() time.Time) *Store {
	return &Store{db: db, table: table, now: now, ids: ids.NewSource()}
}

// Get returns a lead, or ErrNotFound.
func (s *Store) Get(ctx context.Context, agencyID, id string) (Lead, error) {
	if !ids.Lead.Valid(id) {
		return Lead{}, ErrNotFound
	}
	out, err := s.db.GetItem(ctx, &dynamodb.GetItemInput{TableName: &s.table, Key: itemKey(agencyID, id), ConsistentRead: aws.Bool(true)})
	if err != nil {
		return Lead{}, fmt.Errorf("read lead: %w", err)
	}
	if len(out.Item) == 0 {
		return Lead{}, ErrNotFound
	}
	var lead Lead
	err = attributevalue.UnmarshalMap(out.Item, &lead)
	return lead, err
}

// Find returns a page with the lead that has the contact's email, or else its phone, if any.
func (s *Store) Find(ctx context.Context, agencyID string, contact Contact) (Page[Lead], error) {
	byEmail, byPhone, err := s.lookUp(ctx, agencyID, contact)
	if known := cmp.Or(byEmail, byPhone); known != nil {
		return Page[Lead]{Items: []Lead{known.Lead}}, nil
	}
	return Page[Lead]{Items: []Lead{}}, err
}

// List returns a page of the agency's leads.
func (s *Store) List(ctx context.Context, agencyID string, limit int, cursor string) (Page[Lead], error) {
	return readPage(ctx, s, list{agencyID: agencyID, kind: ids.Lead}, limit, cursor, func(l Lead) string { return l.ID })
}

// Activities returns a page of a lead's activities, or ErrNotFound.
func (s *Store) Activities(ctx context.Context, agencyID, leadID string, limit int, cursor string) (Page[Activity], error) {
	if !ids.Lead.Valid(leadID) {
		return Page[Activity]{}, ErrNotFound
	}
	activities := list{agencyID: agencyID, prefix: activityPrefix(leadID), kind: ids.Activity}
	page, err := readPage(ctx, s, activities, limit, cursor, func(a Activity) string { return a.ID })
	// A lead is created with its first activity, so only an empty page leaves a doubt.
	if errors.Is(err, ErrBadCursor) || (err == nil && len(page.Items) == 0) {
		_, missing := s.Get(ctx, agencyID, leadID)
		err = cmp.Or(missing, err)
	}
	return page, err
}

// lookUp reads the contact's email and phone in one call.
func (s *Store) lookUp(ctx context.Context, agencyID string, contact Contact) (byEmail, byPhone *leadItem, err error) {
	var keys []dynamo.Item
	for _, sortKey := range contact.sortKeys() {
		keys = append(keys, itemKey(agencyID, sortKey))
	}
	// DynamoDB may leave keys unprocessed, but fails the call if that would be all of them.
	for tries := len(keys); len(keys) > 0; tries-- {
		if tries == 0 {
			return nil, nil, errors.New("look up person: DynamoDB left keys unprocessed")
		}
		out, err := s.db.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
			RequestItems: map[string]types.KeysAndAttributes{s.table: {Keys: keys, ConsistentRead: aws.Bool(true)}},
		})
		if err != nil {
			return nil, nil, fmt.Errorf("look up person: %w", err)
		}
		var found []struct {
			leadItem
			SortKey string `dynamodbav:"sk"`
		}
		if err := attributevalue.UnmarshalListOfMaps(out.Responses[s.table], &found); err != nil {
			return nil, nil, err
		}
		for _, item := range found {
			if item.SortKey == emailKey(contact.Email) {
				byEmail = &item.leadItem
			} else {
				byPhone = &item.leadItem
			}
		}
		keys = out.UnprocessedKeys[s.table].Keys
	}
	return byEmail, byPhone, nil
}
