// Package idempotency makes work safe to retry: HTTP requests with an Idempotency-Key header through [Guard.Wrap],
// and messages, events and jobs through [Do]. It keeps its records in DynamoDB, and commits the work's writes in one
// transaction with its result, so that no crash can leave an effect without the record of it.
//
//	guard, err := idempotency.New(idempotency.Config{
//		Client: dynamodb.NewFromConfig(cfg),
//		Table:  "idempotency",
//		Scope:  customerID, // so authenticate before the guard
//	})
//	mux.Handle("POST /orders", guard.Wrap(placeOrder))
//
//	// In the handler:
//	receipt, err := idempotency.Once(ctx, "charge", chargeCard)
//	err = idempotency.Stage(ctx, types.TransactWriteItem{Put: order})
//
// Wrap is ordinary middleware for net/http and chi. Gin and echo have adapters, each a module of its own:
// [letsrealty.io/api/pkg/idempotency/ginguard] and [letsrealty.io/api/pkg/idempotency/echoguard].
//
// # Answers
//
//	                                 Wrap                                   Do
//	first request with a key         runs; a success is kept for 24 hours   runs; its result is kept
//	same key, same request           the kept response, marked as replayed  the kept result
//	same key while the first runs    409 with Retry-After                   ErrInFlight
//	same key, another request        422                                    ErrKeyReused
//	an error, a 307 or a 308         nothing is written, the key is free    the same
//	a changed request after that     422 if a step may have acted           ErrKeyReused if a step may have acted
//	a staged condition fails         503; WrapWithReruns runs again         runs again
//	the first attempt died           409 until its lease ends, then runs    ErrInFlight, then runs
//	no key                           runs; staged writes commit together    an error
//	a key and no scope               500, and nothing runs                  ErrEmptyScope
//	DynamoDB fails or throttles      503 with Retry-After                   ErrUnavailable, ErrThrottled
//
// Failures are logged with log/slog, unless you set [Config.Observe].
//
// A request is its method, path, query and body, as the caller sent them. JSON bodies are compared as values, with
// numbers as written, multipart bodies by their parts, and others byte for byte. Mount the guard before middleware that
// reads the body: it compares a form that has been parsed, fails with [ErrBodyAlreadyRead] for any other body, and
// cannot tell a chunked body that was read and left open from an empty one.
//
// A replay has the headers that the handler set, except cookies and those of one response, such as Date, request ids
// and rate limits. Responses are buffered, so a handler cannot stream. One over [MaxResponseBytes] is committed and
// sent as usual. Its retries get 410 with its Location, and run nothing. [Guard.Forget] does the same to a response
// that must be erased.
//
// # What runs how often
//
// Writes given to [Stage] take effect exactly once for a key, whatever fails. Use [StageOr] when a failed condition is
// an answer, such as "out of stock".
//
// An outside effect inside [Once] is not repeated after it has been recorded. Between the effect and its record, the
// key that Once passes to the provider covers it.
//
// Any other effect is repeated by a rerun, and by a retry if the process dies or DynamoDB fails before the result is
// saved. Set [Config.KeepServerErrors] if such a handler can fail half way.
//
// # Time
//
// A request has until its context's deadline or [Config.Timeout], and its lease ends 2 s later. A handler is not
// cancelled when the caller hangs up: it finishes, so that the retry finds a result. A job has its context's time, and
// a dead job frees its key within 32 s. Work that overruns keeps its key, up to [Config.MaxLease]. An attempt that has
// lost its key cannot commit.
//
// # The table
//
// [TableDefinition] describes a table of its own. For one that you already have, set [Config.PartitionKey], SortKey and
// TTLAttribute. The records' partition keys then begin with "idempotency#", and staged writes can be to that table too.
// Records have the attributes "status" and "expires_at", so they appear in an index on either.
//
// Grant dynamodb:UpdateItem, PutItem, DeleteItem and GetItem, and the actions that the work stages.
//
// A request makes two calls, and a replay one. Each step adds one. A step of over 512 bytes gets an item of its own,
// which stays for the retention, and a second call if it is the first such step or stages writes. Large responses are
// compressed.
//
// # Testing
//
// Package [letsrealty.io/api/pkg/dynamotest] has an embedded engine, a clock, and faults such as a lost reply or a
// death at a chosen call. The example of [Once] uses it.
package idempotency
