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

func (s *Store) put(ctx context.Context, id string, record any) error {
	item, err := attributevalue.MarshalMap(record)
	if err != nil {
		return err
	}
	item["pk"] = dynamo.Text(id)
	if _, err := s.db.PutItem(ctx, &dynamodb.PutItemInput{TableName: &s.table, Item: item}); err != nil {
		return fmt.Errorf("write to table %s: %w", s.table, err)
	}
	return nil
}

// update sets attributes of an item, and removes those that are nil. Unlike put, it cannot undo another's change.
func (s *Store) update(ctx context.Context, id string, attributes map[string]any) error {
	values, err := attributevalue.MarshalMap(attributes)
	if err != nil {
		return err
	}
	input := &dynamodb.UpdateItemInput{
		TableName: &s.table, Key: dynamo.Item{"pk": dynamo.Text(id)},
		ConditionExpression: aws.String("attribute_exists(pk)"), ExpressionAttributeNames: map[string]string{},
	}
	clauses, assigned := map[string][]string{}, dynamo.Item{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		input.ExpressionAttributeNames["#"+name] = name
		if _, isNil := values[name].(*types.AttributeValueMemberNULL); isNil {
			clauses["REMOVE"] = append(clauses["REMOVE"], "#"+name)
			continue
		}
		assigned[":"+name], clauses["SET"] = values[name], append(clauses["SET"], "#"+name+" = :"+name)
		input.ExpressionAttributeValues = assigned
	}
	var expression []string
	for _, keyword := range slices.Backward(slices.Sorted(maps.Keys(clauses))) {
		expression = append(expression, keyword, strings.Join(clauses[keyword], ", "))
	}
	input.UpdateExpression = aws.String(strings.Join(expression, " "))
	if _, err := s.db.UpdateItem(ctx, input); err != nil {
		return fmt.Errorf("write to table %s: %w", s.table, err)
	}
	return nil
}

func get[T any](ctx context.Context, s *Store, kind ids.Kind, id string) (record T, err error) {
	if !kind.Valid(id) {
		// The error leaves out the text, because it may be a secret that was given by mistake.
		return record, fmt.Errorf("%w: the id must be %s and 26 letters and digits, as the list shows it", ErrNotFound, kind)
	}
	out, err := s.db.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: &s.table, Key: dynamo.Item{"pk": dynamo.Text(id)}, ConsistentRead: aws.Bool(true),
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

// scan reads the whole table. Only commands and the schedule use it, never a request.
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
