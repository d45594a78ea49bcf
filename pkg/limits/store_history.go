package limits

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// A Reader is the part of *dynamodb.Client that [Limiter.History] uses.
type Reader interface {
	GetItem(context.Context, *dynamodb.GetItemInput, ...func(*dynamodb.Options)) (*dynamodb.GetItemOutput, error)
}

// Usage is what a key spent in one of a limiter's longest windows.
type Usage struct {
	Start time.Time
	// Spent has, for each policy in order, the count of its fullest window. If more than 60 of a policy's windows
	// fit in the longest, only the last few are known.
	Spent []int
}

// History returns a key's usage in each longest window of the last hour, oldest first. It is for operators: it makes
// one read for each window, and works only for fixed windows that all divide the longest.
func (l *Limiter) History(ctx context.Context, reader Reader, key string) ([]Usage, error) {
	layout, ok := l.counters.layout.(rotating)
	if !ok {
		return nil, errors.New("limits: these policies keep no history")
	}
	now := l.cfg.Now()
	var history []Usage
	for slot := layout.longest.slotAt(now); now.Sub(layout.longest.slotStart(slot)) < keptAfterWindow || history == nil; slot-- {
		start := layout.longest.slotStart(slot)
		out, err := reader.GetItem(ctx, &dynamodb.GetItemInput{
			TableName: &l.cfg.Table, ConsistentRead: aws.Bool(true),
			Key: l.counters.table.Key(layout.itemID(hashOf(key), start)),
		})
		if err != nil {
			return nil, cmp.Or(l.counters.table.Mismatch(err), explain(err))
		}
		usage := Usage{Start: start, Spent: make([]int, len(l.cfg.Policies))}
		for k, text := range l.counters.in(out.Item, start) {
			n, err := l.counters.parseCount(k, text)
			if err != nil {
				return nil, err
			}
			usage.Spent[k.policy] = max(usage.Spent[k.policy], n)
		}
		history = append(history, usage)
	}
	slices.Reverse(history)
	return history, nil
}
