package audit

import (
	"context"
	"time"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
)

// checkFeed looks for a batch beyond the head, and for batches that are missing although older batches are still kept.
func (a *auditor) checkFeed(ctx context.Context) error {
	now := a.table.Now().Unix()
	// previous is the last number of the batch before the current one, or 0 if that batch has expired.
	previous := 0
	for batch, err := range partition.Walk[item.Feed](ctx, a.table.Items, partition.Under(item.BatchPrefix)) {
		if err != nil {
			return err
		}
		expected := batch.Last - len(batch.Changes) - batch.Lost
		if previous > 0 && expected > previous {
			err := a.examine(ctx, item.BatchKey(batch.Last), checkGap(previous, expected), time.Time{})
			if err != nil {
				return err
			}
		}
		previous = batch.Last
		if batch.ExpiresAt <= now {
			previous = 0
		}
	}
	if previous > 0 {
		if err := a.examine(ctx, item.BatchKey(previous), checkHeadCovers, time.Time{}); err != nil {
			return err
		}
	}
	checkNewestBatch := func(v *view, key string) *Fault {
		head, _ := viewed[item.Feed](v, key)
		if previous == 0 && head.BatchExpiresAt <= a.table.Now().Unix() {
			return nil
		}
		return checkGap(previous, head.Last)(v, key)
	}
	return a.examine(ctx, item.FeedHeadKey, checkNewestBatch, time.Time{})
}

// checkHeadCovers requires the head to have reached the end of a batch.
func checkHeadCovers(v *view, key string) *Fault {
	batch, _ := viewed[item.Feed](v, key)
	head, _ := viewed[item.Feed](v, item.FeedHeadKey)
	if head.Last >= batch.Last {
		return nil
	}
	repair := v.putting(item.FeedHeadKey, item.Feed{Last: batch.Last})
	return repairable("feed_head_behind", "The feed has numbered changes past its head.", repair)
}

// checkGap returns the rule that the changes after the number previous, up to last, have a batch. Its repair only
// records the loss, because a reader who was waiting for those changes must still be told that they are gone.
func checkGap(previous, last int) rule {
	return func(v *view, _ string) *Fault {
		if last <= previous || v.get(item.BatchKey(last)) != nil {
			return nil
		}
		lost := item.Feed{Last: last, Lost: last - previous, ExpiresAt: v.table.Now().Add(item.FeedLifetime).Unix()}
		detail := "Numbered changes are lost. A cursor from before them gets 410, and a new reader passes over them."
		return repairable("feed_gap", detail, v.putting(item.BatchKey(last), lost))
	}
}
