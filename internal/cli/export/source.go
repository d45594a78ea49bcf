package export

import (
	"context"
	"encoding/json"
	"iter"
)

// A Record is one lead or one activity.
type Record struct {
	LeadID string
	// ActivityID is empty if the record is the lead itself.
	ActivityID string
	// JSON is the record as the API shows it.
	JSON json.RawMessage
}

// IsLead reports whether the record is a lead, and not an activity.
func (r Record) IsLead() bool { return r.ActivityID == "" }

// A Source is where an export reads an agency's data: see [FromTable] and [FromAPI].
type Source interface {
	// leads and activities list all of the agency's records, in any order.
	leads(ctx context.Context) iter.Seq2[Record, error]
	activities(ctx context.Context) iter.Seq2[Record, error]
	// lead reads one lead and its activities. The id of a merged lead gives the lead that absorbed it. The read and
	// the sequence fail with lead.ErrNotFound if the lead does not exist.
	lead(ctx context.Context, id string) (Record, iter.Seq2[Record, error], error)
	// watchMoves starts to watch for merges, splits and erasures.
	watchMoves(ctx context.Context) (moveWatcher, error)
}

// A move is the ids of the leads that took part in one merge, split or erasure.
type move = []string

type moveWatcher interface {
	// Next returns the moves since the last call.
	Next(ctx context.Context) ([]move, error)
}

// asRecords converts each item of a sequence.
func asRecords[T any](items iter.Seq2[T, error], convert func(T) (Record, error)) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for item, err := range items {
			var record Record
			if err == nil {
				record, err = convert(item)
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}
