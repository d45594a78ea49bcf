// Package idempotency makes work safe to retry. A caller sends a key with its request. The first request with that key
// runs, and its response is stored in DynamoDB. A retry gets the stored response and runs nothing.
//
// # First use
//
// Create a table from [TableDefinition], and put a [Guard] around a handler:
//
//	guard, err := idempotency.New(idempotency.Config{
//		Client: dynamodb.NewFromConfig(cfg),
//		Table:  "idempotency",
//		Scope:  customerID, // who sent the request, so authenticate before the guard
//	})
//	mux.Handle("POST /orders", guard.Wrap(placeOrder))
//
// In the handler, give your DynamoDB writes to [Stage] and do not send them yourself. The guard commits them in one
// transaction with the response, so no crash can leave an order without the response that reports it:
//
//	err := idempotency.Stage(r.Context(), types.TransactWriteItem{Put: order})
//
// Callers send their key in the Idempotency-Key header, and a replay has the header "Idempotent-Replayed: true". A
// request without a key runs every time, unless you set [Config.RequireKey] to refuse it.
//
// Client and Table are required, and so is Scope for HTTP. Every other field of [Config] has a default.
//
// Wrap is ordinary middleware for net/http and chi. Gin and echo need the adapters
// [letsrealty.io/api/pkg/idempotency/ginguard] and [letsrealty.io/api/pkg/idempotency/echoguard].
//
// # Features
//
// Each of these has a runnable example.
//
//   - [Once] runs a step with an effect outside DynamoDB, such as a payment, and keeps a retry from repeating it.
//   - [Do] guards a queue message, an event or a job, without HTTP.
//   - [Guard.WrapWithReruns] calls the handler again when another request has changed what it read.
//   - [StageOr] turns a failed condition into an answer, such as "out of stock".
//   - [Guard.Forget] removes a stored response that holds personal data.
//   - [Guard.Inspect] shows an operator what became of a key.
//   - [Config] can store chosen error responses, and use a table that you already have.
//
// Package [letsrealty.io/api/pkg/dynamotest] lets you test all this without AWS, with faults such as a lost reply.
//
// # The protocol
//
// Each key has one record in the table. Each try of a request is an attempt, and does this:
//
//  1. Claim the key with a conditional write, which gives the attempt a lease. If the key is taken, the record decides
//     between a replay, 409 and 422.
//  2. Run the work. The lease lasts 12 s, and is renewed while the work runs, up to [Config.MaxLease].
//  3. If the work succeeded, commit its staged writes and its response together.
//  4. If the work failed, write nothing and release the key, so that a retry runs. A handler has failed if it answers
//     with a status of 400 or more, or panics. A job has failed if it returns an error, or panics.
//
// Every write after the claim is conditional on still owning the lease. So when a process dies or stalls, a retry can
// take the key over once the lease has run out, and the first attempt can no longer commit.
//
// A request makes two calls to DynamoDB, and a replay makes one. Each use of [Once] adds a call. The first step in a
// request to return over 512 bytes adds one more. Work that lasts over 8 s adds a call every 8 s.
//
// # What a caller gets
//
//	                                  Wrap                                  Do
//	first request with a key          runs; a success is stored for 24 h    runs; its result is stored
//	same key, same request            the stored response                   the stored result
//	same key while the first runs     409 with Retry-After                  ErrInFlight
//	same key, another request         422                                   ErrKeyReused
//	status 400 or more; job's error   nothing is written; a retry runs      nothing is written; a retry runs
//	a changed request after a failure 422 if Once was called, else runs     ErrKeyReused if Once was called, else runs
//	a staged condition fails          503; WrapWithReruns runs again        runs again
//	the first attempt died            409 for up to 12 s, then runs         ErrInFlight for up to 12 s, then runs
//	the handler writes no response    500, and nothing is written
//	no key                            runs; staged writes commit together   an error
//	a key and no scope                500, and nothing runs                 ErrEmptyScope
//	DynamoDB fails or throttles       503 with Retry-After                  ErrUnavailable, ErrThrottled
//	no such table, or no permission   500                                   another error
//
// A 307 or 308 redirect is treated like a failure, because the caller sends the same key to the new address.
//
// The guard takes a failed condition for a race that a retry can win. A condition that is always false therefore gives
// 503 on every retry. Stage a write with [StageOr] if its condition can stay false, as "there is stock" can.
//
// The guard logs failures with log/slog, unless you set [Config.Observe].
//
// # What can run twice
//
// Staged writes take effect at most once for a key, whatever fails. A step of [Once] is not repeated after it has been
// recorded. Any other effect is repeated by a rerun, and by a retry if the process dies or DynamoDB fails before the
// response is stored. Set [Config.KeepServerErrors] if a handler with such an effect can fail half way.
//
// # When a step fails
//
// [Once] stores a step's result as JSON. Without an Idempotency-Key there is nothing to store it under, so set
// [Config.RequireKey] for a handler that takes payments.
//
// If [Once] returns an error, answer with a 5xx. A retry then runs the step again, with the same key for the provider.
//
// A declined card is an answer from the provider, so return it as the step's result, and answer 402. A retry then gets
// the same answer without asking the provider again. To try another card, the caller needs a new Idempotency-Key. The
// handler does run again for that retry. If it should not, also list 402 in [Config.KeepStatuses].
//
// # Refunding a step
//
// The guard never undoes a step. If [Once] has charged a card and the request then fails, the charge stays recorded,
// and a retry with the same key uses it. So do not refund after a 503: the retry completes the order. Even after
// [StageOr] has refused, a plain refund is unsafe, because a later retry could place the order with the refunded charge.
//
// A step is remembered only for [Config.Retention], like a response. After that, the same key is a new request, and
// charges again.
//
// The simplest remedy is to only authorize the payment in the step, and to capture it once the order has committed.
// An authorization that no order follows lapses by itself. If you must charge first, let the order and the refund
// compete for one item that is named after the charge, so that only one of them can win. The refund example of StageOr
// shows how. For callers who never retry, have a periodic job list the provider's charges, and do the same for each
// charge that has no order. The guard keeps no list of steps.
//
// # Rules for HTTP
//
// Two requests are the same if they have the same method, path, query and body. JSON bodies are compared as values, with
// numbers as written. Multipart bodies are compared by their parts, and other bodies byte for byte. To compare a body,
// the guard reads it into memory, so a request with a key gets 413 above [Config.MaxBodyBytes], which is 1 MiB by
// default. An empty body of unknown length gets 411.
//
// A handler must write a status or a body. Where net/http would send an empty 200, the guard answers 500 and commits
// nothing, because a handler that is silent has often failed or left its answer to a framework. Under the gin
// and echo adapters, a silent handler gives its usual 200.
//
// The guard holds a response back until the commit, with or without a key. So a handler cannot stream or hijack the
// connection, and Flush sends nothing. A replay has the headers and trailers that the handler set, except cookies and
// standard headers about one response, such as Date, X-Request-Id and RateLimit. Header values are stored as UTF-8,
// so a replay has U+FFFD for any other bytes. A response over [MaxResponseBytes] is committed and sent as usual, but its
// retries get 410 with its Location.
//
// A handler is not cancelled when the caller hangs up. It finishes, so that the retry finds a result. It has a deadline
// only if the request has one or [Config.Timeout] is set, and is then cancelled early enough to leave time for the commit.
//
// # The order of middleware
//
// Middleware is outside the guard if a request meets it first: in limit(guard.Wrap(handler)), limit is outside.
//
//   - Put authentication outside, because [Config.Scope] needs to know the caller.
//   - Put a rate limiter outside, so that a refused request never touches its key. A replay then spends quota like any
//     other request. With package limits, a replay, 409 or 422 refunds an Estimate, but never a Cost.
//   - Put compression outside. Inside, it does nothing for a request with a key: the guard sets "Accept-Encoding:
//     identity", so that every retry can read the stored response.
//   - Put middleware that reads the body inside. The guard can compare a form that has been parsed, but fails with
//     [ErrBodyAlreadyRead] for any other body that has been read.
//
// If one guard is mounted twice for a route, only the outer mount acts.
//
// # The table
//
// To use a table that you already have, set [Config.PartitionKey], SortKey and TTLAttribute. The records' partition keys
// then begin with "idempotency#". Records have the attributes "status" and "expires_at", so an index on either lists them.
//
// Grant dynamodb:UpdateItem, PutItem, DeleteItem and GetItem on the table, and the actions that the work stages.
package idempotency
