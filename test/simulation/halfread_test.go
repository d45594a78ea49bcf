package simulation

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/dynamo"
)

// hidingFrom makes the reads of several items miss those whose sort key is not among the old ones. With the deletes
// of a transaction visible and its new items not, that is the worst that DynamoDB can show.
func hidingFrom(old map[string]bool) *fault {
	isNew := func(item json.RawMessage) bool {
		var key struct{ SK struct{ S string } }
		_ = json.Unmarshal(item, &key)
		return !old[key.SK.S]
	}
	return &fault{
		name: "half a transaction",
		only: "Query BatchGetItem",
		inject: func(_ *attempt, _ call, s send) (reply, error) {
			r, err := s()
			var body struct {
				Items     []json.RawMessage            `json:",omitempty"`
				Responses map[string][]json.RawMessage `json:",omitempty"`
			}
			if err != nil || json.Unmarshal(r.Body, &body) != nil {
				return r, err
			}
			body.Items = slices.DeleteFunc(body.Items, isNew)
			for table, items := range body.Responses {
				body.Responses[table] = slices.DeleteFunc(items, isNew)
			}
			r.Body, err = json.Marshal(body)
			return r, err
		},
	}
}

func TestEveryReadOfSeveralItemsSeesHalfOfEveryWrite(t *testing.T) {
	get := func(path func(twoLeads) string) func(twoLeads, string) request {
		return func(l twoLeads, _ string) request { return request{apiKey: l.apiKey, path: path(l)} }
	}
	readers := append(slices.Clone(rivals), []rival{
		{"get", get(func(l twoLeads) string { return l.second })},
		{"get of a merged id", get(func(l twoLeads) string { return "/v1/leads/" + l.absorbed })},
		{"activities", get(func(l twoLeads) string { return l.second + "/activities" })},
		{"list", get(func(twoLeads) string { return "/v1/leads" })},
		{"find", get(func(twoLeads) string { return "/v1/leads?phone=22220000&shared=true" })},
		{"duplicates", get(func(twoLeads) string { return "/v1/duplicates" })},
		{"feed from a cursor", get(func(l twoLeads) string { return "/v1/changes?cursor=" + l.cursor })},
	}...)
	for _, reader := range readers {
		for _, writer := range rivals {
			t.Run(reader.name+" beside "+writer.name, func(t *testing.T) {
				t.Parallel()
				for position, reached := 0, true; reached; position++ {
					synctest.Test(t, func(t *testing.T) { reached = readHalf(t, reader, writer, position) })
				}
			})
		}
	}
}

// readHalf runs the writer just before one of the reader's reads. Its new items stay hidden from the next three,
// unless the reader writes first. It reports whether the reader made that many reads.
func readHalf(t *testing.T, reader, writer rival, position int) (reached bool) {
	w := newWorld(t, 1)
	apiKey := w.NewAgency()
	on := w.newInstance(0)
	l := w.newTwoLeads(apiKey, on)
	var hiding *fault
	reads := 0
	a := w.try(reader.request(l, "reader"), on, func(_ int, c call) *fault {
		if c.Op != "Query" && c.Op != "BatchGetItem" {
			if strings.Contains(c.Op, "Write") {
				hiding = nil
			}
			return nil
		}
		reads++
		if reads == position+1 {
			old := map[string]bool{}
			for _, item := range w.Items(t, w.Tables.Leads) {
				old[dynamo.TextOf(item["sk"])] = true
			}
			w.retry(writer.request(l, "writer"), on.withoutFaults)
			reached = true
			hiding = hidingFrom(old)
		}
		if reads > position+3 {
			return nil
		}
		return hiding
	})
	// A split or a retraction can take away the very activity.
	isGone := strings.HasPrefix(writer.name, "erasure") || bodyOf[api.Problem](a).Code == "activity_not_found"
	if a.status() >= 500 || (a.status() == http.StatusNotFound && !isGone) {
		w.failf(a, "ended in %d", a.status())
	}
	follower := &follower{apiKey: apiKey}
	if strings.HasPrefix(reader.name, "feed") && !strings.Contains(a.path, "cursor") {
		follower.Apply(bodyOf[api.Changes](a))
	}
	w.checkRecords(follower, on)
	return reached
}
