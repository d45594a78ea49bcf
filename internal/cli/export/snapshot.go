package export

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/lead"
)

// maxRounds limits how often leads are read again while they keep being merged and split.
const maxRounds = 100

var errKeptChanging = errors.New("leads kept being merged or split while they were read: try again later")

// A snapshot reads a source in rounds. Round 0 lists everything, and each later round reads again the leads that
// moved. Only a lead's latest round counts.
type snapshot struct {
	source  Source
	watcher moveWatcher
	sorter  *sorter
	round   int
	// latestRound has an entry for each lead that was read after round 0.
	latestRound map[string]int
}

func newSnapshot(ctx context.Context, source Source) (*snapshot, error) {
	// The watch starts first, so that it sees every move that could overlap a read.
	watcher, err := source.watchMoves(ctx)
	if err != nil {
		return nil, err
	}
	sorter, err := newSorter(batchBytes)
	return &snapshot{source: source, watcher: watcher, sorter: sorter, latestRound: map[string]int{}}, err
}

func (s *snapshot) close() { s.sorter.close() }

// readAll reads every lead and activity.
func (s *snapshot) readAll(ctx context.Context) error {
	if err := s.add(s.source.leads(ctx)); err != nil {
		return err
	}
	if err := s.add(s.source.activities(ctx)); err != nil {
		return err
	}
	// A move that involves none of the leads of the last round happened after its own leads were read, so the
	// snapshot is consistent without it. It stays pending, in case a later move has one of its leads read again.
	var pending []move
	for s.round < maxRounds {
		moves, err := s.newMoves(ctx)
		if err != nil {
			return err
		}
		var outdated []string
		outdated, pending = connectedLeads(append(pending, moves...), s.wasJustRead)
		if len(outdated) == 0 {
			return nil
		}
		s.round++
		for _, id := range outdated {
			if err := s.readLead(ctx, id); err != nil && !errors.Is(err, lead.ErrNotFound) {
				return err
			}
		}
	}
	return errKeptChanging
}

// readOne reads one lead and its activities. It fails with lead.ErrNotFound if there is no such lead.
func (s *snapshot) readOne(ctx context.Context, id string) error {
	for s.round < maxRounds {
		s.round++
		// After a merge or a split, id can belong to another lead. The earlier lead must not stay in the export.
		clear(s.latestRound)
		if err := s.readLead(ctx, id); err != nil {
			return err
		}
		moves, err := s.newMoves(ctx)
		if err != nil {
			return err
		}
		if outdated, _ := connectedLeads(moves, s.wasJustRead); len(outdated) == 0 {
			return nil
		}
	}
	return errKeptChanging
}

// readLead replaces what earlier rounds read under id.
func (s *snapshot) readLead(ctx context.Context, id string) error {
	s.latestRound[id] = s.round
	record, activities, err := s.source.lead(ctx, id)
	if err != nil {
		return err
	}
	s.latestRound[record.LeadID] = s.round
	if err := s.add(activities); err != nil {
		return err
	}
	return s.sorter.add(entry{Record: record, Round: s.round})
}

func (s *snapshot) add(records iter.Seq2[Record, error]) error {
	for record, err := range records {
		if err != nil {
			return err
		}
		if err := s.sorter.add(entry{Record: record, Round: s.round}); err != nil {
			return err
		}
	}
	return nil
}

func (s *snapshot) wasJustRead(leadID string) bool { return s.latestRound[leadID] == s.round }

// newMoves asks twice. A DynamoDB query can see some of a transaction's items and miss others, so a read can have
// been affected by a move that the first look at the feed does not show yet.
func (s *snapshot) newMoves(ctx context.Context) ([]move, error) {
	first, err := s.watcher.Next(ctx)
	if err != nil {
		return nil, err
	}
	second, err := s.watcher.Next(ctx)
	return append(first, second...), err
}

// connectedLeads finds the moves that involve a chosen lead, directly or through a chain of other moves. It returns
// the leads of those moves, and the moves that are left.
func connectedLeads(moves []move, isChosen func(leadID string) bool) (leadIDs []string, rest []move) {
	found := map[string]bool{}
	isConnected := func(id string) bool { return found[id] || isChosen(id) }
	for {
		rest = nil
		for _, m := range moves {
			if !slices.ContainsFunc(m, isConnected) {
				rest = append(rest, m)
				continue
			}
			for _, id := range m {
				found[id] = true
			}
		}
		if len(rest) == len(moves) {
			return slices.Sorted(maps.Keys(found)), rest
		}
		moves = rest
	}
}

// records yields each lead followed by its activities, as the lead's latest round read them.
func (s *snapshot) records() iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		var previous Record
		for e, err := range s.sorter.sorted() {
			if err != nil {
				yield(Record{}, err)
				return
			}
			isOutdated := e.Round != s.latestRound[e.LeadID]
			// Two ids of one merged lead make a round read that lead twice.
			isRepeat := e.LeadID == previous.LeadID && e.ActivityID == previous.ActivityID
			// A lead that was created after the leads were listed can still have its activities listed.
			isOrphan := !e.IsLead() && e.LeadID != previous.LeadID
			if isOutdated || isRepeat || isOrphan {
				continue
			}
			if !yield(e.Record, nil) {
				return
			}
			previous = e.Record
		}
	}
}
