package limits_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/pkg/dynamotest"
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
