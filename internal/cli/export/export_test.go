package export_test

import (
	"encoding/json"
	"strings"
	"testing"

	"letsrealty.io/api/internal/cli/export"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/client"
	"letsrealty.io/api/pkg/dynamotest"
)

func TestALeadWithManyPagesOfActivitiesIsOneLineAndAFailureIsReported(t *testing.T) {
	var clock dynamotest.Clock
	d := apitest.New(t, testdb.Embedded(t), clock.Now)
	key := d.NewAgency()
	api, _ := client.New("http://127.0.0.1", key.Secret, client.WithBaseTransport(dynamotest.InProcess(d.Handler())))
	result, err := api.Ingest(t.Context(),
		client.Event{Source: "web", Type: client.Call, Person: client.Person{Phone: "8888 0001"}})
	if err != nil {
		t.Fatal(err)
	}
	d.AddActivities(key.AgencyID, result.Lead.ID, 250)
	write := func(faults ...dynamotest.Interceptor) (string, error) {
		var out strings.Builder
		err := export.Write(t.Context(), &out,
			leads.NewStore(d.Client(faults...), d.Tables.Leads, clock.Now).Of(key.AgencyID))
		return out.String(), err
	}

	var line struct {
		client.Lead
		Activities []client.Activity
	}
	text, err := write()
	if err != nil || strings.Count(text, "\n") != 1 || json.Unmarshal([]byte(text), &line) != nil ||
		line.Lead != result.Lead || len(line.Activities) != 251 {
		t.Errorf("got %+v with %d activities (%v)", line.Lead, len(line.Activities), err)
	}
	if _, err := write(dynamotest.Die(dynamotest.Death{Skip: 2})); err == nil ||
		!strings.Contains(err.Error(), "incomplete") {
		t.Errorf("a failed read gave %v", err)
	}
}
