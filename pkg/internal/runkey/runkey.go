// Package runkey names the context value through which idempotency.Stage and idempotency.Once find their request.
package runkey

// Key is a plain string because some frameworks' contexts look up only string keys. Their adapters copy the value.
const Key = "letsrealty.io/api/pkg/idempotency.run"
