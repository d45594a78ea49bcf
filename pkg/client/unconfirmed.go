package client

import (
	"errors"
	"net"
)

// IdempotencyKeyOf returns the Idempotency-Key that was generated for a call that gave up with err. It is "" if
// the API refused the request for good, or if the caller chose the key. The request may have taken effect:
// sending it again with [WithIdempotencyKey] and this key is safe for 24 hours.
func IdempotencyKeyOf(err error) string {
	if e, ok := errors.AsType[*unconfirmedError](err); ok {
		return e.key
	}
	if p, ok := errors.AsType[*Problem](err); ok {
		return p.IdempotencyKey
	}
	return ""
}

func retryHint(key string) string {
	if key == "" {
		return ""
	}
	return " (retry with Idempotency-Key " + key + ")"
}

func withKey(err error, key string) error {
	if err == nil || key == "" {
		return err
	}
	return &unconfirmedError{error: err, key: key}
}

// An unconfirmedError is the failure to get an answer to a request that has a generated key.
type unconfirmedError struct {
	error
	key string
}

func (e *unconfirmedError) Error() string { return e.error.Error() + retryHint(e.key) }
func (e *unconfirmedError) Unwrap() error { return e.error }

// Timeout keeps url.Error.Timeout working, which does not unwrap.
func (e *unconfirmedError) Timeout() bool {
	cause, ok := errors.AsType[net.Error](e.error)
	return ok && cause.Timeout()
}
