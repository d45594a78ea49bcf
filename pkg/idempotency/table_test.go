package idempotency_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/internal/table"
	"letsrealty.io/api/pkg/limits"
)

func TestMain(m *testing.M) { os.Exit(testdb.OnBothShapes(m.Run)) }

// shaped names the attributes of the shape of table that this run of the tests is on.
func shaped(cfg idempotency.Config) idempotency.Config {
	cfg.PartitionKey, cfg.SortKey, cfg.TTLAttribute = testdb.Shape()
	return cfg
}

func TestOneTableHoldsRecordsCountersAndBusinessItems(t *testing.T) {
	const app = "app"
	db := dynamotest.New(t, dynamotest.Table(app, "PK", "SK"))
	guard, guardErr := idempotency.New(
		idempotency.Config{Client: db.Client(), Table: app, PartitionKey: "PK", SortKey: "SK", TTLAttribute: "ttl"},
	)
	limiter, limiterErr := limits.New(limits.Config{
		Client: db.Client(), Table: app, Budget: "api", PartitionKey: "PK", SortKey: "SK", TTLAttribute: "ttl",
		Policies: []limits.Policy{{Name: "hour", Quota: 9, Window: time.Hour}},
	})
	if err := errors.Join(guardErr, limiterErr); err != nil {
		t.Fatal(err)
	}
	_, limiterErr = limiter.Allow(t.Context(), "customer")
	_, guardErr = idempotency.Do(t.Context(), guard, job, func(ctx context.Context) (int, error) {
		order := dynamo.Item{"PK": dynamo.Text("order#1"), "SK": dynamo.Text("order")}
		return 1, idempotency.Stage(ctx, types.TransactWriteItem{Put: &types.Put{TableName: new(app), Item: order}})
	})
	status, err := guard.Inspect(t.Context(), job.Scope, job.Key)
	facts := []string{fmt.Sprint(status.State, errors.Join(limiterErr, guardErr, err))}
	for _, item := range db.Items(t, app) {
		kind, _, _ := strings.Cut(dynamo.TextOf(item["PK"]), "#")
		facts = append(facts, kind, fmt.Sprint(item["ttl"] != nil && item["pk"] == nil))
	}
	got := strings.Join(facts, " ")
	if want := "completed<nil> idempotency true order false ratelimit true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestANameThatDoesNotMatchTheTableIsNamed(t *testing.T) {
	s := newService(t)
	cfg := shaped(s.cfg)
	cfg.Client, cfg.PartitionKey = s.db.Client(), "id"
	guard, _ := idempotency.New(cfg)
	_, doErr := idempotency.Do(t.Context(), guard, job, returning("", nil))
	_, inspectErr := guard.Inspect(t.Context(), "", "k")
	for _, err := range []error{doErr, inspectErr} {
		if !errors.Is(err, table.ErrMismatch) || !strings.Contains(err.Error(), `PartitionKey is "id"`) {
			t.Errorf("got %v", err)
		}
	}
	cfg.SortKey = "status"
	if _, err := idempotency.New(cfg); err == nil {
		t.Error("a key that the guard would overwrite was accepted")
	}
}

func TestALargeResponseIsCompressedAndADamagedOneIsRefused(t *testing.T) {
	s, body := newService(t), strings.Repeat(`{"street":"Calle 5","rooms":3},`, 700)
	s.handle = func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	s.post("true")
	s.want(s.post("true"), answer{status: 200, body: body, replayed: true})
	var bomb bytes.Buffer
	w := gzip.NewWriter(&bomb)
	_, _ = w.Write(make([]byte, 10*idempotency.MaxResponseBytes))
	_ = w.Close()
	items := s.db.Items(t, s.db.Tables.Idempotency)
	small := slices.MinFunc(items, func(a, b dynamo.Item) int { return dynamotest.Size(a) - dynamotest.Size(b) })
	if dynamotest.Size(small) > 1024 {
		t.Fatalf("the compressed record has %d bytes", dynamotest.Size(small))
	}
	for _, damaged := range [][]byte{bomb.Bytes(), bomb.Bytes()[:30], []byte("x")} {
		small["gzip_body"] = &types.AttributeValueMemberB{Value: damaged}
		put := &dynamodb.PutItemInput{TableName: &s.db.Tables.Idempotency, Item: small}
		if _, err := s.db.Client().PutItem(t.Context(), put); err != nil {
			t.Fatal(err)
		}
		s.want(s.post("true"), answer{status: 500})
	}
	s.wantTotals(totals{runs: 1})
}

func TestBothLibrariesAnswerAFailedCallWithTheSameStatus(t *testing.T) {
	t.Parallel()
	db := dynamotest.New(t, idempotency.TableDefinition("shared"))
	replying := func(reply dynamotest.Reply, err error) *dynamodb.Client {
		return db.Client(func(dynamotest.Call, dynamotest.Send) (dynamotest.Reply, error) { return reply, err })
	}
	withoutCredentials := dynamodb.New(db.Client().Options(), func(o *dynamodb.Options) {
		o.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{}, context.DeadlineExceeded
		})
	})
	for name, c := range map[string]struct {
		client *dynamodb.Client
		want   int
	}{
		"a missing table":       {dynamotest.Example(), 500},
		"no permission":         {replying(dynamotest.Failure("AccessDeniedException"), nil), 500},
		"no credentials":        {withoutCredentials, 500},
		"an untrusted endpoint": {replying(dynamotest.Reply{}, &tls.CertificateVerificationError{Err: io.EOF}), 500},
		"a broken connection":   {replying(dynamotest.Reply{}, io.ErrUnexpectedEOF), 503},
		"a server error":        {replying(dynamotest.Failure("InternalServerError"), nil), 503},
		"a proxy's error page":  {replying(dynamotest.Reply{Status: 502, Body: []byte("<html>")}, nil), 503},
		"throttling":            {replying(dynamotest.Failure("ThrottlingException"), nil), 503},
	} {
		customer := func(*http.Request) string { return "customer" }
		guard, guardErr := idempotency.New(idempotency.Config{
			Client: c.client, Table: "shared", Scope: customer, Observe: func(*http.Request, idempotency.Report) {},
		})
		limiter, limiterErr := limits.New(limits.Config{
			Client: c.client, Table: "shared", Budget: "api",
			Policies: []limits.Policy{{Name: "hour", Quota: 9, Window: time.Hour}},
		})
		if err := errors.Join(guardErr, limiterErr); err != nil {
			t.Fatal(err)
		}
		limited := limits.Middleware{Limiter: limiter, Key: customer, Observe: func(*http.Request, limits.Decision, error) {}}
		fromGuard := postTo(guard.Wrap(http.NotFoundHandler())).Code
		fromLimiter := postTo(limited.Wrap(http.NotFoundHandler())).Code
		if fromGuard != c.want || fromLimiter != c.want {
			t.Errorf("%s: the guard answered %d and the limiter %d, want %d", name, fromGuard, fromLimiter, c.want)
		}
	}
}
