package webhooks_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/internal/webhooks"
	"letsrealty.io/api/internal/worker"
	"letsrealty.io/api/pkg/dynamotest"
)

// A cloud runs each job in a goroutine, as Lambda would run it on an instance, on synctest's clock.
type cloud struct {
	*apitest.Deployment
	t      *testing.T
	worker worker.Worker
	jobs   sync.WaitGroup

	mu                         sync.Mutex
	started, running, mostEver int
	// arrivals has the time of each attempt, by the first label of the endpoint's host.
	arrivals map[string][]time.Time
	changes  map[string][]string
}

func inCloud(t *testing.T, test func(*testing.T, *cloud)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c := &cloud{t: t, arrivals: map[string][]time.Time{}, changes: map[string][]string{}}
		c.Deployment = apitest.New(t, testdb.Embedded(t), time.Now)
		c.worker = c.Worker(c)
		c.worker.Invoke = c.invoke
		test(t, c)
		c.jobs.Wait()
	})
}

func (c *cloud) invoke(_ context.Context, job webhooks.Job) error {
	c.count(1)
	c.jobs.Go(func() {
		defer c.count(-1)
		start := time.Now()
		// The job goes through JSON, as it does on Lambda.
		var event worker.Event
		must(0, json.Unmarshal(must(json.Marshal(worker.Event{Job: &job})), &event))
		if _, err := c.worker.Handle(c.t.Context(), event, nil); err != nil {
			c.t.Error(err)
		}
		if took := time.Since(start); took >= worker.Timeout {
			c.t.Errorf("a job ran for %s", took)
		}
	})
	return nil
}

func (c *cloud) count(change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.started += max(change, 0)
	c.running += change
	c.mostEver = max(c.mostEver, c.running)
}

// RoundTrip answers as the endpoint's host says: "hangs", "fails", "slow" (in a second), or else at once.
func (c *cloud) RoundTrip(r *http.Request) (*http.Response, error) {
	var change api.Change
	must(0, json.NewDecoder(r.Body).Decode(&change))
	name, _, _ := strings.Cut(r.URL.Host, ".")
	c.mu.Lock()
	c.arrivals[name] = append(c.arrivals[name], time.Now())
	c.changes[name] = append(c.changes[name], change.ID)
	c.mu.Unlock()
	switch name {
	case "hangs":
		<-r.Context().Done()
		return nil, r.Context().Err()
	case "fails":
		return &http.Response{StatusCode: http.StatusInternalServerError, Body: http.NoBody}, nil
	case "slow":
		time.Sleep(time.Second)
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func (c *cloud) commit(writes leads.Writes, err error) {
	input := &dynamodb.TransactWriteItemsInput{TransactItems: must(writes, err)}
	must(c.Client().TransactWriteItems(c.t.Context(), input))
}

// newAgency adds an agency with an endpoint for each kind of receiver, and then people, who are two changes each.
func (c *cloud) newAgency(people int, receivers ...string) string {
	agencyID := c.NewAgency().AgencyID
	for _, name := range receivers {
		url := "https://" + name + ".example.com"
		_, writes, err := c.App().Webhooks.Create(c.t.Context(), agencyID, webhooks.Edit{URL: &url})
		c.commit(writes, err)
	}
	agency := c.Leads(agencyID)
	for n := range people {
		person := lead.Person{Phone: fmt.Sprintf("8888 %04d", n)}
		event, _ := lead.Event{Source: "web", Type: "call", Person: person}.Validate("CR")
		_, writes, err := agency.Ingest(c.t.Context(), event)
		c.commit(writes, err)
	}
	return agencyID
}

func (c *cloud) trigger(agencyIDs ...string) { must(0, c.worker.Trigger(c.t.Context(), agencyIDs...)) }

func TestAJobThatRunsOutOfTimeHandsOverAtOnce(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		start := time.Now()
		// The second endpoint keeps the first job running past its time.
		c.trigger(c.newAgency(45, "slow", "hangs"))
		c.jobs.Wait()
		wantSame(t, 90, len(c.changes["slow"]))
		for i, at := range c.arrivals["slow"] {
			wantSame(t, fmt.Sprintf("chg_%012d", i+1), c.changes["slow"][i])
			// The margin is for the short back-offs of two endpoints that number the feed at the same time.
			if idle := at.Sub(start) - time.Duration(i)*time.Second; idle > time.Second/2 {
				t.Fatalf("the receiver had been idle for %s by change %d", idle, i+1)
			}
		}
	})
}

