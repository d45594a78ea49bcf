package lead

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/leads/contact"
)

// A History is a lead's activities and absorbed leads. With the lead's own corrections, it explains all the lead's
// values.
type History struct {
	// Absorbed has an entry for each id in the lead's Merged, in the same order.
	Absorbed   []Absorbed
	Activities []ActivitySummary
	// Wanted has, whole, the few activities that an operation will move or remove.
	Wanted []Activity
}

func (h History) wanted(activityID string) (a Activity, exists bool) {
	i := slices.IndexFunc(h.Wanted, func(a Activity) bool { return a.ID == activityID })
	if i < 0 {
		return Activity{}, false
	}
	return h.Wanted[i], true
}

// An ActivitySummary is the part of an activity that can give a lead a value.
type ActivitySummary struct {
	// LeadID is the lead id under which the activity is stored.
	ID, LeadID string

	isNote       bool
	importID     string
	revision     int
	source, name string
	contacts     []sentContact
	leftOut      []string
	occurredAt   time.Time
}

// Summary returns the part of the activity that a history needs. It parses phones in the country.
func (a Activity) Summary(country string) ActivitySummary {
	s := ActivitySummary{
		ID:         a.ID,
		LeadID:     a.LeadID,
		isNote:     a.Type == TypeNote,
		importID:   a.ImportID,
		revision:   a.Revision,
		source:     a.Source,
		leftOut:    a.LeftOut,
		occurredAt: a.OccurredAt,
	}
	if a.Person != nil {
		s.name = strings.TrimSpace(singleLine(a.Person.Name))
		s.contacts = a.Person.contacts(country)
	}
	return s
}

// movedTo mirrors [Activity.movedTo].
func (s ActivitySummary) movedTo(leadID string) ActivitySummary {
	s.LeadID = leadID
	s.revision = 0
	s.leftOut = nil
	return s
}

// given returns the contacts that the activity gave its lead.
func (s ActivitySummary) given() []contact.Contact {
	return identifying(slices.DeleteFunc(slices.Clone(s.contacts), func(c sentContact) bool {
		return slices.Contains(s.leftOut, c.field)
	}))
}

func (h History) hasEvents() bool {
	return slices.ContainsFunc(h.Activities, func(a ActivitySummary) bool { return !a.isNote })
}

// absorbedBy lists the leads that the id absorbed directly. If it is not known who absorbed a lead, the survivor did.
func (h History) absorbedBy(id, survivorID string) (direct []Absorbed) {
	for i, a := range h.Absorbed {
		if !slices.ContainsFunc(h.Absorbed[:i], func(earlier Absorbed) bool { return earlier.ID == a.By }) {
			a.By = survivorID
		}
		if a.By == id {
			direct = append(direct, a)
		}
	}
	return direct
}

// A replay works out the values of a lead and of each lead that it has absorbed, by applying their history in order.
type replay struct {
	History
	survivorID string
	// given has the values of each lead id.
	given map[string]values
	// inEffect has the corrections of each lead id that still act on something.
	inEffect map[string][]CorrectedValue
}

func (h History) replay(l Lead) replay {
	r := replay{History: h, survivorID: l.ID, given: map[string]values{}, inEffect: map[string][]CorrectedValue{}}
	r.run(l.ID, l.Corrections)
	return r
}

// run applies the activities, merges and corrections of one lead id in order. Many activities can follow one revision,
// but a merge or a correction ends the revision, so those come last within it.
func (r replay) run(id string, corrections []CorrectedValue) values {
	type step struct {
		revision, rank int
		activityID     string
		apply          func()
	}
	var v values
	var steps []step
	for _, a := range r.Activities {
		if a.LeadID == id {
			steps = append(steps, step{revision: a.revision, activityID: a.ID, apply: func() {
				v.Source = cmp.Or(v.Source, a.source)
				v.learn(a.name)
				v.see(a.occurredAt)
				v.add(a.given()...)
			}})
		}
	}
	for _, a := range r.absorbedBy(id, r.survivorID) {
		steps = append(steps, step{revision: a.MergedAt, rank: 1, apply: func() {
			other := r.run(a.ID, a.Corrections)
			v.Source = cmp.Or(v.Source, other.Source)
			v.absorbNames(other.Lead)
			v.see(other.FirstSeenAt)
			v.add(other.contacts...)
		}})
	}
	for _, c := range corrections {
		steps = append(steps, step{revision: c.Revision, rank: 2, apply: func() {
			if v.correct(c) {
				r.inEffect[id] = append(r.inEffect[id], c)
			}
		}})
	}
	slices.SortStableFunc(steps, func(a, b step) int {
		return cmp.Or(
			cmp.Compare(a.revision, b.revision),
			cmp.Compare(a.rank, b.rank),
			cmp.Compare(a.activityID, b.activityID),
		)
	})
	for _, s := range steps {
		s.apply()
	}
	r.given[id] = v
	return v
}

