package dynamo_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
)

func TestAHangingCallIsTriedAgainAndThenGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var tries []time.Duration
		start := time.Now()
		neverAnswer := func(context.Context, string, string) (net.Conn, error) {
			mu.Lock()
			defer mu.Unlock()
			tries = append(tries, time.Since(start).Truncate(time.Second))
			client, server := net.Pipe()
			go func() { _, _ = io.Copy(io.Discard, server) }()
			return client, nil
		}
		db := dynamo.NewClient(dynamo.LocalConfig("http://127.0.0.1:8000"))
		db.Options().HTTPClient.(*http.Client).Transport.(*http.Transport).DialContext = neverAnswer

		_, err := db.ListTables(t.Context(), &dynamodb.ListTablesInput{})
		if took := time.Since(start); !errors.Is(err, context.DeadlineExceeded) || took != dynamo.CallTimeout {
			t.Errorf("got %v after %s", err, took)
		}
		mu.Lock()
		defer mu.Unlock()
		if want := []time.Duration{0, dynamo.AttemptTimeout}; !slices.Equal(tries, want) {
			t.Errorf("it was tried at %v, want %v", tries, want)
		}
	})
}
