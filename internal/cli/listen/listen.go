// Package listen follows an agency's changes through the API, and prints them or forwards them as webhooks.
package listen

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"letsrealty.io/api/internal/cli/rawapi"
	"letsrealty.io/api/internal/webhooks"
	"letsrealty.io/api/pkg/client"
)

// Options say whose changes go where.
type Options struct {
	URL, APIKey string
	// ForwardTo is a URL, or empty. Secret signs what goes there, and has a default.
	ForwardTo, Secret string
	// Interval is the wait when nothing is new, and RetryAfter that after a failure.
	Interval, RetryAfter time.Duration
	// Changes gets a line of JSON for each change, and Log all else.
	Changes, Log io.Writer
}

type listener struct {
	Options
	api       rawapi.API
	transport http.RoundTripper
	agencyID  string
	cursor    string
	// lastDone is the id of the last change that has been taken.
	lastDone string
}

// Run listens until ctx ends, or until the API refuses the key.
func Run(ctx context.Context, options Options) error {
	reach := webhooks.Reach{Loopback: true}
	// The agency's other callers keep half of its quota.
	pacing := &client.Transport{Reserve: 0.5}
	l := listener{
		Options:   options,
		api:       rawapi.API{URL: options.URL, Key: options.APIKey, Transport: pacing},
		transport: reach.Transport(),
	}
	if err := reach.CheckURL(l.ForwardTo); l.ForwardTo != "" && err != nil {
		return fmt.Errorf("--forward-to %w", err)
	}
	if l.Secret == "" {
		// It is the same on every run, so that the receiver needs no new one.
		sum := sha256.Sum256([]byte("listen " + l.APIKey))
		l.Secret = webhooks.SecretOf(sum[:])
	}
	c, err := client.New(l.URL, l.APIKey, client.WithTransport(pacing))
	if err != nil {
		return err
	}
	head, err := c.ChangesPage(ctx, client.PageOptions{Cursor: client.CursorNow})
	if err != nil {
		return err
	}
	me, err := c.Me(ctx)
	if err != nil {
		return err
	}
	if l.agencyID, l.cursor = me.Agency.ID, head.NextCursor; l.ForwardTo != "" {
		fmt.Fprintln(l.Log, "Deliveries are signed with", l.Secret)
	}
	fmt.Fprintf(l.Log, "Listening to %q. Ctrl-C stops.\n", me.Agency.Name)
	for {
		wait, err := l.takePage(ctx)
		if err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
}

// A rawPage keeps each change as the API wrote it, which is what a delivery has.
type rawPage struct {
	Data       []json.RawMessage `json:"data"`
	NextCursor string            `json:"next_cursor"`
	HasMore    bool              `json:"has_more"`
}

// takePage returns how long to wait. It reads a page again rather than send it stale, since a person can have been erased.
func (l *listener) takePage(ctx context.Context) (time.Duration, error) {
	page, err := rawapi.Get[rawPage](ctx, l.api, "/v1/changes?cursor="+url.QueryEscape(l.cursor))
	problem, _ := errors.AsType[*client.Problem](err)
	if ctx.Err() != nil || (problem != nil && problem.Status/100 == 4 && problem.Status != http.StatusTooManyRequests) {
		return 0, err
	}
	if err != nil {
		fmt.Fprintf(l.Log, "trying again in %s: %v\n", l.RetryAfter, err)
		return l.RetryAfter, nil
	}
	readAt := time.Now()
	for _, body := range page.Data {
		var change client.Change
		if err := json.Unmarshal(body, &change); err != nil {
			return 0, err
		}
		if change.ID <= l.lastDone {
			continue
		}
		if !l.forward(ctx, change, body) {
			return l.RetryAfter, nil
		}
		if _, err := fmt.Fprintf(l.Changes, "%s\n", body); err != nil {
			return 0, err
		}
		if l.lastDone = change.ID; time.Since(readAt) > time.Second {
			return 0, nil
		}
	}
	if l.cursor = page.NextCursor; page.HasMore {
		return 0, nil
	}
	return l.Interval, nil
}

func (l *listener) forward(ctx context.Context, c client.Change, body []byte) (isTaken bool) {
	if l.ForwardTo == "" {
		return true
	}
	result := webhooks.Send(ctx, l.transport, webhooks.Message{
		URL: l.ForwardTo, ID: webhooks.MessageID(l.agencyID, c.ID, c.LeadID, c.CreatedAt),
		Secrets: []string{l.Secret}, Body: body, At: time.Now(),
	})
	if result.Error != "" && ctx.Err() == nil {
		fmt.Fprintf(l.Log, "%s was not taken, and goes again in %s. %s\n", c.ID, l.RetryAfter, result.Error)
	}
	return result.Error == ""
}
