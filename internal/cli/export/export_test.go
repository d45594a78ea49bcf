package export_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/cli/export"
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
			d.Leads(key.AgencyID, faults...))
		return out.String(), err
	}

	var line struct {
		client.Lead
		Activities []client.Activity
	}
	text, err := write()
	if err != nil || strings.Count(text, "\n") != 1 || json.Unmarshal([]byte(text), &line) != nil ||
		!reflect.DeepEqual(line.Lead, result.Lead) || len(line.Activities) != 251 {
		t.Errorf("got %+v with %d activities (%v)", line.Lead, len(line.Activities), err)
	}
	if _, err := write(dynamotest.Die(dynamotest.Death{Skip: 2})); err == nil ||
		!strings.Contains(err.Error(), "incomplete") {
		t.Errorf("a failed read gave %v", err)
	}
}

func TestEachActivityIsExportedOnceWhateverRunsMeanwhile(t *testing.T) {
	var clock dynamotest.Clock
	d := apitest.New(t, testdb.Embedded(t), clock.Now)
	key := d.NewAgency()
	api, _ := client.New("http://127.0.0.1", key.Secret, client.WithBaseTransport(dynamotest.InProcess(d.Handler())))
	var people []client.Ingested
	for n := range 150 {
		clock.Advance(time.Second)
		person := client.Person{Name: fmt.Sprint("Cliente ", n%130), Phone: fmt.Sprintf("8888 %04d", n%130)}
		result, err := api.Ingest(t.Context(), client.Event{Source: "web", Type: client.Call, Person: person})
		if err != nil {
			t.Fatal(err)
		}
		people = append(people, result)
	}
	id := func(n int) string { return people[n].Lead.ID }
	merge := func(into, other int) func() error {
		return func() error { _, err := api.Merge(t.Context(), id(into), id(other)); return err }
	}
	split := func(from int, s client.Split) func() error {
		return func() error { _, err := api.Split(t.Context(), id(from), s); return err }
	}
	// The export reads from 129 down to 0. Each change runs before the read of the activities of one lead.
	for _, changes := range []map[int]func() error{
		{100: merge(129, 5)},
		{100: merge(6, 128)},
		{100: split(7, client.Split{ActivityIDs: []string{people[137].Activity.ID}})},
		{100: split(6, client.Split{LeadID: id(128)})},
		{100: func() error { return api.Erase(t.Context(), id(127)) }},
		{100: merge(126, 8), 0: merge(125, 124)},
		{100: merge(123, 9), 9: merge(122, 123)},
		{100: merge(121, 10), 50: func() error { _, err := api.ChangesPage(t.Context(), client.PageOptions{Limit: 100}); return err }},
	} {
		meanwhile := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			for n, change := range changes {
				if strings.Contains(string(c.Body), "activity#"+id(n)) {
					delete(changes, n)
					if clock.Advance(time.Second); change() != nil {
						t.Error("a change failed")
					}
				}
			}
			return send()
		}
		var out strings.Builder
		agency := d.Leads(key.AgencyID, meanwhile)
		if err := export.Write(t.Context(), &out, agency); err != nil {
			t.Fatal(err)
		}
		all, activities := d.Stored(key.AgencyID)
		for _, a := range activities {
			if count := strings.Count(out.String(), `{"id":"`+a.ID+`","lead_id":"`+a.LeadID); count != 1 {
				t.Errorf("an activity is in the export %d times", count)
			}
		}
		lines := strings.Count(out.String(), "\n")
		if lines != len(all) || strings.Count(out.String(), `{"id":"act_`) != len(activities) {
			t.Errorf("%d lines for %d leads", lines, len(all))
		}
	}
}

func TestMergesDoNotMultiplyAnExportsCalls(t *testing.T) {
	calls := map[int]int{}
	for _, merges := range []int{0, 50} {
		var clock dynamotest.Clock
		var recorder dynamotest.Recorder
		d := apitest.New(t, testdb.Embedded(t), clock.Now)
		key := d.NewAgency()
		api, _ := client.New("http://127.0.0.1", key.Secret, client.WithTransport(dynamotest.InProcess(d.Handler())))
		survivor := ""
		for n := range merges + 1 {
			clock.Advance(time.Second)
			person := client.Person{Name: fmt.Sprint("Cliente ", n), Phone: fmt.Sprintf("8888 %04d", n)}
			result, err := api.Ingest(t.Context(), client.Event{Source: "web", Type: client.Call, Person: person})
			if survivor = cmp.Or(survivor, result.Lead.ID); n > 0 && err == nil {
				_, err = api.Merge(t.Context(), survivor, result.Lead.ID)
				_, correctErr := api.Correct(t.Context(), survivor, client.Correction{Phones: &[]string{"8888 0000"}})
				err = cmp.Or(err, correctErr)
			}
			if err != nil {
				t.Fatal(err)
			}
			d.AddActivities(key.AgencyID, result.Lead.ID, 5000/(merges+1))
		}
		var out strings.Builder
		err := export.Write(
			t.Context(),
			&out,
			d.Leads(key.AgencyID, recorder.Intercept),
		)
		if count := strings.Count(out.String(), `{"id":"act_`); err != nil || count < 5000 {
			t.Fatalf("%d activities (%v)", count, err)
		}
		calls[merges] = len(recorder.Take())
	}
	if t.Log(calls); calls[50] > 3*calls[0] {
		t.Errorf("calls by the number of merges: %v", calls)
	}
}
