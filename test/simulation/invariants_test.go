package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/dynamo"
)

func (w *world) checkAttempt(a *attempt) {
	w.t.Helper()
	if a.took >= api.Timeout && a.path != "/job" && !a.cutOff {
		w.failf(a, "took %s, and would have been cut off", a.took)
	}
	status := a.status()
	if !slices.Contains([]int{0, 200, 201, 202, 204, 400, 404, 409, 410, 422, 429, 503}, status) {
		w.failf(a, "status %d", status)
	}
	if slices.Contains([]int{409, 429, 503}, status) && a.seconds("Retry-After") < time.Second {
		w.failf(a, "%d without Retry-After", status)
	}
	// Only a rival that could itself have claimed the key explains a 409.
	if status == 409 && !a.metConflict.Load() && !a.overruns &&
		!w.recentRival(a, func(rival *attempt) bool { return !rival.turnedAway }) {
		w.failf(a, "409 from its own write, or from a key stuck for over 15 s")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	a.turnedAway = len(a.faults) == 0 && (status == 409 || status == 429)
}

// effects counts the stored activities by their text.
func (w *world) effects(agencyIDs ...string) map[string]int {
	w.late.Wait()
	counts := map[string]int{}
	for _, agencyID := range agencyIDs {
		_, activities := w.Stored(agencyID)
		for _, activity := range activities {
			counts[activity.Message+activity.Text]++
		}
	}
	return counts
}

// checkOnce checks that every key so far has had one effect, and one response for all its successes.
func (w *world) checkOnce(agencyIDs ...string) {
	effects := w.effects(agencyIDs...)
	first := map[string]*attempt{}
	for _, a := range w.attempts {
		if a.key == "" {
			continue
		}
		if a.succeeded() && first[a.key] == nil {
			first[a.key] = a
		}
		if effects[a.key] != 1 && !a.addsNoActivity {
			w.failf(a, "%d effects", effects[a.key])
		}
		if f := first[a.key]; a.succeeded() &&
			(a.status() != f.status() || a.response.Body.String() != f.response.Body.String()) {
			w.failf(a, "a success differs from the first")
		}
	}
}

// checkLimits counts the admitted requests in each window, by the clock of the instance that decided, and
// compares them with the quotas and the stored counters.
func (w *world) checkLimits() {
	w.late.Wait()
	windows := map[string]int{}
	admitted, doubtful := 0, 0
	for _, a := range w.attempts {
		doubtful += a.doubtfulCharges
		if a.header("RateLimit") == "" || a.response.Code == 429 {
			continue
		}
		admitted++
		quotas := map[time.Duration]int{time.Second: 10, time.Minute: 300}
		if a.path == api.IngestPath {
			quotas = map[time.Duration]int{time.Minute: 60}
		}
		for length, quota := range quotas {
			window := fmt.Sprint(a.apiKey.AgencyID, quota, a.decidedAt.Truncate(length))
			windows[window]++
			if windows[window] == quota+1 {
				w.failf(a, "a window of %s admitted more than %d", length, quota)
			}
		}
	}
	charged := 0
	for _, item := range w.Items(w.t, w.Tables.Limits) {
		if isKeysOwnLimit := strings.HasPrefix(dynamo.TextOf(item["pk"]), "key#"); isKeysOwnLimit {
			continue
		}
		for name, value := range item {
			if strings.HasPrefix(name, "w60_") {
				n, _ := strconv.Atoi(value.(*types.AttributeValueMemberN).Value)
				charged += n
			}
		}
	}
	if charged < admitted || charged > admitted+doubtful {
		w.t.Errorf("%d requests were admitted and %d charges are in doubt, but the minutes were charged %d",
			admitted, doubtful, charged)
	}
}
