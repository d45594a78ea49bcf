package imports

import (
	"context"
	"time"

	"letsrealty.io/api/internal/cli/writes"
	"letsrealty.io/api/pkg/client"
)

// feedRetention is how long the API keeps changes.
const feedRetention = 30 * 24 * time.Hour

// LaterWork counts the leads of an import that people have worked on since it was imported. One lead can be in several
// of the counts.
type LaterWork struct {
	// Leads is the number of leads that are in at least one of the other counts.
	Leads                           int
	Noted, Corrected, Merged, Split int
	// KnownSince is set if the import is older than the change feed. Corrections, merges and splits from before that
	// time are not counted. Notes always are.
	KnownSince time.Time
}

// A leadSet is a set of lead ids.
type leadSet map[string]bool

// FindLaterWork reads the agency's notes and its change feed. It changes nothing.
func (u *Undo) FindLaterWork(ctx context.Context) (LaterWork, error) {
	now := time.Now()
	start := now
	for _, at := range u.importedAt {
		if at.Before(start) {
			start = at
		}
	}
	all, noted, corrected, merged, split := leadSet{}, leadSet{}, leadSet{}, leadSet{}, leadSet{}
	count := func(kind leadSet, leadID string, at time.Time) {
		if importedAt, isImported := u.importedAt[leadID]; isImported && at.After(importedAt) {
			kind[leadID] = true
			all[leadID] = true
		}
	}

	for activity, err := range u.api.AllActivities(ctx, client.ActivityFilter{Imported: new(false), OccurredAfter: start}) {
		if err != nil {
			return LaterWork{}, err
		}
		if activity.Type == client.Note {
			count(noted, activity.LeadID, activity.CreatedAt)
		}
	}

	// A write can also update a lead that only inherits a contact. The leads that it is about come first.
	countFirst := func(kind leadSet, w writes.Write, leads int) {
		for _, change := range w.Leads[:min(leads, len(w.Leads))] {
			if change.Lead != nil {
				count(kind, change.Lead.ID, change.CreatedAt)
			}
		}
	}
	var fromOldest string
	for w, err := range writes.Since(ctx, u.api, &fromOldest) {
		switch {
		case err != nil:
			return LaterWork{}, err
		case w.IsMerge():
			countFirst(merged, w, 2)
		case w.IsSplit():
			countFirst(split, w, 2)
		case w.IsCorrection():
			countFirst(corrected, w, 1)
		}
	}

	work := LaterWork{
		Leads:     len(all),
		Noted:     len(noted),
		Corrected: len(corrected),
		Merged:    len(merged),
		Split:     len(split),
	}
	if oldestChange := now.Add(-feedRetention); start.Before(oldestChange) {
		work.KnownSince = oldestChange
	}
	return work, nil
}
