// Package limits enforces exact rate limits across any number of processes, with
// one DynamoDB write for each request, and reports them in the IETF RateLimit
// headers and their X-RateLimit forerunners.
//
//	limiter, err := limits.New(limits.Config{
//		Client: dynamodb.NewFromConfig(cfg),
//		Table:  "limits",
//		Policies: []limits.Policy{
//			{Name: "burst", Quota: 10, Window: time.Second},
//			{Name: "minute", Quota: 300, Window: time.Minute},
//		},
//	})
//	handler = limits.Middleware{Limiter: limiter, Key: customerID}.Wrap(handler)
//
// # The table
//
// It needs a string partition key named "pk" and time to live on "expires_at";
// [TableDefinition] describes it. The only permission used is dynamodb:UpdateItem.
// Limiters can share a table.
//
// # What is promised
//
// Windows are fixed and aligned to the Unix clock, so up to twice a quota can pass
// across a window's edge. Within a window no more than the quota is ever admitted.
// One conditional write decides all the policies, so a refused request spends
// nothing in any of them. A process remembers the windows that it has seen spent
// and refuses further requests in them without a call.
//
// When DynamoDB's reply is lost and the SDK sends the write again, the request is
// charged twice only if another request for its key came in between.
//
// A key's counters are one item, and DynamoDB allows an item 1,000 write units a
// second. The item holds a counter of about 8 bytes for each short window used
// within the longest: seconds within a minute cost one write unit a request,
// seconds within an hour up to 35.
package limits
