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
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// ErrNotFound means that the agency has no endpoint with the id.
var ErrNotFound = errors.New("no such endpoint")

// A Store keeps endpoints in the leads table, in a partition for each agency.
type Store struct {
	db    *dynamodb.Client
	table string
	leads *leads.Store
	now   func() time.Time
	ids   ids.Source
}

// NewStore returns the endpoints over the leads, which are in the table of that name.
func NewStore(db *dynamodb.Client, table string, stored *leads.Store, now func() time.Time) *Store {
	return &Store{db: db, table: table, leads: stored, now: now, ids: ids.NewSource()}
}

func partitionOf(agencyID string) types.AttributeValue { return dynamo.Text("webhooks#" + agencyID) }

func keyOf(agencyID, slot string) dynamo.Item {
	return dynamo.Item{"pk": partitionOf(agencyID), "sk": dynamo.Text(slot)}
}

// List returns an agency's endpoints, newest first.
func (s *Store) List(ctx context.Context, agencyID string) (endpoints []Endpoint, err error) {
	pages := dynamodb.NewQueryPaginator(s.db, &dynamodb.QueryInput{
		TableName: &s.table, KeyConditionExpression: aws.String("pk = :pk"), ConsistentRead: aws.Bool(true),
		ExpressionAttributeValues: dynamo.Item{":pk": partitionOf(agencyID)},
	})
	var items []dynamo.Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("read the endpoints: %w", err)
		}
		items = append(items, page.Items...)
	}
	err = attributevalue.UnmarshalListOfMaps(items, &endpoints)
	slices.SortFunc(endpoints, func(a, b Endpoint) int { return strings.Compare(b.ID, a.ID) })
	return endpoints, err
}

// Get returns an endpoint, or ErrNotFound.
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

const slotIsFree = "attribute_not_exists(pk)"

// put gives the endpoint a new version, and returns the write that stores it if it is still as it was read.
func (s *Store) put(e *Endpoint) *types.Put {
	put := &types.Put{TableName: &s.table, ConditionExpression: aws.String(slotIsFree)}
	if e.Version != "" {
		put.ConditionExpression, put.ExpressionAttributeValues = aws.String(
			"version = :read",
		), dynamo.Item{
			":read": dynamo.Text(e.Version),
		}
	}
	e.Version = rand.Text()
	put.Item, _ = attributevalue.MarshalMap(e) // it has only texts, numbers and times
	put.Item["pk"] = partitionOf(e.AgencyID)
	return put
}

// save stores an endpoint, unless it has changed since it was read.
func (s *Store) save(ctx context.Context, e *Endpoint) (saved bool, err error) {
	put := s.put(e)
	_, err = s.db.PutItem(ctx, &dynamodb.PutItemInput{
		TableName: put.TableName, Item: put.Item,
		ConditionExpression: put.ConditionExpression, ExpressionAttributeValues: put.ExpressionAttributeValues,
	})
	_, hasChanged := errors.AsType[*types.ConditionalCheckFailedException](err)
	if _, isChanging := errors.AsType[*types.TransactionConflictException](err); hasChanged || isChanging {
		return false, nil
	}
	return err == nil, err
}
