//go:build !first

package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"time"

	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/limits"
)

// The first release had neither steps nor sliding windows.
func init() {
	http.Handle("/charge", guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		receipt := must(idempotency.Once(r.Context(), "charge", func(context.Context, string) (string, error) {
			return rand.Text(), nil
		}))
		if r.Header.Get("Fail") != "" {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, receipt)
	})))
	limiter := must(limits.New(limits.Config{Client: db, Table: "LimitsTable", Policies: []limits.Policy{
		{Name: "hour", Quota: 6, Window: time.Hour, Sliding: true},
	}}))
	http.Handle("/limited", limits.Middleware{Limiter: limiter, Key: customer}.Wrap(http.NotFoundHandler()))
}
