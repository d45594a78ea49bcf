package webhooks

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// ErrNotFound means that the agency has no endpoint with the given id.
var ErrNotFound = errors.New("no such endpoint")

// A Store keeps endpoints in the leads table, in a partition for each agency.
//
// Create, Update, Roll and Delete store nothing themselves. They return their writes, as the operations on leads do. The
// caller commits the writes together with its response, and calls the method again if a condition fails.
type Store struct {
	db    *dynamodb.Client
	table string
	leads *leads.Store
	clock func() time.Time
	ids   ids.Source
}

// NewStore returns a Store on the named table. It reads the agencies' change feeds from leadStore.
func NewStore(db *dynamodb.Client, table string, leadStore *leads.Store, now func() time.Time) *Store {
	return &Store{db: db, table: table, leads: leadStore, clock: now, ids: ids.NewSource()}
}

func (s *Store) now() time.Time { return s.clock().UTC().Truncate(time.Millisecond) }

func (s *Store) feedOf(agencyID string) feed.Reader { return s.leads.Agency(agencyID, "").Feed() }

func endpointsPartition(agencyID string) string { return "webhooks#" + agencyID }

// List returns an agency's endpoints, newest first.
func (s *Store) List(ctx context.Context, agencyID string) ([]Endpoint, error) {
	items, err := s.query(ctx, endpointsPartition(agencyID), noLimit)
	if err != nil {
		return nil, fmt.Errorf("read the endpoints: %w", err)
	}
	endpoints := make([]Endpoint, len(items))
	for i, item := range items {
		if err := attributevalue.UnmarshalMap(item, &endpoints[i]); err != nil {
			return nil, err
		}
		if endpoints[i].Format < endpointFormat {
			endpoints[i].upgrade(item)
		}
	}
	slices.SortFunc(endpoints, func(a, b Endpoint) int { return strings.Compare(b.ID, a.ID) })
	return endpoints, nil
}

// Get returns one of an agency's endpoints, or ErrNotFound.
func (s *Store) Get(ctx context.Context, agencyID, id string) (Endpoint, error) {
	endpoints, err := s.List(ctx, agencyID)
	if err != nil {
		return Endpoint{}, err
	}
	return find(endpoints, id)
}

func find(endpoints []Endpoint, id string) (Endpoint, error) {
	if i := slices.IndexFunc(endpoints, func(e Endpoint) bool { return e.ID == id }); i >= 0 {
		return endpoints[i], nil
	}
	return Endpoint{}, ErrNotFound
}

// put gives the endpoint a new version, and returns the write that stores it if nobody else has since it was read.
func (s *Store) put(e *Endpoint) *types.Put {
	put := &types.Put{TableName: &s.table, ConditionExpression: aws.String("attribute_not_exists(pk)")}
	if e.Version != "" {
		put.ConditionExpression = aws.String("version = :read")
		put.ExpressionAttributeValues = dynamo.Item{":read": dynamo.Text(e.Version)}
	}
	e.Version = rand.Text()
	e.Format = endpointFormat
	put.Item, _ = attributevalue.MarshalMap(e) // strings, numbers and times cannot fail to encode
	put.Item["pk"] = dynamo.Text(endpointsPartition(e.AgencyID))
	return put
}

// save stores an endpoint, unless it has changed since it was read.
func (s *Store) save(ctx context.Context, e *Endpoint) (saved bool, err error) {
	put := s.put(e)
	_, err = s.db.PutItem(ctx, &dynamodb.PutItemInput{
		TableName:                 put.TableName,
		Item:                      put.Item,
		ConditionExpression:       put.ConditionExpression,
		ExpressionAttributeValues: put.ExpressionAttributeValues,
	})
	return wasApplied(err)
}

func (s *Store) delete(e Endpoint) types.TransactWriteItem {
	return types.TransactWriteItem{Delete: &types.Delete{
		TableName:                 &s.table,
		Key:                       keyOf(endpointsPartition(e.AgencyID), e.Position),
		ConditionExpression:       aws.String("id = :id"),
		ExpressionAttributeValues: dynamo.Item{":id": dynamo.Text(e.ID)},
	}}
}
