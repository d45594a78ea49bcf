// Package limits enforces exact rate limits across any number of processes, using DynamoDB. A request usually takes
// one write, and its response reports the limits in the IETF RateLimit headers and in X-RateLimit-*.
//
// # First use
//
// Create a table from [TableDefinition], and allow dynamodb:UpdateItem on it. Then wrap your handler:
//
//	limiter, err := limits.New(limits.Config{
//		Client: dynamodb.NewFromConfig(cfg),
//		Table:  "limits",
//		Budget: "api",
//		Policies: []limits.Policy{
//			{Name: "burst", Quota: 10, Window: time.Second},
//			{Name: "minute", Quota: 300, Window: time.Minute},
//		},
//	})
//	handler = limits.Middleware{Limiter: limiter, Key: customerID}.Wrap(handler)
//
// Each key, here a customer, now gets 10 requests a second and 300 a minute. Further requests get 429 with Retry-After,
// and spend nothing. Without HTTP, call [Limiter.Allow]. With echo, pass the Wrap method to echo.WrapMiddleware. With
// gin, use [letsrealty.io/api/pkg/limits/ginlimit].
//
// Key must not return an empty string: such a request gets 500, so that it cannot escape the limit.
//
// Mount the limiter outside an idempotency guard, as in limit.Wrap(guard.Wrap(handler)), so that a refused request never
// touches its key. A replay then spends quota like any other request. If you set [Middleware.Estimate], a
// replay's estimate is refunded.
//
// # Features
//
// Each of these has a runnable example.
//
//   - Sliding windows: set [Policy.Sliding]. A fixed window follows the clock, so up to twice its quota can pass around
//     its edge. A sliding window never admits more than its quota. A nonstop caller is admitted at 95% of the quota.
//   - Costs: [Limiter.AllowN] and [Middleware.Cost] charge more than 1. [Limiter.Peek] charges nothing.
//   - Plans: [Config.Quotas] gives each key its own quotas.
//   - Costs that are known only afterwards: [Limiter.Reserve] spends an estimate, and [Reservation.Settle] corrects it.
//     Over HTTP, set [Middleware.Estimate] and call [ReportUse]. Estimate generously, since the work is admitted first.
//   - Anonymous callers: [ByAddress] makes a key from the IP address.
//   - Several limiters on one request: see [Middleware.Wrap].
//   - Outages: requests get 503 while DynamoDB is down, unless you set [Middleware.FailOpen].
//   - A table that you already have: set [Config.PartitionKey]. The items' keys then begin with "ratelimit#".
//   - Recent usage: [Limiter.History].
//
// # How it works
//
//  1. All of a key's counters are attributes of one item. Each window has a counter of its own (windows.go).
//  2. One conditional UpdateItem adds the cost to every policy's counters, if all of them have room. DynamoDB applies it
//     atomically, which makes the limit exact, and returns the item either way (store.go).
//  3. The process remembers that item. Counters only grow, so a request that does not fit the remembered counts is
//     refused without a call (limiter.go). If the key has reservations, the memory is trusted for one second.
//  4. Requests that arrive during a write for their key share the next write (batching.go). A busy key can therefore go
//     beyond DynamoDB's 1,000 writes a second to one item, and a lone request waits for nothing.
//
// # Rules
//
// Clocks. A request is dated by the clock of the process that decides it. Quotas hold exactly for those dates while the
// clocks differ by no more than [Config.MaxClockSkew]. A difference shortens a sliding window: if clocks are 1 s
// apart, a quota of 300 a minute guarantees at most 300 requests in any 59 s. Fixed
// windows tolerate a difference of 10 s. If the longest window is a multiple of every other, and at most 60 times the
// shortest, they tolerate any difference.
//
// Failures. Without FailOpen, no failure admits more than a quota, but a failure can waste quota. If a reply is lost,
// the SDK sends the write again, and it is charged twice if another write for the key came in between. With a sliding
// policy, a write that takes longer than MaxClockSkew and is overtaken by a later request is made once more. If that
// happens again, the request fails. A mistake in the set-up, such as missing credentials, is always a 500.
//
// Cost. A write is one write unit for fixed policies and up to two sliding ones. A limiter can have four sliding
// policies. A request makes more than one write in these cases:
//
//   - Its write was slow and overtaken, as described above.
//   - It shared a write with other requests, and they did not all fit. Those that fit are written again.
//   - It has a reservation, and the settlement changes a count.
//   - It finds 100 old counters in the key's item, and removes them. They pile up if a key comes seldom, and to a
//     different process each time.
//
// Changing the configuration. New quotas keep the counts. The counts start again if you:
//
//   - change Budget;
//   - change the longest window, when all windows are fixed;
//   - add the first sliding policy, or the first window that does not divide the longest.
//
// Take care with two policies that have the same Window and Sliding, such as requests and tokens per minute. The counts
// of the first are stored under its window, and the counts of the second under its name. If you swap the two or remove
// the first, the second takes over the first one's counts. If you rename the second, its counts start again.
package limits
