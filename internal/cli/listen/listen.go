// Package listen follows an agency's change feed through the API. It prints each change, and can forward it to a local
// program as a signed webhook.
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

	"letsrealty.io/api/internal/webhooks"
	"letsrealty.io/api/pkg/client"
)

// Options say which deployment to follow, and where its changes go.
type Options struct {
	URL, APIKey string
	// ForwardTo is the URL to post each change to. If it is empty, changes are only printed.
	ForwardTo string
	// Secret signs the forwarded changes. By default it is derived from the API key.
	Secret string
	// Interval is the wait when there are no new changes, and RetryAfter is the wait after a failure.
	Interval, RetryAfter time.Duration
	// Changes receives a line of JSON for each change, and Log receives status messages.
	Changes, Log io.Writer
}

type listener struct {
	Options
	api       *client.Client
	transport http.RoundTripper
	agencyID  string
	cursor    string
	// lastDone is the id of the last change that was printed. The cursor only moves after a whole page.
	lastDone string
}

// Run listens until ctx ends, or until the API refuses the key.
func Run(ctx context.Context, options Options) error {
	l, err := start(ctx, options)
	if err != nil {
		return err
	}
	for {
		wait, err := l.handlePage(ctx)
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

// start returns a listener whose cursor is after the newest change.
func start(ctx context.Context, options Options) (*listener, error) {
	reach := webhooks.Reach{Loopback: true}
	if options.ForwardTo != "" {
		if err := reach.CheckURL(options.ForwardTo); err != nil {
			return nil, fmt.Errorf("--forward-to %w", err)
		}
	}
	if options.Secret == "" {
		// The secret is the same on every run, so the receiver is configured only once.
		sum := sha256.Sum256([]byte("listen " + options.APIKey))
		options.Secret = webhooks.SecretOf(sum[:])
	}
	// Leave half of the quota to the agency's other callers.
	api, err := client.New(options.URL, options.APIKey, client.WithReserve(0.5))
	if err != nil {
		return nil, err
	}
	head, err := api.ChangesPage(ctx, client.PageOptions{Cursor: client.CursorNow})
	if err != nil {
		return nil, err
	}
	me, err := api.Me(ctx)
	if err != nil {
		return nil, err
	}
	if options.ForwardTo != "" {
		fmt.Fprintln(options.Log, "Deliveries are signed with", options.Secret)
	}
	fmt.Fprintf(options.Log, "Listening to %q. Ctrl-C stops.\n", me.Agency.Name)
	return &listener{
		Options:   options,
		api:       api,
		transport: reach.Transport(),
		agencyID:  me.Agency.ID,
		cursor:    head.NextCursor,
	}, nil
}

// A rawPage keeps each change's JSON as the API wrote it, because that is the body of a real webhook.
type rawPage struct {
	Data       []json.RawMessage `json:"data"`
	NextCursor string            `json:"next_cursor"`
	HasMore    bool              `json:"has_more"`
}

func (l *listener) readPage(ctx context.Context) (page rawPage, err error) {
	text, err := l.api.GetJSON(ctx, "/v1/changes?cursor="+url.QueryEscape(l.cursor))
	if err != nil {
		return page, err
	}
	err = json.Unmarshal(text, &page)
	return page, err
}

// handlePage prints and forwards the next page of changes, and returns how long to wait before the next call.
func (l *listener) handlePage(ctx context.Context) (time.Duration, error) {
	page, err := l.readPage(ctx)
	if ctx.Err() != nil || isPermanent(err) {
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
		l.lastDone = change.ID
		// Read the page again if it is getting old, because a person in it may have been erased since.
		if time.Since(readAt) > time.Second {
			return 0, nil
		}
	}
	l.cursor = page.NextCursor
	if page.HasMore {
		return 0, nil
	}
	return l.Interval, nil
}

// isPermanent reports whether the API refused a request in a way that a retry cannot change.
func isPermanent(err error) bool {
	problem, ok := errors.AsType[*client.Problem](err)
	return ok && problem.Status/100 == 4 && problem.Status != http.StatusTooManyRequests
}

// forward reports whether the receiver accepted the change. With no receiver, it does nothing and returns true.
func (l *listener) forward(ctx context.Context, c client.Change, body []byte) bool {
	if l.ForwardTo == "" {
		return true
	}
	result := webhooks.Send(ctx, l.transport, webhooks.Message{
		URL: l.ForwardTo, ID: webhooks.MessageID(l.agencyID, c.ID, c.LeadID, c.CreatedAt),
		Secrets: []string{l.Secret}, Body: body, At: time.Now(),
	})
	if result.Error != "" && ctx.Err() == nil {
		fmt.Fprintf(l.Log, "%s was not accepted, and will be sent again in %s. %s\n", c.ID, l.RetryAfter, result.Error)
	}
	return result.Error == ""
}
