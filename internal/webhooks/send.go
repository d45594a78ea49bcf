package webhooks

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	// SendTimeout is how long a receiver has to answer.
	SendTimeout = 15 * time.Second
	// The status has decided by then, so the body gets little time and room.
	bodyTimeout  = 250 * time.Millisecond
	maxBodyBytes = 4 << 10
)

// MessageID is a change's webhook-id. A change's own id repeats across agencies, and after a restore.
func MessageID(agencyID, changeID, leadID string, at time.Time) string {
	sum := sha256.Sum256(fmt.Append(nil, agencyID, changeID, leadID, at.UnixMilli()))
	return fmt.Sprintf("msg_%x", sum[:16])
}

// A Message is one attempt at a delivery.
type Message struct {
	URL, ID string
	Secrets []string
	Body    []byte
	At      time.Time
}

// A Result is what became of a Message.
type Result struct {
	// Status is 0 if there was no answer.
	Status int
	// Error is empty after a success. It is for the agency, and can hold the receiver's text.
	Error string
}

func (r Result) isGone() bool { return r.Status == http.StatusGone }

// Send signs and posts a message. It uses no http.Client, and so follows no redirect.
func Send(ctx context.Context, transport http.RoundTripper, m Message) Result {
	ctx, cancel := context.WithTimeout(ctx, SendTimeout)
	defer cancel()
	request, err := m.request(ctx)
	if err != nil {
		return Result{Error: "The URL or the secret cannot be used."}
	}
	response, err := transport.RoundTrip(request)
	switch {
	case errors.Is(err, errNotPublic):
		return Result{Error: "The URL's host has an address that is not public."}
	case err != nil && ctx.Err() != nil:
		return Result{Error: fmt.Sprintf("Timeout: no answer within %s.", SendTimeout)}
	case err != nil:
		return Result{Error: "No answer: " + excerpt(err.Error(), m.Body)}
	}
	defer func() { _ = response.Body.Close() }()
	defer time.AfterFunc(bodyTimeout, cancel).Stop()
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes))
	result := Result{Status: response.StatusCode}
	if result.Status/100 != 2 {
		result.Error = strings.TrimSpace(fmt.Sprintf("Status %d. %s", result.Status, excerpt(string(text), m.Body)))
	}
	return result
}

func (m Message) request(ctx context.Context) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL, bytes.NewReader(m.Body))
	if err != nil {
		return nil, err
	}
	var signatures []string
	for _, secret := range m.Secrets {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			return nil, err
		}
		signature, err := signer.Sign(m.ID, m.At, m.Body)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, signature)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "LetsRealty-Webhooks")
	request.Header.Set(standardwebhooks.HeaderWebhookID, m.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(m.At.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return request, nil
}
