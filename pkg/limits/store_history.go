package limits

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/pkg/internal/table"
)

// Usage is what a key spent during one of the limiter's longest windows.
type Usage struct {
	// Start is when that window began.
	Start time.Time
	// Spent has the count of each policy's fullest window, in the order of Config.Policies. If more than 60 of a
	// policy's windows fit in the longest, only the last few are known.
	Spent []int
}

// History returns a key's usage in the last hour, oldest first. It works only if all windows are fixed and divide the
// longest. It is meant for operators: it makes one GetItem call for each longest window.
func (l *Limiter) History(ctx context.Context, db *dynamodb.Client, key string) ([]Usage, error) {
	s := l.store
	if !s.rotates {
		return nil, errors.New("limits: History needs fixed windows that all divide the longest")
	}
	now := l.cfg.Now()
	var history []Usage
	start := s.longest.slotStart(s.longest.slotAt(now))
	for ; history == nil || now.Sub(start) < keptAfterWindow; start = start.Add(-s.longest.Window) {
		id := s.itemID(hashOf(key), start)
		input := &dynamodb.GetItemInput{TableName: &s.table.Name, Key: s.table.Key(id), ConsistentRead: new(true)}
		out, err := table.Call(ctx, db.GetItem, input)
		if err != nil {
			return nil, classify(s.table.Explain(err))
		}
		usage := Usage{Start: start, Spent: make([]int, len(s.policies))}
		for k, n := range s.read(id, out.Item, start).counts {
			i := indexOf(s.policies, k.policy)
			usage.Spent[i] = max(usage.Spent[i], n)
		}
		history = append(history, usage)
	}
	slices.Reverse(history)
	return history, nil
}
