package apitest

import (
	"bytes"
	"context"
	"net/http"
	"slices"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/samtemplate"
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

// underIAM fails the test on any call that the function behind the request's route may not make,
// and on any read that could be stale.
func (d *Deployment) underIAM(build func(dynamotest.Interceptor) http.Handler) http.Handler {
	d.t.Helper()
	template, err := samtemplate.Load()
	if err != nil {
		d.t.Fatal(err)
	}
	handler := build(func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		function := c.Context.Value(functionKey{}).(string)
		for _, action := range c.Actions() {
			if !slices.Contains(template.Grants(function), d.Grant(action)) {
				d.t.Errorf("the template does not let %s do %s", function, d.Grant(action))
			}
		}
		if !readsConsistently(c) {
			d.t.Errorf("%s does not ask for a consistent read", c.Op)
		}
		return send()
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w,
			r.WithContext(context.WithValue(r.Context(), functionKey{}, template.FunctionFor(r.Method, r.URL.EscapedPath()))))
	})
}
