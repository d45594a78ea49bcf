// Package imports lists an agency's loads and undoes them, through the API.
package imports

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/pkg/client"
)

// NewID names one run of an import. It ends in a checksum, which tells a load that has been undone from a mistyped id.
func NewID(now time.Time) string {
	id := "imp_" + now.UTC().Format("20060102_150405_") + strings.ToLower(rand.Text()[:6])
	return id + checksumOf(id)
}

func checksumOf(text string) string {
	return fmt.Sprintf("%03x", crc32.ChecksumIEEE([]byte(text))%4096)
}

func isIntact(id string) bool { return len(id) > 3 && checksumOf(id[:len(id)-3]) == id[len(id)-3:] }

// A Load is the activities that have one import id.
type Load struct {
	ID string `json:"id"`
	// Source and StartedAt are those of its first row.
	Source    string    `json:"source"`
	StartedAt time.Time `json:"started_at"`
	Rows      int       `json:"rows"`
}

func (l *Load) add(a client.Activity) {
	if l.Rows++; l.Rows == 1 || a.CreatedAt.Before(l.StartedAt) {
		l.ID, l.Source, l.StartedAt = a.ImportID, a.Source, a.CreatedAt
	}
}

// List returns the loads that still have rows, oldest first.
func List(ctx context.Context, api *client.Client) ([]Load, error) {
	byID := map[string]Load{}
	for a, err := range api.AllActivities(ctx, client.ActivityFilter{Imported: new(true)}) {
		if err != nil {
			return nil, err
		}
		load := byID[a.ImportID]
		load.add(a)
		byID[a.ImportID] = load
	}
	loads := slices.AppendSeq([]Load{}, maps.Values(byID))
	slices.SortFunc(
		loads,
		func(a, b Load) int { return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.ID, b.ID)) },
	)
	return loads, nil
}

// An Undo is what is left of some loads.
type Undo struct {
	Loads []Load
	// Rows counts their activities, and Leads the leads that have one.
	Rows, Leads int
	// Names are those of a few of the rows.
	Names []string

	api        *client.Client
	ids        []string
	activities []place
}

type place struct{ id, leadID string }

const namesShown = 5

// PlanUndo reads the loads, and changes nothing.
func PlanUndo(ctx context.Context, api *client.Client, ids []string) (*Undo, error) {
	u, err := read(ctx, api, slices.Compact(slices.Sorted(slices.Values(ids))))
	for _, load := range u.Loads {
		if err == nil && load.Rows == 0 && !isIntact(load.ID) {
			err = fmt.Errorf("there is no load %.100q: `letsrealty imports list` shows them", load.ID)
		}
	}
	return u, err
}

func read(ctx context.Context, api *client.Client, ids []string) (*Undo, error) {
	u, leadIDs := &Undo{api: api, ids: ids}, map[string]bool{}
	for _, id := range ids {
		// An empty filter would select every activity of the agency.
		if strings.TrimSpace(id) == "" {
			return u, errors.New("a load's id is empty")
		}
		load := Load{ID: id}
		for a, err := range api.AllActivities(ctx, client.ActivityFilter{ImportID: id}) {
			if err != nil {
				return u, err
			}
			load.add(a)
			u.activities, leadIDs[a.LeadID] = append(u.activities, place{id: a.ID, leadID: a.LeadID}), true
			if a.Person.Name != "" && len(u.Names) < namesShown {
				u.Names = append(u.Names, a.Person.Name)
			}
		}
		u.Loads = append(u.Loads, load)
	}
	u.Rows, u.Leads = len(u.activities), len(leadIDs)
	return u, nil
}

// Run retracts the activities, newest first, and calls progress after each. Then it looks again, for any that a
// split has moved meanwhile. After an error, a new Undo goes on from there.
func (u *Undo) Run(ctx context.Context, progress func()) (retracted int, err error) {
	for left := u; err == nil && left.Rows > 0; left, err = read(ctx, u.api, u.ids) {
		slices.SortFunc(left.activities, func(a, b place) int { return strings.Compare(b.id, a.id) })
		for _, a := range left.activities {
			err := u.api.Retract(ctx, a.leadID, a.id)
			problem, _ := errors.AsType[*client.Problem](err)
			switch {
			case err == nil:
				retracted++
				progress()
			case problem == nil || (problem.Code != client.CodeLeadNotFound && problem.Code != client.CodeActivityNotFound):
				return retracted, err
			}
		}
	}
	return retracted, err
}
