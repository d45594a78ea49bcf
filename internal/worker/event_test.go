package worker

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/webhooks"
)

func TestBothKindsOfStreamRecordNameTheirAgency(t *testing.T) {
	const writer, editor = "agency_01KBD5V1G00000000000000001", "agency_01KBD5V1G00000000000000002"
	var event Event
	err := json.Unmarshal([]byte(`{"Records": [
		{"dynamodb": {"Keys": {"pk": {"S": "`+writer+`"}, "sk": {"S": "pending_01KBD5V1G00000000000000000"}}}},
		{"dynamodb": {"Keys": {"pk": {"S": "`+webhooks.AgenciesPartition+`"}, "sk": {"S": "`+editor+`"}}}}
	]}`), &event)
	if got := agenciesOf(event.Records); err != nil || !slices.Equal(got, []string{writer, editor}) {
		t.Errorf("got %q (%v)", got, err)
	}
	template, err := os.ReadFile("../../template.yaml")
	if err != nil || !strings.Contains(string(template), `{"pk": {"S": ["`+webhooks.AgenciesPartition+`"]}}`) {
		t.Errorf("the template's stream filter does not pass the list of agencies (%v)", err)
	}
}

func TestTheChoresFitInOneTurn(t *testing.T) {
	var total time.Duration
	for _, c := range chores {
		total += c.timeLimit
	}
	if total >= Timeout {
		t.Errorf("the chores may take %s, and the function is stopped after %s", total, Timeout)
	}
}
