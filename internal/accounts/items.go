package accounts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// attributes are the new values of an item's attributes, by name. A nil value removes the attribute.
type attributes map[string]any

func itemKey(id string) dynamo.Item { return dynamo.Item{"pk": dynamo.Text(id)} }

func writeError(table string, err error) error {
	if err != nil {
		return fmt.Errorf("write to table %s: %w", table, err)
	}
	return nil
}

func (s *Store) put(ctx context.Context, id string, record any) error {
	item, err := attributevalue.MarshalMap(record)
	if err != nil {
		return err
	}
	maps.Copy(item, itemKey(id))
	_, err = s.db.PutItem(ctx, &dynamodb.PutItemInput{TableName: &s.table, Item: item})
	return writeError(s.table, err)
}

func (s *Store) delete(ctx context.Context, table, id string) error {
	_, err := s.db.DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: &table, Key: itemKey(id)})
	return writeError(table, err)
}

// update changes some attributes of an existing item. Unlike put, it cannot undo a concurrent change to the others.
func (s *Store) update(ctx context.Context, id string, changes attributes) error {
	input, err := s.updateInput(id, changes)
	if err != nil {
		return err
	}
	_, err = s.db.UpdateItem(ctx, input)
	return writeError(s.table, err)
}

// updateInput refers to an attribute as #NAME, and to its new value as :NAME.
func (s *Store) updateInput(id string, changes attributes) (*dynamodb.UpdateItemInput, error) {
	marshalled, err := attributevalue.MarshalMap(changes)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	values := dynamo.Item{}
	var assignments, removals []string
	for _, name := range slices.Sorted(maps.Keys(marshalled)) {
		names["#"+name] = name
		if _, isNil := marshalled[name].(*types.AttributeValueMemberNULL); isNil {
			removals = append(removals, "#"+name)
			continue
		}
		values[":"+name] = marshalled[name]
		assignments = append(assignments, "#"+name+" = :"+name)
	}
	input := &dynamodb.UpdateItemInput{
		TableName:                &s.table,
		Key:                      itemKey(id),
		ConditionExpression:      aws.String("attribute_exists(pk)"),
		ExpressionAttributeNames: names,
	}
	var clauses []string
	if len(assignments) > 0 {
		clauses = append(clauses, "SET "+strings.Join(assignments, ", "))
		input.ExpressionAttributeValues = values
	}
	if len(removals) > 0 {
		clauses = append(clauses, "REMOVE "+strings.Join(removals, ", "))
	}
	input.UpdateExpression = aws.String(strings.Join(clauses, " "))
	return input, nil
}

func get[T any](ctx context.Context, s *Store, kind ids.Kind, id string) (record T, err error) {
	if !kind.Valid(id) {
		// The error leaves out the text, because it may be a secret that was passed by mistake.
		return record, fmt.Errorf("%w: the id must be %s and 26 letters and digits, as the list shows it", ErrNotFound, kind)
	}
	out, err := s.db.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: &s.table, Key: itemKey(id), ConsistentRead: aws.Bool(true),
	})
	if err != nil {
		return record, fmt.Errorf("read table %s: %w", s.table, err)
	}
	if len(out.Item) == 0 {
		return record, fmt.Errorf("%s: %w", id, ErrNotFound)
	}
	err = attributevalue.UnmarshalMap(out.Item, &record)
	return record, err
}

// scan reads the whole table, and returns the items that match a filter in which :v stands for the value.
// Only commands and the schedule use it, never a request.
func scan[T any](ctx context.Context, s *Store, filter, value string) ([]T, error) {
	pages := dynamodb.NewScanPaginator(s.db, &dynamodb.ScanInput{
		TableName: &s.table, ConsistentRead: aws.Bool(true),
		FilterExpression: &filter, ExpressionAttributeValues: dynamo.Item{":v": dynamo.Text(value)},
	})
	var items []dynamo.Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("read table %s: %w", s.table, err)
		}
		items = append(items, page.Items...)
	}
	records := []T{}
	err := attributevalue.UnmarshalListOfMaps(items, &records)
	return records, err
}
