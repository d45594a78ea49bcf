// Package export writes all of an agency's data, so that it can leave with it.
package export

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/lead"
)

// maxRounds bounds how often the same leads are read again while they keep being merged and split.
const maxRounds = 100

var errKeptChanging = errors.New("leads kept being changed, merged or split while they were read: try again later")

// Write gives each lead one line: the lead as the API shows it, with one more member, "activities". Each activity
// that exists throughout is there once. Leads and activities are newest first, except that leads which were merged or
// split meanwhile come last. It holds one page of each in memory, and writes to w only once it has read everything.
func Write(ctx context.Context, w io.Writer, agency leads.Agency) error {
	return spooled(w, func(lines *spool) error { return fill(ctx, lines, agency) })
}

// WriteOne is Write for the one lead that answers for an id.
func WriteOne(ctx context.Context, w io.Writer, agency leads.Agency, id string) error {
	return spooled(w, func(lines *spool) error {
		var written lead.Lead
		for round := 1; round <= maxRounds; round++ {
			l, err := agency.Get(ctx, id)
			if err != nil || (l.ID == written.ID && l.Revision == written.Revision) {
				return err
			}
			written, lines.lastRound[id] = l, round
			lines.beginLine(round, id)
			if err := writeLead(ctx, lines.Writer, agency, l); err != nil {
				return err
			}
		}
		return errKeptChanging
	})
}

func spooled(w io.Writer, fill func(*spool) error) error {
	lines, err := newSpool()
	if err == nil {
		defer lines.close()
		err = fill(lines)
	}
	if err == nil {
		err = lines.copyTo(w)
	}
	if err != nil {
		return fmt.Errorf("the export is incomplete: %w", err)
	}
	return nil
}

// fill reads all the leads, and then again those that a move may have caught half read.
func fill(ctx context.Context, lines *spool, agency leads.Agency) error {
	watcher, err := agency.Feed().WatchMoves(ctx)
	if err != nil {
		return err
	}
	for l, err := range agency.AllLeads(ctx) {
		if err == nil {
			lines.beginLine(0, l.ID)
			err = writeLead(ctx, lines.Writer, agency, l)
		}
		if err != nil {
			return err
		}
	}
	// A move that touches none of the leads just read came after its own leads were read, so the export is whole
	// without it. It waits, in case a later move makes one of its leads be read again.
	var waiting [][]string
	isJustRead := func(string) bool { return true }
	for round := 1; round <= maxRounds; round++ {
		// The second look finds a move whose transaction the first saw only in part.
		for range 2 {
			moves, err := watcher.Next(ctx)
			if err != nil {
				return err
			}
			waiting = append(waiting, moves...)
		}
		var outdated map[string]bool
		if outdated, waiting = touching(waiting, isJustRead); len(outdated) == 0 {
			return nil
		}
		if err := readAgain(ctx, lines, agency, round, slices.Sorted(maps.Keys(outdated))); err != nil {
			return err
		}
		isJustRead = func(id string) bool { return lines.lastRound[id] == round }
	}
	return errKeptChanging
}

// touching returns the leads of the moves that touch a chosen lead, directly or through each other, and the other moves.
func touching(moves [][]string, isChosen func(id string) bool) (leadIDs map[string]bool, rest [][]string) {
	leadIDs = map[string]bool{}
	for count := -1; count != len(moves); {
		count = len(moves)
		moves = slices.DeleteFunc(moves, func(move []string) bool {
			touches := slices.ContainsFunc(move, func(id string) bool { return leadIDs[id] || isChosen(id) })
			for _, id := range move {
				if touches {
					leadIDs[id] = true
				}
			}
			return touches
		})
	}
	return leadIDs, moves
}

func readAgain(ctx context.Context, lines *spool, agency leads.Agency, round int, leadIDs []string) error {
	written := map[string]bool{}
	for _, id := range leadIDs {
		lines.lastRound[id] = round
		l, err := agency.Get(ctx, id)
		if errors.Is(err, lead.ErrNotFound) || written[l.ID] {
			continue
		}
		if err == nil {
			written[l.ID], lines.lastRound[l.ID] = true, round
			lines.beginLine(round, l.ID)
			err = writeLead(ctx, lines.Writer, agency, l)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeLead(ctx context.Context, out *bufio.Writer, agency leads.Agency, l lead.Lead) error {
	return writeLine(out, api.WireLead(l), func(add func(api.Activity)) error {
		for activity, err := range agency.AllActivities(ctx, l) {
			if err != nil {
				return err
			}
			add(api.WireActivity(activity))
		}
		return nil
	})
}

// writeLine checks only its last write, because a bufio.Writer keeps its first error.
func writeLine(out *bufio.Writer, l api.Lead, activities func(add func(api.Activity)) error) error {
	_, _ = out.Write(bytes.TrimSuffix(encode(l), []byte("}")))
	_, _ = out.WriteString(`,"activities":[`)
	separator := ""
	if err := activities(func(a api.Activity) {
		_, _ = out.WriteString(separator)
		_, _ = out.Write(encode(a))
		separator = ","
	}); err != nil {
		return err
	}
	_, err := out.WriteString("]}\n")
	return err
}

func encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // wire types always encode
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}
