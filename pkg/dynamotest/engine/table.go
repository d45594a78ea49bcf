package engine

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/tidwall/btree"
	"github.com/truora/minidyn/server"
)

// An item is never changed once it is stored, so a reply can be encoded outside the lock.
type item = Item

// A position is an item's place in its table. Numbers are in the order of their text, as in minidyn.
type position struct{ partition, sort string }

type entry struct {
	position
	item item
}

type table struct {
	name                  string
	partitionKey, sortKey string
	entries               *btree.BTreeG[entry]
}

func newTable(in *server.CreateTableInput) *table {
	t := &table{name: aws.ToString(in.TableName), entries: btree.NewBTreeG(func(a, b entry) bool {
		return a.partition < b.partition || (a.partition == b.partition && a.sort < b.sort)
	})}
	for _, key := range in.KeySchema {
		if key.KeyType == types.KeyTypeHash {
			t.partitionKey = aws.ToString(key.AttributeName)
		} else {
			t.sortKey = aws.ToString(key.AttributeName)
		}
	}
	return t
}

func textOf(value *server.AttributeValue) string {
	if value == nil {
		return ""
	}
	return aws.ToString(value.S) + aws.ToString(value.N) + string(value.B)
}

func (t *table) positionOf(key item) position {
	return position{partition: textOf(key[t.partitionKey]), sort: textOf(key[t.sortKey])}
}

func (t *table) keyOf(whole item) item {
	key := item{t.partitionKey: whole[t.partitionKey]}
	if t.sortKey != "" {
		key[t.sortKey] = whole[t.sortKey]
	}
	return key
}

func (t *table) get(key item) item {
	found, _ := t.entries.Get(entry{position: t.positionOf(key)})
	return found.item
}

// set stores an item under the key. An empty one deletes it.
func (t *table) set(key, whole item) {
	if at := (entry{position: t.positionOf(key), item: whole}); len(whole) > 0 {
		t.entries.Set(at)
	} else {
		t.entries.Delete(at)
	}
}

func (e *Engine) createTable(ctx context.Context, in *server.CreateTableInput) (*server.CreateTableOutput, error) {
	out, err := e.scratch.CreateTable(ctx, in)
	if err == nil {
		e.tables[aws.ToString(in.TableName)] = newTable(in)
	}
	return out, err
}

func (e *Engine) deleteTable(ctx context.Context, in *server.DeleteTableInput) (*server.DeleteTableOutput, error) {
	delete(e.tables, aws.ToString(in.TableName))
	return e.scratch.DeleteTable(ctx, in)
}

func (e *Engine) describeTable(
	ctx context.Context,
	in *server.DescribeTableInput,
) (*server.DescribeTableOutput, error) {
	if err := e.loadWhole(ctx, e.tables[aws.ToString(in.TableName)]); err != nil {
		return nil, err
	}
	return e.scratch.DescribeTable(ctx, in)
}

// load gives items to minidyn, until the request ends.
func (e *Engine) load(ctx context.Context, t *table, items ...item) error {
	for _, whole := range items {
		if _, err := e.scratch.PutItem(ctx, &server.PutItemInput{TableName: &t.name, Item: whole}); err != nil {
			return err
		}
	}
	return nil
}
