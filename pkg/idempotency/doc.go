// Package idempotency is net/http middleware that makes requests safe to retry with
// an Idempotency-Key header. It keeps its records in DynamoDB, and commits a
// handler's writes in one transaction with its response, so that no crash can leave
// an effect without the record of it.
//
//	guard, err := idempotency.New(idempotency.Config{
//		Client: dynamodb.NewFromConfig(cfg),
//		Table:  "idempotency",
//		Scope:  customerID,
//	})
//	handler = guard.Wrap(handler)
//
//	// In the handler, in place of PutItem:
//	err := idempotency.Stage(r.Context(), types.TransactWriteItem{Put: order})
//
// # Answers
//
//	first request with a key            runs; a response below 400 is kept for 24 hours
//	same key, same request              the kept response, with Idempotent-Replayed: true
//	same key while the first runs       409 with Retry-After
//	same key, another request           422
//	the handler answers 400 or above    nothing is written or kept; the key is free
//	the first attempt died              409 until its lease ends, then the retry runs
//	no key                              runs; staged writes still commit together
//	DynamoDB cannot be reached          503 with Retry-After
//
// A request is its method, path, query and body. JSON bodies are compared as values,
// with numbers as written; other bodies byte for byte.
//
// # Two promises
//
// A handler that only reads and calls [Stage] takes effect exactly once for a key,
// whatever fails. Its code may be called again within a request, when a condition that
// it staged fails or transactions conflict; only one call's writes ever commit.
//
// A handler that stages nothing and acts for itself, by sending mail or calling
// another service, gets the usual weaker promise: it is not called again while it runs
// or once its response is saved, but if the process dies or DynamoDB fails between its
// effect and that save, a retry after the lease calls it again. Set
// [Config.KeepServerErrors] if it can fail half way.
//
// # Time
//
// A request has until its context's deadline or [Config.Timeout], whichever is first,
// and its lease ends 2 s later. The handler's context ends early enough to leave time
// for the commit. It is not cancelled when the caller hangs up: the work is finished,
// so that the retry finds a result.
//
// # Large responses
//
// Responses are buffered, so a handler cannot stream. One over [MaxResponseBytes] is
// committed and sent as usual, but its body is not kept. Retries get 410 with the
// kept headers, such as Location, and the handler does not run again.
//
// # The table
//
// It needs a string partition key named "pk" and time to live on "expires_at";
// [TableDefinition] describes it. Grant dynamodb:UpdateItem, PutItem, DeleteItem and
// GetItem on it, and the actions that handlers stage on their own tables.
package idempotency