// settle returns the lead with only the values that the history gives it. Its contacts keep their order, and stay owned
// or shared. changed are the absorbed leads that lose a contact or a correction.
func (h History) settle(l Lead) (settled Lead, given values, changed []Absorbed) {
	r := h.replay(l)
	given = r.given[l.ID]
	l.Name = given.Name
	l.KnownAs = given.KnownAs
	l.Source = cmp.Or(given.Source, l.Source)
	l.FirstSeenAt = given.FirstSeenAt
	l.Corrections = r.inEffect[l.ID]
	for _, c := range l.Contacts() {
		if !given.gave(c) {
			l.drop(c)
		}
	}
	for _, a := range h.Absorbed {
		own := r.given[a.ID]
		count := len(a.Contacts) + len(a.Corrections)
		isGone := func(held HeldContact) bool { return !own.gave(StoredContacts(held.Value)[0]) }
		a.Contacts = slices.DeleteFunc(slices.Clone(a.Contacts), isGone)
		a.Corrections = r.inEffect[a.ID]
		if len(a.Contacts)+len(a.Corrections) != count {
			changed = append(changed, a)
		}
	}
	return l, given, changed
}

// Explain makes a lead agree with its history, without changing its name, source or contacts. It adds a correction for
// each value that the history does not give, drops the corrections that no longer act on anything, and sets
// FirstSeenAt.
//
// wasExplained reports whether the history already gave the lead's values.
func (h History) Explain(l Lead) (explained Lead, wasExplained bool) {
	r := h.replay(l)
	given, inEffect := r.given[l.ID], r.inEffect[l.ID]
	explained = l
	explained.Corrections = inEffect
	explained.FirstSeenAt = given.FirstSeenAt
	// Release 115fac2 stored CreatedAt for a lead with no activity, which is not a fault.
	if explained.FirstSeen().Equal(l.FirstSeenAt) {
		l.FirstSeenAt = explained.FirstSeenAt
	}
	lacksSource := given.Source == "" && l.Source != ""
	given.Source = cmp.Or(given.Source, l.Source)
	explained.noteCorrections(given)
	wasExplained = slices.Equal(explained.Corrections, inEffect) && explained.SameValues(l)
	// A stored lead that has only notes may have a source without a correction for it, which is not a fault. It gets
	// the correction here, so that its next event does not count as the origin of its source.
	if lacksSource {
		explained.noteCorrection(SourceSet, l.Source)
	}
	return explained, wasExplained
}

// ContactsOf reconstructs the contacts that an absorbed lead had, for merges that did not record them. A contact counts
// as shared if an activity outside the absorbed lead gave it first.
func (h History) ContactsOf(l Lead, id string) (held []HeldContact) {
	inside := h.within(l.ID, id)
	for _, c := range h.replay(l).given[id].contacts {
		first := ActivitySummary{ID: "~", LeadID: id}
		for _, a := range h.Activities {
			given := values{contacts: a.given()}
			if a.ID < first.ID && given.gave(c) {
				first = a
			}
		}
		isShared := !slices.Contains(inside, first.LeadID)
		held = append(held, HeldContact{Value: cmp.Or(c.Value, c.Spellings[0]), Shared: isShared})
	}
	return held
}

// within lists an absorbed id, and the ids that it had absorbed itself.
func (h History) within(survivorID, id string) []string {
	inside := []string{id}
	for _, a := range h.absorbedBy(id, survivorID) {
		inside = append(inside, h.within(survivorID, a.ID)...)
	}
	return inside
}

// shownSince lists the revisions at which responses can have shown a value that the lead id gained at a revision. Those
// are the id's own revisions from then on, and then those of each lead that absorbed it in turn, up to the lead l.
func (h History) shownSince(l Lead, id string, revision int) []Span {
	i := slices.IndexFunc(h.Absorbed, func(a Absorbed) bool { return a.ID == id })
	if i < 0 {
		return []Span{{LeadID: l.ID, From: revision, To: l.Revision}}
	}
	a := h.Absorbed[i]
	sinceMerge := a.MergedAt + 1
	if a.MergedAt == 0 { // The merges of earlier releases did not record it.
		sinceMerge = 0
	}
	// A lead's absorber is always listed before it, so this recursion ends.
	earlier := History{Absorbed: h.Absorbed[:i]}
	own := Span{LeadID: id, From: revision, To: a.Revision}
	return append([]Span{own}, earlier.shownSince(l, a.By, sinceMerge)...)
}
