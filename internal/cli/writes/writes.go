// Package writes works out from the change feed which operation each group of changes came from.
//
// The feed has no change type for a split or a correction. But the changes of one write are adjacent and have the
// same time, so a command that has only an API key can still recognise those operations.
package writes

import (
	"context"
	"iter"
	"slices"

	"letsrealty.io/api/pkg/client"
)

// A Write is the changes to leads that one request made, in the feed's order. Changes to activities are only counted.
// Two requests that commit in the same millisecond can appear as one Write.
type Write struct {
	Leads      []client.Change
	Activities int
}

// Since yields the writes after *cursor, and moves *cursor to the end of the feed. An error ends the sequence.
func Since(ctx context.Context, api *client.Client, cursor *string) iter.Seq2[Write, error] {
	return func(yield func(Write, error) bool) {
		var write Write
		var previous client.Change
		for change, err := range api.Changes(ctx, cursor) {
			if err != nil {
				yield(Write{}, err)
				return
			}
			if previous.ID != "" && !change.CreatedAt.Equal(previous.CreatedAt) {
				if !yield(write, nil) {
					return
				}
				write = Write{}
			}
			if change.ActivityID == "" {
				write.Leads = append(write.Leads, change)
			} else {
				write.Activities++
			}
			previous = change
		}
		if previous.ID != "" {
			yield(write, nil)
		}
	}
}

// IsMerge reports whether one lead absorbed another.
func (w Write) IsMerge() bool { return w.has(client.LeadMerged) }

// IsSplit reports whether a lead came out of another. An ingest creates or updates a lead, but only a split does both.
func (w Write) IsSplit() bool { return w.has(client.LeadCreated) && w.has(client.LeadUpdated) }

// IsErasure reports whether a lead was erased, or deleted with its last activity.
func (w Write) IsErasure() bool { return w.has(client.LeadErased) }

// IsCorrection reports whether a lead's values were changed directly, by a PATCH.
func (w Write) IsCorrection() bool {
	return w.has(client.LeadUpdated) && w.Activities == 0 && !w.IsMerge() && !w.IsSplit() && !w.IsErasure()
}

func (w Write) has(changeType client.ChangeType) bool {
	return slices.ContainsFunc(w.Leads, func(c client.Change) bool { return c.Type == changeType })
}
