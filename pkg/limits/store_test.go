package limits_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/internal/table"
	"letsrealty.io/api/pkg/limits"
)

// The expected items are those that release 115fac2 writes. If a name changed, an upgrade would reset the counts.
func TestItemsKeepTheirReleasedNames(t *testing.T) {
	t.Parallel()
	for want, policies := range map[string][]limits.Policy{
		"api#b6c45863875e34487ca3c155ed145efe#60#30000000 until 1800003660: " +
			"expires_at last pk refunds w1_42 w60_0 ~xR5FWww60_0": {
			{Name: "burst", Quota: 9, Window: time.Second},
			{Name: "minute", Quota: 9, Window: time.Minute},
			{Name: "tokens", Quota: 9, Window: time.Minute},
		},
		"api#b6c45863875e34487ca3c155ed145efe until 1800003690: " +
			"1o-hv05c 2i-bwo3k expires_at last pk refunds ~xR5FWw1o-hv05c": {
			{Name: "minute", Quota: 9, Window: time.Minute},
			{Name: "tokens", Quota: 9, Window: time.Minute},
			{Name: "uneven", Quota: 9, Window: 90 * time.Second},
		},
		"api#b6c45863875e34487ca3c155ed145efe until 1800003705: " +
			"1o_9x82z2 1o_9x82z3 1o_9x82z4 1o_9x82z5 1o_9x82z6 1o_9x82z7 1o_9x82z8 1o_9x82z9 1o_9x82za " +
			"1o_9x82zb 1o_9x82zc 1o_9x82zd 1o_9x82ze 1o_9x82zf 1o_9x82zg 1o_9x82zh 1o_9x82zi 1o_9x82zj " +
			"1o_9x82zk 1o_9x82zl 1o_9x82zm expires_at last pk refunds": {{Name: "minute", Quota: 9, Window: time.Minute, Sliding: true}},
	} {
		db := dynamotest.New(t, limits.TableDefinition("limits"))
		limiter, err := limits.New(limits.Config{
			Client: db.Client(), Table: "limits", Budget: "api", Policies: policies,
			Now: func() time.Time { return time.Unix(1_800_000_042, 0) },
		})
		if err != nil {
			t.Fatal(err)
		}
		reserve(t, limiter, nil)
		item := db.Items(t, "limits")[0]
		id := item["pk"].(*types.AttributeValueMemberS).Value
		expiry := item["expires_at"].(*types.AttributeValueMemberN).Value
		names := strings.Join(slices.Sorted(maps.Keys(item)), " ")
		if got := fmt.Sprintf("%s until %s: %s", id, expiry, names); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestItemsStaySmall(t *testing.T) {
	t.Parallel()
	second := limits.Policy{Name: "second", Quota: 1000, Window: time.Second}
	hour := limits.Policy{Name: "hour", Quota: 100_000, Window: time.Hour}
	sliding := []limits.Policy{
		{
			Name:    "burst",
			Quota:   10,
			Window:  time.Second,
			Sliding: true,
		},
		{Name: "minute", Quota: 300, Window: time.Minute, Sliding: true},
	}
	for _, c := range []struct {
		policies                    []limits.Policy
		gap                         time.Duration
		writes, instances, maxBytes int
	}{
		{policies: []limits.Policy{second, hour}, gap: time.Second, writes: 150, instances: 3, maxBytes: 1024},
		{policies: []limits.Policy{second, hour}, gap: 9 * time.Second, writes: 120, instances: 120, maxBytes: 1024},
		{policies: []limits.Policy{second, {Name: "day", Quota: 50_000, Window: 24 * time.Hour}}, gap: 400 * time.Second, writes: 120, instances: 3, maxBytes: 1024},
		{policies: sliding, gap: 220 * time.Millisecond, writes: 40, instances: 3, maxBytes: 1024},
		{policies: sliding, gap: time.Hour, writes: 8, instances: 1, maxBytes: 1024},
		{policies: sliding, gap: time.Hour, writes: 20, instances: 20, maxBytes: 2 << 10},
	} {
		var clock dynamotest.Clock
		db := testdb.New(t)
		largest := 0
		var instances []*limits.Limiter
		for range c.instances {
			instances = append(instances, configured(t, db, limits.Config{Policies: c.policies, Now: clock.Now}))
		}
		for n := range c.writes {
			clock.Advance(c.gap)
			if d, err := instances[n%c.instances].Allow(t.Context(), "customer"); !d.Allowed {
				t.Fatalf("%+v: %+v (%v)", c, d, err)
			}
			largest = max(largest, dynamotest.Size(db.Items(t, db.Tables.Limits)[0]))
		}
		t.Logf("%+v: %d bytes", c, largest)
		if largest > c.maxBytes {
			t.Errorf("%+v: the item grew to %d bytes", c, largest)
		}
	}
}

// DynamoDB bills a write for the larger of the item before and after it.
func TestWriteUnitsOfTwoSlidingPoliciesOnTwentyProcesses(t *testing.T) {
	t.Parallel()
	for gap, atMost := range map[time.Duration]float64{
		220 * time.Millisecond: 2, time.Second: 2, 3 * time.Second: 2, 10 * time.Second: 2.3, time.Hour: 2.8,
	} {
		var clock dynamotest.Clock
		db := testdb.Embedded(t)
		units := 0
		writes := 0
		size := 0
		bill := func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			reply, err := send()
			after := dynamotest.Size(db.Items(t, db.Tables.Limits)[0])
			units += (max(size, after) + 1023) / 1024
			writes++
			size = after
			return reply, err
		}
		var instances []*limits.Limiter
		for range 20 {
			instances = append(instances, configured(t, db, limits.Config{Now: clock.Now, Policies: []limits.Policy{
				{Name: "burst", Quota: 10, Window: time.Second, Sliding: true},
				{Name: "minute", Quota: 300, Window: time.Minute, Sliding: true},
			}}, bill))
		}
		const decisions = 150
		random := rand.New(rand.NewPCG(1, 1))
		for range decisions {
			clock.Advance(gap)
			_, _ = instances[random.IntN(20)].Allow(t.Context(), "customer")
		}
		average := float64(units) / decisions
		t.Logf("every %s: %.2f write units, %.2f calls", gap, average, float64(writes)/decisions)
		if average > atMost {
			t.Errorf("every %s: want at most %g", gap, atMost)
		}
	}
}

func TestHistoryReadsEverySlot(t *testing.T) {
	t.Parallel()
	var clock dynamotest.Clock
	db := testdb.New(t)
	limiter := configured(t, db, limits.Config{Now: clock.Now, Policies: []limits.Policy{
		{Name: "second", Quota: 9, Window: time.Second}, {Name: "hour", Quota: 99, Window: time.Hour},
	}})
	clock.Advance(3599 * time.Second)
	_, _ = limiter.AllowN(t.Context(), "customer", 7)
	history, err := limiter.History(t.Context(), db.Client(), "customer")
	if err != nil || len(history) != 1 || history[0].Spent[0] != 7 || history[0].Spent[1] != 7 {
		t.Errorf("got %v (%v)", history, err)
	}
}

func TestANameThatDoesNotMatchTheTableIsNamed(t *testing.T) {
	t.Parallel()
	db := dynamotest.New(t, dynamotest.Table("app", "PK", "SK"), limits.TableDefinition("own"))
	for want, cfg := range map[string]limits.Config{
		`PartitionKey is "pk" and SortKey is "SK"`: {Client: db.Client(), Table: "own", SortKey: "SK"},
		`PartitionKey is "PK" and SortKey is ""`:   {Client: db.Client(), Table: "app", PartitionKey: "PK"},
		`PartitionKey is "pk" and SortKey is ""`:   {Client: db.Client(), Table: "app"},
	} {
		cfg.Budget = "api"
		cfg.Policies = burstAndMinute
		limiter, _ := limits.New(cfg)
		_, historyErr := limiter.History(t.Context(), db.Client(), "customer")
		var observed error
		w := serve(t.Context(), limits.Middleware{
			Limiter: limiter, FailOpen: true, Observe: func(_ *http.Request, _ limits.Decision, err error) { observed = err },
		})
		for _, err := range []error{observed, historyErr} {
			if w.Code != 500 || !errors.Is(err, table.ErrMismatch) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %d (%v), want %s", w.Code, err, want)
			}
		}
	}
}
