package table

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/ids"
)

// An erasure must reach every response that was kept for replay and shows the person. An activity names its own. The
// others are listed by the id of the lead that they show, in a partition for that id, with only ids and hashes.

// keptLifetime outlasts the responses, which DynamoDB deletes days late, and the backups, for which a restore needs Moved.
const keptLifetime = 37 * 24 * time.Hour

// Forget drops the body of the response that was kept under a record, for work that ran at a time.
type Forget func(ctx context.Context, record string, ranAt time.Time) error

// A Kept is either one response, or a span of another lead whose responses may show this one's person.
type Kept struct {
	// Under is the lead under which it was found, and Revision is that lead's.
	Under    string `dynamodbav:"-"`
	Revision int    `dynamodbav:"r,omitempty"`

	Record string `dynamodbav:"record,omitempty"`
	RanAt  int64  `dynamodbav:"at,omitempty"`

	LeadID string `dynamodbav:"lead,omitempty"`
	From   int    `dynamodbav:"from,omitempty"`
	To     int    `dynamodbav:"to,omitempty"`
	// Moved are the activities that a split has brought from there.
	Moved []string `dynamodbav:"moved,omitempty"`
}

type keptItem struct {
	Entries   []Kept `dynamodbav:"entries"`
	ExpiresAt int64  `dynamodbav:"expires_at"`
}

func (t *Table) keptOf(leadID string) Partition { return t.Partition("kept#" + leadID) }

// ListKept adds entries to a lead's list. Listing the same ones again changes nothing.
func (t *Transaction) ListKept(leadID string, entries ...Kept) {
	if len(entries) == 0 {
		return
	}
	sum := sha256.Sum256(fmt.Append(nil, entries))
	t.in(t.keptOf(leadID), func(list *Transaction) {
		list.Put(fmt.Sprintf("k%x", sum[:8]), keptItem{Entries: entries, ExpiresAt: t.At.Add(keptLifetime).Unix()}, Always)
	})
}

// Response returns the entry of the response that is kept with this transaction, if one is, and that shows the revision.
func (t *Transaction) Response(revision int) []Kept {
	if t.Record == "" {
		return nil
	}
	return []Kept{{Revision: revision, Record: t.Record, RanAt: t.At.Unix()}}
}

// ResponseOf returns the entry of an activity's response, if it has one, for the lead that the activity leaves.
func ResponseOf(a lead.Activity) []Kept {
	if a.Record == "" {
		return nil
	}
	return []Kept{{Revision: a.Revision, Record: a.Record, RanAt: a.CreatedAt.Unix()}}
}

// Show is for a request that changes nothing, and still answers with a lead. Its response is kept only while the lead is there.
func (t *Transaction) Show(l lead.Lead) {
	if t.Record != "" {
		t.Check(l.ID, Unchanged(l))
		t.ListKept(l.ID, t.Response(l.Revision)...)
	}
}

// KeptUnder calls visit for each entry of a lead's list, and of the spans that those lead to.
func (t *Table) KeptUnder(ctx context.Context, leadID string, visit func(Kept) error) error {
	spans := []lead.Span{{LeadID: leadID, To: math.MaxInt}}
	for i := 0; i < len(spans); i++ {
		span := spans[i]
		for item, err := range Walk[keptItem](ctx, t.keptOf(span.LeadID), Under("k")) {
			for _, k := range item.Entries {
				if err != nil || k.Revision < span.From || k.Revision > span.To {
					continue
				}
				k.Under = span.LeadID
				err = visit(k)
				if next := (lead.Span{LeadID: k.LeadID, From: k.From, To: k.To}); k.LeadID != "" && !slices.Contains(spans, next) {
					spans = append(spans, next)
				}
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// forgetListed forgets the responses in a lead's list, and those of the activities in its spans.
func (p Partition) forgetListed(ctx context.Context, leadID string) error {
	return p.KeptUnder(ctx, leadID, func(k Kept) error {
		if k.Record != "" {
			return p.forget(ctx, k.Record, time.Unix(k.RanAt, 0))
		}
		keys := ActivitiesUnder(k.LeadID)
		keys.Low = ActivityPrefix(k.LeadID) + ids.Activity.FirstAt(p.Now().Add(-keptLifetime))
		for a, err := range Walk[ActivityItem](ctx, p, keys) {
			if err == nil && a.Revision >= k.From && a.Revision <= k.To {
				err = p.forgetResponseOf(ctx, a)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (p Partition) forgetResponseOf(ctx context.Context, a ActivityItem) error {
	if a.Record == "" || p.Now().Sub(a.CreatedAt) > keptLifetime {
		return nil
	}
	return p.forget(ctx, a.Record, a.CreatedAt)
}
