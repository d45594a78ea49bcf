package leads

import (
	"context"
	"slices"

	"letsrealty.io/api/internal/platform/ids"
)

// During a deploy an earlier release can rewrite a lead. It keeps counting the revision, but drops every attribute
// that it does not know. So each format's additions have a spare copy, and a lead that has them starts from a revision
// that the releases before could not reach. An item of an older format at such a revision is known to have lost them.
const (
	// The first release's leads never pass revision 4.
	revisionWithExtras  = 100
	revisionWithProfile = 1_000_000
)

func extraKey(leadID string) string { return "extra#" + leadID }

// profileKey is among a lead's activities, after the last, so that the second release's erasure sweeps it too.
func profileKey(leadID string) string { return activityPrefix(leadID) + profileSuffix }

const profileSuffix = "profile"

// A profileItem is the spare copy of a profile. Name tells whether the lead has been renamed since.
type profileItem struct {
	profile
	Name string `dynamodbav:"name,omitempty"`
}

func (e extras) hasExtras() bool   { return len(e.MorePhones)+len(e.MoreEmails)+len(e.Merged) > 0 }
func (p profile) hasProfile() bool { return len(p.Shared)+len(p.KnownAs) > 0 }

func (i leadItem) lostExtras() bool { return i.Format == 0 && i.Revision >= revisionWithExtras }

// lostProfiles lists the profiles that the item may lack: its own, and those of the leads that it has absorbed.
func (i leadItem) lostProfiles() []string {
	if i.Format == currentFormat || (i.Revision < revisionWithProfile && len(i.Merged) == 0) {
		return nil
	}
	return mapped(append([]string{i.ID}, i.Merged...), profileKey)
}

// mayHaveOutdatedCopies is true if the first release, which knows one phone and one email, would miss some copies.
func (l Lead) mayHaveOutdatedCopies() bool { return itemOf(l).hasExtras() }

// open turns items into leads. It makes a call only to restore what an earlier release may have dropped.
func (b Agency) open(ctx context.Context, items []leadItem) ([]Lead, error) {
	var keys []string
	for _, item := range items {
		if item.lostExtras() {
			keys = append(keys, extraKey(item.ID))
		}
	}
	spares, err := readItems[extras](ctx, b, keys)
	if err != nil {
		return nil, err
	}
	keys = nil
	for i, item := range items {
		if item.lostExtras() {
			items[i].extras = spares[extraKey(item.ID)]
		}
		keys = append(keys, items[i].lostProfiles()...)
	}
	profiles, err := readItems[profileItem](ctx, b, keys)
	return mapped(items, func(item leadItem) Lead { return item.leadWith(profiles) }), err
}

func (i leadItem) leadWith(profiles map[string]profileItem) Lead {
	lead := i.lead()
	lead.rewritten = i.lostExtras()
	for _, key := range i.lostProfiles() {
		if spare, ok := profiles[key]; ok {
			lead.restore(key, spare)
		}
	}
	return lead
}

func (l *Lead) restore(key string, spare profileItem) {
	l.rewritten, l.inherited = true, append(l.inherited, key)
	for _, c := range storedContacts(spare.Shared...) {
		if !l.has(c) {
			l.share(c)
		}
	}
	if key != profileKey(l.ID) {
		l.learn(spare.KnownAs...)
	} else if l.knownAs = spare.KnownAs; spare.Name != l.Name {
		l.rename(l.Name)
	}
}

// keepSpares brings a lead's spare copies up to date, and raises its revision if it has any.
func (t *transaction) keepSpares(e edit) {
	var next leadItem
	if e.after != nil {
		next = itemOf(*e.after)
	}
	id, last := e.id(), itemOf(e.before)
	if next.hasExtras() {
		e.after.Revision = max(e.after.Revision, revisionWithExtras)
		t.put(extraKey(id), next.extras, always)
	} else if last.hasExtras() {
		t.delete(extraKey(id), always)
	}
	if next.hasProfile() {
		e.after.Revision = max(e.after.Revision, revisionWithProfile)
		t.put(profileKey(id), profileItem{profile: next.profile, Name: next.Name}, always)
	} else if last.hasProfile() || slices.Contains(e.before.inherited, profileKey(id)) {
		t.delete(profileKey(id), always)
	}
}

// dropInheritedProfiles deletes the profiles that the edits have taken in, unless they are being replaced.
func (t *transaction) dropInheritedProfiles(edits []edit) {
	for _, e := range edits {
		for _, key := range e.before.inherited {
			if !t.writesTo(key) {
				t.delete(key, always)
			}
		}
	}
}

// findAbsorbers fills in AbsorbedBy for the merges of the second release, from the feed. It cannot for those that
// have left it, or that are further back than it reads.
func (b Agency) findAbsorbers(ctx context.Context, formers map[string]formerItem) error {
	const maxFeedItems = 5000
	unknown := 0
	for _, former := range formers {
		if former.AbsorbedBy == "" {
			unknown++
		}
	}
	for _, keys := range []keyRange{under(string(ids.Pending)), under(runPrefix)} {
		if unknown == 0 {
			break
		}
		read := 0
		keys.descending = true
		for item, err := range walk[feedItem](ctx, b, keys) {
			if err != nil {
				return err
			}
			for _, c := range slices.Backward(item.Changes) {
				if former, ok := formers[formerKey(c.LeadID)]; ok && c.Type == LeadMerged && former.AbsorbedBy == "" {
					former.AbsorbedBy, unknown = c.MergedInto, unknown-1
					formers[formerKey(c.LeadID)] = former
				}
			}
			if read++; unknown == 0 || read == maxFeedItems {
				break
			}
		}
	}
	return nil
}
