package leads

import (
	"context"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/platform/dynamo"
)

// Reminders are those of one agency that are due. Each change of an agency with webhooks leaves one.
type Reminders struct {
	AgencyID string   `json:"agency"`
	Keys     []string `json:"reminders,omitempty"`
}

// maxReminderKeys keeps an agency's list small enough for a Lambda event. The rest are still due at the next turn.
const maxReminderKeys = 1500

// DueReminders returns the reminders whose time has come, and the time of the oldest. With none, it makes one call.
func (s *Store) DueReminders(ctx context.Context) (due []Reminders, since time.Time, err error) {
	places := map[string]int{}
	for item, err := range s.table.DueReminders(ctx) {
		if err != nil {
			return due, since, err
		}
		if len(due) == 0 {
			since = item.At
		}
		if _, isListed := places[item.AgencyID]; !isListed {
			places[item.AgencyID], due = len(due), append(due, Reminders{AgencyID: item.AgencyID})
		}
		if r := &due[places[item.AgencyID]]; len(r.Keys) < maxReminderKeys {
			r.Keys = append(r.Keys, item.Key)
		}
	}
	return due, since, nil
}

// ReplaceReminders adds one for the next time, unless that is zero, and only then deletes those that have been seen to.
func (s *Store) ReplaceReminders(ctx context.Context, seen Reminders, next time.Time) error {
	if !next.IsZero() {
		t := s.table.Partition(seen.AgencyID).Begin()
		added := t.Remind(next, "")
		if err := dynamo.UntilDone(ctx, func() (bool, error) { return t.Commit(ctx) }); err != nil {
			return err
		}
		seen.Keys = slices.DeleteFunc(slices.Clone(seen.Keys), func(key string) bool { return key == added })
	}
	return s.table.DeleteReminders(ctx, seen.Keys)
}

// Watch returns the writes that have the agency's feed looked at now, and after each of its changes.
func (s *Store) Watch(agencyID string) Writes {
	t := s.table.Partition(agencyID).Begin()
	t.Watch()
	return t.Writes
}

// Unwatch returns the write that spares an agency's ingests their reminders.
func (s *Store) Unwatch(agencyID string) Writes {
	t := s.table.Partition(agencyID).Begin()
	t.Delete(table.WatchedKey, table.Always)
	return t.Writes
}
