package webhooks

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	// SendTimeout is how long a receiver has to answer.
	SendTimeout = 15 * time.Second
	// Only the status matters, so the response's body gets little time and room.
	bodyTimeout  = 250 * time.Millisecond
	maxBodyBytes = 4 << 10
)

// MessageID returns the webhook-id of a change. The change's own id will not do, because it repeats across agencies
// and after a restore.
func MessageID(agencyID, changeID, leadID string, at time.Time) string {
	sum := sha256.Sum256(fmt.Append(nil, agencyID, changeID, leadID, at.UnixMilli()))
	return fmt.Sprintf("msg_%x", sum[:16])
}

// A Message is one attempt at a delivery.
type Message struct {
	URL, ID string
	// Secrets each sign the message.
	Secrets []string
	Body    []byte
	// At is the time of the attempt, which is signed too.
	At time.Time
}

// A Result is the outcome of sending a Message.
type Result struct {
	// Status is the receiver's HTTP status, or 0 if it did not answer.
	Status int
	// Error describes a failure for the agency, and is empty after a success. It never has text from the receiver,
	// which could quote a person: it is stored on the endpoint, where an erasure does not look.
	Error string
	// RetryAfter is the delay that a 429 or 503 asked for, or 0.
	RetryAfter time.Duration
}

// Send signs and posts a message. It uses no http.Client, and so follows no redirect.
func Send(ctx context.Context, transport http.RoundTripper, m Message) Result {
	ctx, cancel := context.WithTimeout(ctx, SendTimeout)
	defer cancel()
	request, err := m.request(ctx)
	if err != nil {
		return Result{Error: "The URL or the secret cannot be used."}
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Result{Error: describeFailure(ctx, err)}
	}
	defer func() { _ = response.Body.Close() }()
	// Reading the body to its end lets the next delivery use the same connection.
	defer time.AfterFunc(bodyTimeout, cancel).Stop()
	_, _ = io.CopyN(io.Discard, response.Body, maxBodyBytes)

	result := Result{Status: response.StatusCode}
	if result.Status/100 != 2 {
		result.Error = fmt.Sprintf("Status %d.", result.Status)
	}
	if result.Status == http.StatusTooManyRequests || result.Status == http.StatusServiceUnavailable {
		result.RetryAfter = parseRetryAfter(response.Header.Get("Retry-After"), m.At)
	}
	return result
}

// describeFailure names the kind of a transport error. The error's own text can quote what the receiver sent.
func describeFailure(ctx context.Context, err error) string {
	_, isDNS := errors.AsType[*net.DNSError](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, errNotPublic):
		return "The URL's host has an address that is not public."
	case ctx.Err() != nil:
		return fmt.Sprintf("Timeout: no answer within %s.", SendTimeout)
	case isDNS:
		return "No answer: the URL's host name could not be resolved."
	case isCertificate:
		return "No answer: the host's TLS certificate is not valid."
	case isNetwork && network.Op == "dial":
		return "No answer: the connection was refused, or the host could not be reached."
	}
	return "No answer: the connection was closed, or the response was not valid HTTP."
}

// parseRetryAfter reads either form of the header, seconds or a date. It returns 0 for anything else.
func parseRetryAfter(value string, now time.Time) time.Duration {
	if date, err := http.ParseTime(value); err == nil {
		return date.Sub(now)
	}
	// A number that is too large comes back as the largest that fits, and other text as 0.
	seconds, _ := strconv.ParseUint(value, 10, 32)
	return time.Duration(seconds) * time.Second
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
