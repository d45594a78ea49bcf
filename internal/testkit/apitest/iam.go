package apitest

import (
	"bytes"
	"context"
	"net/http"
	"slices"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/testkit/samtemplate"
	"letsrealty.io/api/internal/worker"
	"letsrealty.io/api/pkg/dynamotest"
)

type functionKey struct{}

// Grant writes an action as samtemplate does, by its table's logical id.
func (d *Deployment) Grant(action dynamotest.Action) string {
	logical := dynamo.LocalTables()
	return "dynamodb:" + action.Op + " " + map[string]string{
		d.Tables.Keys: logical.Keys, d.Tables.Leads: logical.Leads, d.Tables.Limits: logical.Limits, d.Tables.Idempotency: logical.Idempotency,
	}[action.Table]
}

// readsConsistently tells whether a call, if it is a read, asks for a strongly consistent one. Neither local
// engine ever gives a stale read, so only this check would notice a lost ConsistentRead.
func readsConsistently(c dynamotest.Call) bool {
	isRead := slices.Contains([]string{"GetItem", "BatchGetItem", "Query", "Scan"}, c.Op)
	return !isRead || bytes.Contains(c.Body, []byte(`"ConsistentRead":true`))
}

// iam fails the test on any call that its function may not make, and on any read that could be stale.
func (d *Deployment) iam(functionOf func(dynamotest.Call) string) dynamotest.Interceptor {
	template := d.template()
	return func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		function := functionOf(c)
		for _, action := range c.Actions() {
			if !slices.Contains(template.Grants(function), d.Grant(action)) {
				d.t.Errorf("the template does not let %s do %s", function, d.Grant(action))
			}
		}
		if !readsConsistently(c) {
			d.t.Errorf("%s does not ask for a consistent read", c.Op)
		}
		return send()
	}
}

func (d *Deployment) template() samtemplate.Template {
	template, err := samtemplate.Load()
	if err != nil {
		d.t.Fatal(err)
	}
	return template
}

// underIAM holds a handler to the permissions of the function behind each request's route.
func (d *Deployment) underIAM(build func(dynamotest.Interceptor) http.Handler) http.Handler {
	template := d.template()
	handler := build(d.iam(func(c dynamotest.Call) string { return c.Context.Value(functionKey{}).(string) }))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w,
			r.WithContext(context.WithValue(r.Context(), functionKey{}, template.FunctionFor(r.Method, r.URL.EscapedPath()))))
	})
}

// Worker returns a new worker that delivers through the transport, held to the permissions in the template.
func (d *Deployment) Worker(transport http.RoundTripper, interceptors ...dynamotest.Interceptor) worker.Worker {
	iam := d.iam(func(dynamotest.Call) string { return "WorkerFunction" })
	logger := telemetry.NewLogger(&d.log, "test")
	service := d.App(append([]dynamotest.Interceptor{iam}, interceptors...)...)
	return service.Worker(transport, func(ctx context.Context, delivery telemetry.Delivery) {
		d.mu.Lock()
		defer d.mu.Unlock()
		logger.LogDelivery(ctx, delivery)
	})
}
