// Package idempotency makes work safe to retry: HTTP requests with an Idempotency-Key header through [Guard.Wrap],
// and messages, events and jobs through [Do]. It keeps its records in DynamoDB, and commits the work's writes in one
// transaction with its result, so that no crash can leave an effect without the record of it.
//
//	guard, err := idempotency.New(idempotency.Config{
//		Client:       dynamodb.NewFromConfig(cfg),
//		Table:        "idempotency",
//		Scope:        customerID,
//		RequireScope: true,
//	})
//	mux.Handle("POST /orders", guard.Wrap(placeOrder))
//
//	// In the handler:
//	receipt, err := idempotency.Once(ctx, "charge", chargeCard)
//	err = idempotency.Stage(ctx, types.TransactWriteItem{Put: order})
//
// # Answers
//
//	                                 Wrap                                   Do
//	first request with a key         runs; kept for 24 hours if below 400   runs; its result is kept
//	same key, same request           the kept response, marked as replayed  the kept result
//	same key while the first runs    409 with Retry-After                   ErrInFlight
//	same key, another request        422                                    ErrKeyReused
//	the work fails                   nothing is written, the key is free    the same
//	a changed request after that     422 if a step began and it was no 4xx  ErrKeyReused if a step began
//	the first attempt died           409 until its lease ends, then runs    ErrInFlight, then runs
//	no key                           runs; staged writes commit together    an error
//	DynamoDB fails or throttles      503 with Retry-After                   ErrUnavailable, ErrThrottled
//	DynamoDB calls a write invalid   500                                    ErrInvalidWrites
//
// A request is its method, path, query and body. JSON bodies are compared as values, with numbers as written,
// multipart bodies by their parts, and others byte for byte. If earlier middleware has parsed a form, the form is
// compared. If it has read any other body, the request fails with [ErrBodyAlreadyRead]. The exception is a chunked
// body that it has read and left open, which looks like an empty one: mount the guard before such middleware.
//
// # What runs how often
//
// Writes given to [Stage] take effect exactly once for a key, whatever fails. The work may be called again within a
// request, when a condition that it staged fails or transactions conflict, but only one call's writes ever commit.
// Use [StageOr] when a failed condition is an answer, such as "out of stock".
//
// An outside effect inside [Once] is not repeated after it has been recorded. Between the effect and its record, the
// key that Once passes to the provider covers it. What a step stages is recorded too, and commits with the request.
//
// Any other effect is not repeated while the work runs, or after its result is saved. It is repeated by a rerun, and
// by a retry if the process dies or DynamoDB fails before that save. Set [Config.KeepServerErrors] if such a handler
// can fail half way.
//
// # Scopes
//
// Keys are unique within a scope. All callers whose scope is empty share one space of keys, and can get each other's
// responses. Authenticate before the guard, and set [Config.RequireScope].
//
// # Routers
//
// Put the guard around the handler, inside the router. Reruns then work everywhere:
//
//	mux.Handle("POST /orders", guard.Wrap(handler))                  // net/http
//	router.With(guard.Wrap).Post("/orders", handler.ServeHTTP)       // chi
//	engine.POST("/orders", gin.WrapH(guard.Wrap(handler)))           // gin
//	e.POST("/orders", echo.WrapHandler(guard.Wrap(handler)))         // echo
//
// As a router's own middleware the guard is still safe, but the router may not reach the handler a second time. The
// guard notices, frees the key and answers 503, so the caller's retry does the work of the rerun.
//
// Through gin-adapter, AbortWithStatus, WriteString and a rendered 204 reach the caller at once, before the commit.
// A handler that stages writes should answer with c.JSON or c.Data, or with c.Status for no body.
//
// Echo writes a returned error after the guard has finished. Such an error reaches the caller and frees the key, but
// if the handler had staged writes, they are dropped and the answer is 500. To keep your own answer, call c.Error(err)
// in the handler. For the same reason, a handler that succeeds under echo should always write its status.
//
// # Time
//
// A request has until its context's deadline or [Config.Timeout], whichever is first, and its lease ends 2 s later.
// The work's context ends early enough to leave time for the commit. A handler is not cancelled when the caller hangs
// up: it finishes, so that the retry finds a result.
//
// A job has its context's time, up to [Config.MaxLease]. Its lease is renewed, so a dead job frees its key within 32 s.
//
// Work that overruns keeps its key. The guard renews the lease every 2 s, up to [Config.MaxLease], and saves the
// result on a fresh deadline. An attempt that has lost its key can neither commit nor record a step.
//
// # Large results
//
// Responses are buffered, so a handler cannot stream. One over [MaxResponseBytes] is committed and sent as usual, but
// its body is not kept. Retries get 410 with the kept headers, such as Location, and the work does not run again.
//
// # The table
//
// [TableDefinition] describes a table of its own. For one that you already have, set [Config.PartitionKey], SortKey and
// TTLAttribute: the records' partition keys then begin with "idempotency#", and staged writes can be to that table too.
// A wrong key fails with [ErrTableMismatch], which names it if dynamodb:DescribeTable is allowed. A wrong TTLAttribute
// only keeps old records from being deleted. Records have an attribute "status", so they appear in an index on that.
//
// Grant dynamodb:UpdateItem, PutItem, DeleteItem and GetItem, and the actions that the work stages.
//
// A request makes two calls, and one more for each step. A replay makes one. DynamoDB bills each for the whole record,
// by the KB, so [Config.Compress] pays for large responses. The steps share the record, which lets one write check that
// the key is still held and one read bring them all back. Ten steps of 2 KB thus cost about 140 write units: return
// an id from a step, not a document.
//
// # Testing
//
// Package [letsrealty.io/api/pkg/dynamotest] has an embedded engine, a clock, and faults such as a lost reply or a
// death at a chosen call. The example of [Once] uses it.
package idempotency