func TestDeadReceiversTakeFewInstancesAndDelayNobody(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		for range 12 {
			c.trigger(c.newAgency(1, "hangs"))
			time.Sleep(time.Second)
		}
		for i := range 9 {
			name, start := fmt.Sprint("healthy", i), time.Now()
			c.trigger(c.newAgency(1, name))
			time.Sleep(7 * time.Second)
			c.mu.Lock()
			if got := c.arrivals[name]; len(got) != 2 || got[1].Sub(start) > time.Second/2 {
				t.Errorf("changes written at %v were delivered at %v", start, got)
			}
			c.mu.Unlock()
		}
		c.jobs.Wait()
		// Three jobs have a slot, and each can follow one that is waiting for its last answers.
		if c.mostEver > 6 {
			t.Errorf("%d jobs ran at once", c.mostEver)
		}
	})
}

func TestAnAgencyThatIsQueuedAsTheJobsEndIsStillServed(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		for range 3 {
			c.trigger(c.newAgency(1, "slow"))
		}
		// This trigger finds every slot taken, and then stalls until those jobs have ended.
		late := c.Worker(c, func(call dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			if call.Op == "BatchWriteItem" {
				time.Sleep(1500 * time.Millisecond)
			}
			return send()
		})
		late.Invoke = c.invoke
		time.Sleep(time.Second)
		must(0, late.Trigger(t.Context(), c.newAgency(1, "healthy")))
		c.jobs.Wait()
		wantSame(t, 2, len(c.changes["healthy"]))
		c.WantNoTrace("webhook_queue", "webhook_slots")
	})
}

func TestTheScheduleStartsAJobOnlyWhenAChangeCanBeSent(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		turn := func() string {
			before := c.started
			lag := must(c.worker.DispatchDue(t.Context()))
			c.jobs.Wait()
			return fmt.Sprint(c.started-before, " jobs, lag ", lag)
		}
		c.newAgency(1)
		c.newAgency(0, "idle")
		suspended := c.newAgency(1, "suspended")
		must(c.Accounts.SetSuspended(t.Context(), suspended, true))
		for range 3 {
			wantSame(t, "0 jobs, lag 0s", turn())
			time.Sleep(25 * time.Hour)
		}

		c.newAgency(1, "healthy")
		failing := c.newAgency(1, "fails")
		time.Sleep(time.Minute)
		wantSame(t, "1 jobs, lag 1m0s", turn())
		wantSame(t, 2, len(c.changes["healthy"]))

		// The job made the first three retries itself, and the endpoint is now waiting for the fourth.
		attempts := c.arrivals["fails"]
		wantSame(t, 4, len(attempts))
		wantSame(t, 5*time.Second, attempts[1].Sub(attempts[0]))
		wantSame(t, "0 jobs, lag 0s", turn())
		before := c.started
		c.trigger(failing)
		wantSame(t, before, c.started)
	})
}

func TestAJobThatNeverStartsOrDiesKeepsItsSlotOnlyForAWhile(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		agencyID := c.newAgency(1, "healthy")
		lost := c.worker
		lost.Invoke = func(context.Context, webhooks.Job) error { return nil }
		for range 4 {
			must(0, lost.Trigger(t.Context(), agencyID))
		}
		time.Sleep(time.Minute)
		must(c.worker.DispatchDue(t.Context()))
		c.jobs.Wait()
		wantSame(t, 2, len(c.changes["healthy"]))
	})
}

func TestAnEndpointEnabledAsTheScheduleUnlistsItsAgencyStaysListed(t *testing.T) {
	f := setUp(t)
	e := f.create("")
	f.edit(e, `{"enabled":false}`)
	f.ingest(1, "")
	must(0, f.turn(func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		if c.Op == "TransactWriteItems" {
			f.edit(e, `{"enabled":true}`)
		}
		return send()
	}))
	f.wantTurn("1 2")

	f.edit(e, `{"enabled":false}`)
	f.wantTurn("")
	f.WantNoTrace(webhooks.AgenciesPartition)
}
