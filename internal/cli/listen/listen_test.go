package listen_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/cli/listen"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/client"
)

type writer func(string)

func (w writer) Write(p []byte) (int, error) {
	w(string(p))
	return len(p), nil
}

func TestLaterChangesAreForwardedSignedAndInOrderThroughAFailure(t *testing.T) {
	d := apitest.New(t, testdb.Embedded(t), time.Now)
	key, url := d.NewAgency(), d.Serve()
	c, _ := client.New(url, key.Secret)
	ingest := func(phone string) {
		event := client.Event{Source: "web", Type: client.Call, Person: client.Person{Phone: phone}}
		if _, err := c.Ingest(t.Context(), event); err != nil {
			t.Error(err)
		}
	}
	const secret = "whsec_c2VjcmV0"
	verifier, _ := standardwebhooks.NewWebhook(secret)
	var ids, lines []string
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		ids = append(ids, r.Header.Get("Webhook-Id"))
		if len(ids) == 2 || errors.Join(err, verifier.Verify(body, r.Header)) != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer receiver.Close()
	ingest("8888 0001")
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	err := listen.Run(ctx, listen.Options{
		URL:       url,
		APIKey:    d.NewKeyWith(key.AgencyID, accounts.KeyOptions{Scope: accounts.Read}).Secret,
		ForwardTo: receiver.URL,
		Secret:    secret,
		Log: writer(func(line string) {
			if strings.HasPrefix(line, "Listening") {
				ingest("8888 0002")
			}
		}),
		Changes: writer(func(line string) {
			lines = append(lines, line)
			if len(lines) == 2 {
				stop()
			}
		}),
	})
	if err != nil || len(ids) != 3 || ids[0] == ids[1] || ids[1] != ids[2] || !strings.Contains(lines[0], "88880002") {
		t.Errorf("sent %q and printed %q: %v", ids, lines, err)
	}
}
