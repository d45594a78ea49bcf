package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/internal/webhooks"
	"letsrealty.io/api/pkg/client"
	"letsrealty.io/api/pkg/dynamotest"
)

// startDev runs the built command, and returns its URL and its accounts.
func startDev(b *testing.B) (url string, store *accounts.Store) {
	envFile := filepath.Join(b.TempDir(), "env")
	cmd := exec.CommandContext(b.Context(), bundle(b, "./cmd/letsrealty"), "dev",
		"--addr", "127.0.0.1:0", "--dynamodb-addr", "127.0.0.1:0", "--env-file", envFile)
	out := must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = cmd.Wait() })
	must(out.Read(make([]byte, 1)))
	urls := regexp.MustCompile(`http://[\d.:]+`).FindAllString(string(must(os.ReadFile(envFile))), 2)
	return urls[0], accounts.NewStore(dynamo.NewClient(dynamo.LocalConfig(urls[1])), dynamo.LocalTables(), time.Now)
}

func BenchmarkWebhookLatency(b *testing.B) {
	url, store := startDev(b)
	arrived, hanging, people := make(chan struct{}, 1), new(atomic.Int64), 0
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if must(io.ReadAll(r.Body)); r.URL.Path == "/hang" {
			hanging.Add(1)
			<-r.Context().Done()
		} else {
			arrived <- struct{}{}
		}
	}))
	b.Cleanup(receiver.Close)
	agencyWith := func(paths ...string) (ingest func()) {
		agency := must(store.CreateAgency(b.Context(), "Bench", "CR"))
		c := must(client.New(url, must(store.CreateKey(b.Context(), agency.ID, accounts.KeyOptions{})).Secret))
		for _, path := range paths {
			must(
				c.CreateWebhook(
					b.Context(),
					client.WebhookSettings{URL: receiver.URL + path, Types: []client.ChangeType{client.LeadCreated}},
				),
			)
		}
		return func() {
			people++
			must(
				c.Ingest(
					b.Context(),
					client.Event{Source: "bench", Type: client.Call, Person: client.Person{Phone: fmt.Sprintf("88%06d", people)}},
				),
			)
		}
	}
	median := func(ingest func()) float64 {
		return medians(21, func() time.Duration {
			time.Sleep(50 * time.Millisecond)
			ingest()
			return timed(func() { <-arrived })()
		})[0] / 1000
	}
	alone := median(agencyWith("/"))
	for range 10 {
		agencyWith("/hang", "/hang", "/hang", "/hang", "/hang")()
	}
	for hanging.Load() < 50 {
		time.Sleep(10 * time.Millisecond)
	}
	report(b, alone, "ms-alone")
	// The hanging receivers take every job slot, so this agency waits until a running job next looks at the queue. It
	// must not wait for those receivers, which are given up only after SendTimeout.
	beside := median(agencyWith("/"))
	report(b, beside, "ms-beside-50-hanging")
	wantAtMost(b, beside/float64(webhooks.SendTimeout.Milliseconds()), "x-hanging-delivery", 0.1)
}

func commit(b *testing.B, d *apitest.Deployment, writes []types.TransactWriteItem, err error) {
	must(d.Client().TransactWriteItems(b.Context(), &dynamodb.TransactWriteItemsInput{TransactItems: must(writes, err)}))
}

func addEndpoint(b *testing.B, d *apitest.Deployment, agencyID, url string) {
	_, writes, err := d.App().Webhooks.Create(b.Context(), agencyID, webhooks.Edit{URL: &url})
	commit(b, d, writes, err)
}

func BenchmarkWebhookBacklog(b *testing.B) {
	d, received, cursorWrites := apitest.New(b, testdb.Embedded(b), time.Now), 0.0, 0.0
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { received++ }))
	defer receiver.Close()
	agencyID := d.NewAgency().AgencyID
	addEndpoint(b, d, agencyID, receiver.URL)
	for n := range 1000 {
		event, _ := lead.Event{
			Source: "bench",
			Type:   "call",
			Person: lead.Person{Phone: fmt.Sprintf("88%06d", n)},
		}.Validate(
			"CR",
		)
		_, writes, err := d.Leads(agencyID).Ingest(b.Context(), event)
		commit(b, d, writes, err)
	}
	w := d.Worker(
		webhooks.Reach{Loopback: true}.Transport(),
		func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			if c.Op == "PutItem" {
				cursorWrites++
			}
			return send()
		},
	)
	took := timed(func() { must(0, w.Trigger(b.Context(), agencyID)) })()
	wantAtLeast(b, received, "changes", 2000)
	report(b, received/took.Seconds(), "changes/s")
	wantAtLeast(b, received/cursorWrites, "changes/write", 10)
}

// BenchmarkIdleSchedule measures one turn of the schedule when no agency has anything to deliver. Each call is
// delayed by 5 ms, which is about what DynamoDB takes.
func BenchmarkIdleSchedule(b *testing.B) {
	var clock dynamotest.Clock
	d := apitest.New(b, testdb.Embedded(b), clock.Now)
	store, url := d.App().Webhooks, "https://example.com"
	var calls atomic.Int64
	w := d.App(func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		calls.Add(1)
		time.Sleep(5 * time.Millisecond)
		return send()
	}).Worker(nil, nil)
	w.Invoke = func(context.Context, webhooks.Job) error { return errors.New("an idle schedule started a job") }

	agencies, source := 0, ids.NewSource()
	for _, count := range []int{1000, 10000} {
		for ; agencies < count; agencies++ {
			_, writes, err := store.Create(b.Context(), source.New(ids.Agency, clock.Now()), webhooks.Edit{URL: &url})
			commit(b, d, writes, err)
		}
		calls.Store(0)
		took := timed(func() { must(w.DispatchDue(b.Context())) })()
		report(b, took.Seconds(), fmt.Sprint("s-at-", count))
		wantAtMost(b, float64(calls.Load())/float64(count), fmt.Sprint("calls/agency-at-", count), 3.01)
	}
}
