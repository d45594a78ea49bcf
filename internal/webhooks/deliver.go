package webhooks

import (
	"context"
	"errors"
	"hash/fnv"
	"net/http"
	"slices"
	"sync"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/internal/platform/telemetry"
)

const (
	// WorkTime is how long a call of Deliver goes on starting attempts. With the last one, it fits a worker's minute.
	WorkTime = 35 * time.Second
	// An ingest that began before an agency had an endpoint leaves no reminder, and has ended by this time.
	lastUnwatchedIngest = 15 * time.Second
	// pause is how long to wait for an agency that is suspended or not yet migrated.
	pause = 5 * time.Second
)

// A Deliverer sends changes to endpoints. Any number can run at once, on one agency too.
type Deliverer struct {
	Store     *Store
	Accounts  *accounts.Store
	Transport http.RoundTripper
	// Encode returns a change as the API shows it.
	Encode func(feed.Change) ([]byte, error)
	Log    func(context.Context, telemetry.Delivery)
	// MaxWait is the longest that it waits to retry. A later retry is left to the schedule.
	MaxWait time.Duration
}

// Deliver sends what each of an agency's endpoints is waiting for, side by side. Then it replaces the reminders with
// one for the next time that an endpoint needs a look. After an error they stay, and are due again.
func (d Deliverer) Deliver(ctx context.Context, due leads.Reminders) error {
	endpoints, err := d.Store.List(ctx, due.AgencyID)
	if err != nil {
		return err
	}
	stopAt := d.Store.now().Add(WorkTime)
	endpoints = slices.DeleteFunc(endpoints, func(e Endpoint) bool { return e.IsDisabled })
	looks, failures := make([]time.Time, len(endpoints)), make([]error, len(endpoints))
	var running sync.WaitGroup
	for i, e := range endpoints {
		running.Go(func() { looks[i], failures[i] = (&run{Deliverer: d, endpoint: e, stopAt: stopAt}).work(ctx) })
	}
	running.Wait()
	if err := errors.Join(failures...); err != nil || len(due.Keys) == 0 {
		return err
	}
	var next time.Time
	if looks = slices.DeleteFunc(looks, time.Time.IsZero); len(looks) > 0 {
		next = slices.MinFunc(looks, time.Time.Compare)
	}
	return d.Store.leads.ReplaceReminders(ctx, due, next)
}

// nextIdleLook comes once a day, which keeps an idle cursor from expiring. An agency's is always at the same time, so
// that its reminders for it are one item.
func nextIdleLook(e Endpoint, lookedAt time.Time) time.Time {
	if settled := e.UpdatedAt.Add(lastUnwatchedIngest); lookedAt.Before(settled) {
		return settled
	}
	const day = 24 * time.Hour
	sum := fnv.New32a()
	sum.Write([]byte(e.AgencyID))
	offset := time.Duration(sum.Sum32()) * time.Millisecond % day
	return lookedAt.Add(-offset).Truncate(day).Add(day + offset)
}
