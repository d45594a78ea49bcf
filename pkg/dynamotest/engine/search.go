package engine

import (
	"cmp"
	"context"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/truora/minidyn/server"
)

// A span is the part of a table that a search can match. The zero value is the whole table.
type span struct {
	partition string
	// low is included and high is not. An empty one is no bound.
	low, high string
}

func (s span) has(p position) bool {
	return s.partition == "" || (p.partition == s.partition && p.sort >= s.low && (s.high == "" || p.sort < s.high))
}

// keyTerm matches one term of a key condition: a comparison, a BETWEEN or a begins_with.
var keyTerm = regexp.MustCompile(
	`(?i)([#\w]+)\s*(=|<=?|>=?|\sBETWEEN\s)\s*(:\w+)(?:\s+AND\s+(:\w+))?|begins_with\s*\(\s*([#\w]+)\s*,\s*(:\w+)`)

// afterAll sorts after any UTF-8 text, and justAfter makes the next text in order.
const (
	afterAll  = "\xff"
	justAfter = "\x00"
)

// spanOf may return more than the query matches, because minidyn still applies the condition.
func (t *table) spanOf(in *server.QueryInput) (s span) {
	for _, term := range keyTerm.FindAllStringSubmatch(aws.ToString(in.KeyConditionExpression), -1) {
		// A term matches only one of the pattern's two alternatives, so the other's groups are empty.
		alias := term[1] + term[5]
		name := cmp.Or(in.ExpressionAttributeNames[alias], alias)
		value := in.ExpressionAttributeValues[term[3]+term[6]]
		text := textOf(value)
		operator := strings.ToUpper(strings.TrimSpace(term[2]))
		if name == t.partitionKey && operator == "=" {
			s.partition = text
		}
		if name != t.sortKey || value == nil || value.S == nil {
			continue
		}
		switch operator {
		case "=":
			s.low, s.high = text, text+justAfter
		case "<":
			s.high = text
		case "<=":
			s.high = text + justAfter
		case ">":
			s.low = text + justAfter
		case ">=":
			s.low = text
		case "BETWEEN":
			s.low, s.high = text, textOf(in.ExpressionAttributeValues[term[4]])+justAfter
		default:
			s.low, s.high = text, text+afterAll
		}
	}
	return s
}

// walk yields the items of the span that come after the start key.
func (t *table) walk(s span, start item, backwards bool) iter.Seq[item] {
	from := position{partition: s.partition, sort: s.low}
	visit := t.entries.Ascend
	if backwards {
		from = position{partition: cmp.Or(s.partition, afterAll), sort: cmp.Or(s.high, afterAll)}
		visit = t.entries.Descend
	}
	if len(start) > 0 {
		from = t.positionOf(start)
	}
	return func(yield func(item) bool) {
		visit(entry{position: from}, func(at entry) bool {
			if at.position == from && (backwards || len(start) > 0) {
				return true
			}
			return s.has(at.position) && yield(at.item)
		})
	}
}

// itemsPerSearch bounds what minidyn holds at once, because it sorts all its keys again for each new item.
const itemsPerSearch = 100

// search gives minidyn up to limit of the items, a few at a time, and joins what it finds among them.
func (e *Engine) search(
	ctx context.Context,
	t *table,
	items iter.Seq[item],
	limit *int32,
	find func() ([]item, error),
) (*server.QueryOutput, error) {
	out := &server.QueryOutput{}
	collect := func() error {
		found, err := find()
		e.scratch.ClearAllTables()
		out.Items = append(out.Items, found...)
		out.Count += int32(len(found))
		return err
	}
	for next := range items {
		if err := e.load(ctx, t, next); err != nil {
			return nil, err
		}
		out.ScannedCount++
		if out.ScannedCount == aws.ToInt32(limit) {
			out.LastEvaluatedKey = t.keyOf(next)
			break
		}
		if out.ScannedCount%itemsPerSearch == 0 {
			if err := collect(); err != nil {
				return nil, err
			}
		}
	}
	return out, collect()
}

// loadWhole gives minidyn a whole table, from which it builds the indexes and counts. It reports a missing one itself.
func (e *Engine) loadWhole(ctx context.Context, t *table) error {
	if t == nil {
		return nil
	}
	return e.load(ctx, t, slices.Collect(t.walk(span{}, nil, false))...)
}

func (e *Engine) query(ctx context.Context, in *server.QueryInput) (*server.QueryOutput, error) {
	t := e.tables[aws.ToString(in.TableName)]
	if t == nil || in.IndexName != nil {
		if err := e.loadWhole(ctx, t); err != nil {
			return nil, err
		}
		return e.scratch.Query(ctx, in)
	}
	unpaged := *in
	unpaged.Limit, unpaged.ExclusiveStartKey = nil, nil
	items := t.walk(t.spanOf(in), in.ExclusiveStartKey, in.ScanIndexForward != nil && !*in.ScanIndexForward)
	return e.search(ctx, t, items, in.Limit, func() ([]item, error) {
		out, err := e.scratch.Query(ctx, &unpaged)
		if err != nil {
			return nil, err
		}
		return out.Items, nil
	})
}

func (e *Engine) scan(ctx context.Context, in *server.ScanInput) (*server.ScanOutput, error) {
	t := e.tables[aws.ToString(in.TableName)]
	if t == nil || in.IndexName != nil {
		if err := e.loadWhole(ctx, t); err != nil {
			return nil, err
		}
		return e.scratch.Scan(ctx, in)
	}
	unpaged := *in
	unpaged.Limit, unpaged.ExclusiveStartKey = nil, nil
	out, err := e.search(ctx, t, t.walk(span{}, in.ExclusiveStartKey, false), in.Limit, func() ([]item, error) {
		out, err := e.scratch.Scan(ctx, &unpaged)
		if err != nil {
			return nil, err
		}
		return out.Items, nil
	})
	return (*server.ScanOutput)(out), err
}
