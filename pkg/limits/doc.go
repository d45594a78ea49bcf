// Package limits enforces exact rate limits across any number of processes, with at most one DynamoDB write for each
// request, and reports them in the IETF RateLimit headers and their X-RateLimit forerunners.
//
//	limiter, err := limits.New(limits.Config{
//		Client: dynamodb.NewFromConfig(cfg),
//		Table:  "limits",
//		Budget: "api",
//		Policies: []limits.Policy{
//			{Name: "burst", Quota: 10, Window: time.Second},
//			{Name: "minute", Quota: 300, Window: time.Minute, Sliding: true},
//		},
//	})
//	handler = limits.Middleware{Limiter: limiter, Key: customerID}.Wrap(handler) // or Key: limits.ByAddress(proxies...)
//
// # Which kind to choose
//
//	         Promises                                 A greedy caller gets  In the item       Suits
//	fixed    the quota in each window of the clock;   all of the quota      1 to 60 counters  quotas that customers
//	         up to twice that across an edge                                                  read off a calendar
//	sliding  the quota in every stretch of a window   95.2% of it           22 to 41          protecting a backend
//
// One conditional write decides all of a limiter's policies, up to four of them sliding, so a refused request spends nothing in
// any of them. [Limiter.AllowN] charges a cost, [Limiter.Peek] charges nothing, and [Config.Quotas] gives each key
// the quotas of its plan, from 0 to [Unlimited]. A process remembers what it has seen spent, and refuses without a call what cannot fit.
//
// # Metered work
//
// Where a cost is known only afterwards, [Limiter.Reserve] spends an estimate, with a cost of its own in each policy,
// and [Reservation.Settle] replaces it with what was used. Each is one write. Under HTTP, set [Middleware.Estimate]
// and call [ReportUse]. Other instances see a refund within a second.
// Estimate generously: use beyond the estimate is charged, but has been admitted.
//
// # Clocks
//
// A request is dated by the clock of the instance that decides it, and quotas hold exactly for those dates, while
// clocks differ by no more than [Config.MaxClockSkew], 1 s by default. So in true time, a sliding quota holds for every
// stretch that is shorter than Window by the actual skew. Fixed windows allow 10 s, or any skew if the longest is
// at most 60 times the shortest and all divide it.
//
// # Hot keys
//
// DynamoDB allows an item 1,000 write units a second. While a write for a key is in flight, the process's other
// requests for that key wait, and are charged together in the next. A lone request waits for nothing.
//
// # Failures
//
// No failure admits more than a quota, but one can spend quota for nothing. When a reply is lost and the SDK sends the
// write again, it is charged twice if another write for its key came in between. With a sliding policy, a write that
// takes longer than MaxClockSkew and is overtaken by another is made again, once; if that one is too, the request fails.
//
// While DynamoDB cannot be reached the middleware answers 503, or with [Middleware.FailOpen] counts in each process's own
// memory. A mistake in the set-up, such as missing credentials, is a 500 either way. Failures are logged with log/slog,
// unless you set [Middleware.Observe].
//
// # The table
//
// [TableDefinition] describes a table of its own. For one that you already have, set [Config.PartitionKey], SortKey and
// TTLAttribute: the items' partition keys then begin with "ratelimit#".
// The only permission needed is dynamodb:UpdateItem. Limiters can share a table.
//
// A key's counters are one item, and a counter takes about 10 bytes. Each write removes the past counters that its
// process has seen or can guess, which keeps the item near 1 KB, one write unit, for fixed policies and for up to two
// sliding ones. A key that comes seldom and to a different process each time leaves more behind with sliding
// policies. At about 2 KB a request clears those with a second write.
//
// Changing quotas keeps the counts. They start afresh if Budget changes, if the longest of all-fixed windows changes,
// or when a limiter gains its first sliding policy or a window that does not divide the longest. Of policies with the
// same window and kind, keep the first one first, and the names of the others.
package limits
