package imports

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/pkg/client"
)

// An Undo is a plan to retract the remaining rows of some imports.
type Undo struct {
	Imports []Import
	// Rows is the number of activities to retract, and Leads is the number of leads that have them.
	Rows, Leads int
	// Names are the names in a few of the rows, which help a person to recognise the import.
	Names []string

	api  *client.Client
	ids  []string
	rows []row
	// importedAt has, for each lead, the time of its first imported row.
	importedAt map[string]time.Time
}

type row struct{ activityID, leadID string }

const namesShown = 5

// PlanUndo finds the rows of the imports with these ids. It changes nothing.
func PlanUndo(ctx context.Context, api *client.Client, ids []string) (*Undo, error) {
	u, err := findRows(ctx, api, slices.Compact(slices.Sorted(slices.Values(ids))))
	if err != nil {
		return nil, err
	}
	for _, i := range u.Imports {
		if i.Rows == 0 && !hasValidChecksum(i.ID) {
			return nil, fmt.Errorf("there is no import %.100q: `letsrealty imports list` shows the ids", i.ID)
		}
	}
	return u, nil
}

func findRows(ctx context.Context, api *client.Client, ids []string) (*Undo, error) {
	u := &Undo{api: api, ids: ids, importedAt: map[string]time.Time{}}
	for _, id := range ids {
		// An empty filter would select every activity of the agency.
		if strings.TrimSpace(id) == "" {
			return nil, errors.New("an import's id is empty")
		}
		summary := Import{ID: id}
		for activity, err := range api.AllActivities(ctx, client.ActivityFilter{ImportID: id}) {
			if err != nil {
				return nil, err
			}
			summary.add(activity)
			u.add(activity)
		}
		u.Imports = append(u.Imports, summary)
	}
	return u, nil
}

func (u *Undo) add(a client.Activity) {
	u.rows = append(u.rows, row{activityID: a.ID, leadID: a.LeadID})
	if first, isKnown := u.importedAt[a.LeadID]; !isKnown || a.CreatedAt.Before(first) {
		u.importedAt[a.LeadID] = a.CreatedAt
	}
	if a.Person.Name != "" && len(u.Names) < namesShown {
		u.Names = append(u.Names, a.Person.Name)
	}
	u.Rows = len(u.rows)
	u.Leads = len(u.importedAt)
}

// Run retracts the rows, newest first, and calls progress after each. It then looks for rows again, because a split can
// have moved some to another lead meanwhile. After an error, a new Undo continues with the rows that are left.
func (u *Undo) Run(ctx context.Context, progress func()) (retracted int, err error) {
	for rows := u.rows; len(rows) > 0; {
		slices.SortFunc(rows, func(a, b row) int { return strings.Compare(b.activityID, a.activityID) })
		for _, r := range rows {
			err := u.api.Retract(ctx, r.leadID, r.activityID)
			if isNotFound(err) {
				continue
			}
			if err != nil {
				return retracted, err
			}
			retracted++
			progress()
		}
		left, err := findRows(ctx, u.api, u.ids)
		if err != nil {
			return retracted, err
		}
		rows = left.rows
	}
	return retracted, nil
}

func isNotFound(err error) bool {
	problem, ok := errors.AsType[*client.Problem](err)
	return ok && (problem.Code == client.CodeLeadNotFound || problem.Code == client.CodeActivityNotFound)
}
