package audit

import (
	"context"
	"time"

	"letsrealty.io/api/internal/leads/internal/table"
)

// checkFeed looks for a run past the head, and for runs that are missing though older ones are still kept.
func (a *auditor) checkFeed(ctx context.Context) error {
	// kept is the last run before the one being checked, if it has not expired.
	var kept table.FeedItem
	for run, err := range table.Walk[table.FeedItem](ctx, a.Partition, table.Under(table.RunPrefix)) {
		if before := run.Last - len(run.Changes) - run.Lost; err == nil && kept.Last > 0 && before > kept.Last {
			err = a.examine(ctx, table.RunKey(run.Last), checkGap(kept, before), time.Time{})
		}
		if err != nil {
			return err
		}
		if kept = run; run.ExpiresAt <= a.Now().Unix() {
			kept = table.FeedItem{}
		}
	}
	if kept.Last > 0 {
		if err := a.examine(ctx, table.RunKey(kept.Last), checkHeadIsPast, time.Time{}); err != nil {
			return err
		}
	}
	return a.examine(ctx, table.FeedHeadKey, func(v *view, key string) *Fault {
		head, _ := viewed[table.FeedItem](v, key)
		if kept.Last == 0 && head.RunExpiresAt <= a.Now().Unix() {
			return nil
		}
		return checkGap(kept, head.Last)(v, key)
	}, time.Time{})
}

func checkHeadIsPast(v *view, key string) *Fault {
	run, _ := viewed[table.FeedItem](v, key)
	if head, _ := viewed[table.FeedItem](v, table.FeedHeadKey); head.Last >= run.Last {
		return nil
	}
	return repairable("feed_head_behind", "The feed has numbered changes past its head.", func(t *table.Transaction) {
		t.Put(table.FeedHeadKey, table.FeedItem{Last: run.Last}, v.asRead(table.FeedHeadKey))
	})
}

// checkGap is the rule that a run ends with the number last. Its repair only records the loss: a reader who was
// waiting for those changes must still hear that they are gone.
func checkGap(kept table.FeedItem, last int) rule {
	return func(v *view, _ string) *Fault {
		if last <= kept.Last || v.get(table.RunKey(last)) != nil {
			return nil
		}
		detail := "Numbered changes are lost. A cursor from before them gets 410, and a new reader passes over them."
		return repairable("feed_gap", detail, func(t *table.Transaction) {
			lost := table.FeedItem{Last: last, Lost: last - kept.Last, ExpiresAt: t.At.Add(table.FeedItemLifetime).Unix()}
			t.Put(table.RunKey(last), lost, table.Absent)
		})
	}
}
