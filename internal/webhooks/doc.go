// Package webhooks delivers an agency's changes to its endpoints.
//
// An endpoint is a URL with a cursor in the agency's change feed. To deliver, a job takes the endpoint's lease, posts
// the changes after the cursor one at a time, and moves the cursor past each change that the receiver accepted. A
// request that writes a lead knows nothing about this: it only adds to the feed.
//
// Two things start a job. The table's stream calls [Deliverer.Trigger] moments after a write. Each minute, the
// schedule calls [Deliverer.DispatchDue], which covers retries, jobs that died, and tables without a stream.
//
// The files follow that path:
//
//	endpoint.go, secrets.go   an endpoint, and the secrets that sign for it
//	manage.go                 creating, editing and deleting endpoints
//	store.go, table.go        storing endpoints, and the calls to DynamoDB
//	agencies.go               the list of agencies that have an enabled endpoint
//	schedule.go               deciding which agencies need a job
//	jobs.go, slots.go         starting and running jobs, on only a few Lambda instances
//	deliver.go, lease.go      working through one endpoint's changes, under its lease
//	send.go, reach.go         one signed POST, to a public address only
//	retry.go                  what follows a failure
//	upgrade.go, restore.go    endpoints from an earlier release, and from a backup
package webhooks
