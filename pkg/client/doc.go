// Package client calls the LetsRealty API. It keeps to the rate limits by itself, and
// retries without ever making a request take effect twice.
//
//	api, err := client.New(os.Getenv("LETSREALTY_API_URL"), os.Getenv("LETSREALTY_API_KEY"))
//	result, err := api.Ingest(ctx, client.Event{
//		Source: "CRM anterior",
//		Type:   client.Registration,
//		Person: client.Person{Name: "Luis", Phone: "8888 0000"},
//	})
//
// A call that the API refuses returns a [*Problem]. Pacing and retries are the work of
// [Transport], which any http.Client can use alone.
//
// Every POST, PATCH and DELETE gets a random Idempotency-Key, which covers the retries within
// that call. If the call gives up, [IdempotencyKeyOf] returns the key, so that you can try again later.
// To be safe across a restart too, pass a key made from your own record with [WithIdempotencyKey].
//
// A bulk caller should use [WithReserve], so that the agency's live traffic is not refused.
package client
