package table

import (
	"context"
	"fmt"
	"iter"
	"time"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
	"letsrealty.io/api/internal/platform/ids"
)

// A reminder says that an agency's feed may have something to deliver at a time. All agencies' are in one partition, in
// the order of time, so one query finds those that are due, on a table with no stream and no index.
const remindersPartition = "reminders"

// WatchedKey is that of an item which exists while an agency has webhooks. Writing it wakes the worker.
const WatchedKey = "watched"

// A ReminderItem is one reminder.
type ReminderItem struct {
	Key      string    `dynamodbav:"sk"`
	AgencyID string    `dynamodbav:"agency"`
	At       time.Time `dynamodbav:"at"`
}

func timeKey(at time.Time) string { return fmt.Sprintf("%015d#", at.UnixMilli()) }

// Remind adds a reminder, and returns its key. Two with one time and one distinction are the same.
func (t *Transaction) Remind(at time.Time, distinction string) (key string) {
	key = timeKey(at) + t.AgencyID + "#" + distinction
	t.in(t.Table.Partition(remindersPartition), func(list *Transaction) {
		list.Put(key, ReminderItem{AgencyID: t.AgencyID, At: at.UTC()}, Always)
	})
	return key
}

// Watch writes the item of WatchedKey. Its value is new each time, because a stream leaves out a write that changes nothing.
func (t *Transaction) Watch() {
	version := t.IDs.New(ids.Request, t.At)
	t.PutItem(WatchedKey, dynamo.Item{"version": dynamo.Text(version)}, Always)
	t.Remind(t.At, version)
}

// DueReminders yields the reminders whose time has come, oldest first.
func (t *Table) DueReminders(ctx context.Context) iter.Seq2[ReminderItem, error] {
	return Walk[ReminderItem](ctx, t.Partition(remindersPartition), KeyRange{Low: "0", High: timeKey(t.Now()) + "~"})
}

// DeleteReminders deletes reminders by their keys.
func (t *Table) DeleteReminders(ctx context.Context, keys []string) error {
	list := t.Partition(remindersPartition)
	return list.DeleteItems(ctx, each.Map(keys, list.key))
}
