// Package client calls the LetsRealty API. It waits when a rate limit is exhausted, and
// retries failed requests without ever making one take effect twice.
//
//	api, err := client.New(os.Getenv("LETSREALTY_API_URL"), os.Getenv("LETSREALTY_API_KEY"))
//	result, err := api.Ingest(ctx, client.Event{
//		Source: "CRM anterior",
//		Type:   client.Registration,
//		Person: client.Person{Name: "Luis", Phone: "8888 0000"},
//	})
//
// A call that the API refuses returns a [*Problem]. [Transport] does the waiting and
// retrying, and can also be used with your own http.Client.
//
// Every POST, PATCH and DELETE gets a random Idempotency-Key, which covers the retries within
// that call. If the call gives up, [IdempotencyKeyOf] returns the key, so that you can try again later.
// To make retries safe after your program restarts,
// pass a key made from your own record with [WithIdempotencyKey].
//
// A bulk job should use [WithReserve], so that the agency's live traffic is not refused.
package client
