package compat

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"letsrealty.io/api/pkg/client"
)

// The first release stored none of what these tests hand over.

func (d deployment) mergesAndFeedCursorsGoOn(t *testing.T) {
	a := d.released.newAccount(t, "CR")
	released, today := d.released.as(t, a), d.today.as(t, a)
	lead := released.ingest(`{"name":"Ana Mora","phones":["8888 0001","2222 0001"],"email":"ana@example.com"}`, 201).Lead
	other := released.ingest(`{"name":"Beto Rojas","phone":"8888 0002"}`, 201).Lead
	cursor := parse[client.Page[any]](t, released.get("/v1/changes?limit=3")).NextCursor
	released.merge(lead.ID, other.ID)
	for _, path := range []string{"/v1/leads/" + other.ID, "/v1/leads/" + lead.ID + "/activities", "/v1/changes?cursor=" + cursor} {
		before, now := parse[map[string]any](t, released.get(path)), parse[map[string]any](t, today.get(path))
		if delete(before, "next_cursor"); !includes(now, before) {
			t.Errorf("%s does not read back whole:\n was %v\n is  %v", path, before, now)
		}
	}
	released.get("/v1/changes?cursor=" + parse[client.Page[any]](t, today.get("/v1/changes")).NextCursor)
}

func (d deployment) oldMergesCanBeUndone(t *testing.T) {
	a := d.released.newAccount(t, "CR")
	released, today := d.released.as(t, a), d.today.as(t, a)
	var ids []string
	for n, name := range []string{"Ana Mora", "Luis Rojas", "Lucho", "Eva Cruz"} {
		ids = append(ids, released.ingest(fmt.Sprintf(`{"name":%q,"phone":"8888 000%d"}`, name, n), 201).Lead.ID)
	}
	released.merge(ids[1], ids[2])
	released.merge(ids[0], ids[1])
	released.merge(ids[0], ids[3])
	luis := parse[client.Lead](t, today.send(request{
		method: http.MethodPost,
		path:   "/v1/leads/" + ids[0] + "/split",
		body:   fmt.Sprintf(`{"lead_id":%q}`, ids[1]),
		want:   201,
	}).body)
	if luis.Name != "Luis Rojas" || luis.MergedIDs != client.NewContacts(ids[2]) ||
		luis.Phones != client.NewContacts("+50688880001", "+50688880002") {
		t.Errorf("got %+v", luis)
	}
	if got := released.ingest(`{"phone":"8888 0002"}`, 200).Lead.ID; got != ids[1] {
		t.Errorf("the release sends the next event to %s", got)
	}
	released.get("/v1/changes")
}

func (d deployment) sharersOutliveTheRelease(t *testing.T) {
	a := d.released.newAccount(t, "CR")
	released, today := d.released.as(t, a), d.today.as(t, a)
	owner := released.ingest(`{"name":"Ana Mora","phone":"2222 0000"}`, 201).Lead
	luis := today.ingest(`{"name":"Luis Mora","phones":["2222 0000","8888 0002"]}`, 201).Lead
	wantSharer := func(id string) {
		t.Helper()
		if got := today.leads("phone=22220000&shared=true").Data; len(got) != 2 || got[0].ID != id {
			t.Fatalf("the lead has lost its shared contact: %+v", got)
		}
	}
	released.ingest(`{"name":"Luis Mora","phone":"8888 0002","email":"luis@example.com"}`, 200)
	released.ingest(`{"name":"Ana Mora","phone":"2222 0000","email":"ana@example.com"}`, 200)
	wantSharer(luis.ID)
	survivor := released.merge(released.ingest(`{"phone":"8888 0003"}`, 201).Lead.ID, luis.ID)
	wantSharer(survivor.ID)
	if got := today.ingest(`{"name":"Luis","phone":"2222 0000"}`, 200).Lead.ID; got != survivor.ID {
		t.Errorf("the next event went to %s", got)
	}
	released.send(request{method: http.MethodDelete, path: "/v1/leads/" + survivor.ID, want: 204})
	if got := today.leads("phone=22220000&shared=true").Data; len(got) != 1 || got[0].ID != owner.ID {
		t.Errorf("after the erasure: %+v", got)
	}
	out := d.today.run(t, nil, "audit", "--agency", a.agencyID, "--repair")
	if !strings.Contains(out, "Faults: 1, repaired: 1") {
		t.Errorf("the release should leave only the erased lead's id in the list:\n%s", out)
	}
}

// abandonErasure leaves a lead whose erasure the release began and could not finish.
func (d deployment) abandonErasure(t *testing.T, a account) (leadID string) {
	released := d.released.as(t, a)
	leadID = released.ingest(`{"name":"Ana Mora","phone":"8888 0001"}`, 201).Lead.ID
	d.failingSweeps.Store(a.agencyID, true)
	defer d.failingSweeps.Delete(a.agencyID)
	released.send(request{method: http.MethodDelete, path: "/v1/leads/" + leadID, want: 503})
	return leadID
}

func (d deployment) anUnfinishedErasureFinishes(t *testing.T) {
	a := d.released.newAccount(t, "CR")
	erase := request{method: http.MethodDelete, path: "/v1/leads/" + d.abandonErasure(t, a), want: 204}
	d.today.as(t, a).send(erase)
	erase.want = 404
	d.today.as(t, a).send(erase)

	// The schedule does not know of the release's erasures.
	leadID := d.abandonErasure(t, a)
	if out, err := d.today.command(t, nil, "audit", "--agency", a.agencyID).Output(); err == nil ||
		!strings.Contains(string(out), "unfinished_erasure "+leadID) {
		t.Errorf("audit gave %v:\n%s", err, out)
	}
	d.today.run(t, nil, "audit", "--agency", a.agencyID, "--repair")
	if out := d.today.run(t, nil, "audit", "--agency", a.agencyID); !strings.Contains(out, "Faults: 0") {
		t.Errorf("after the repair:\n%s", out)
	}
}

func (d deployment) aDataFolderOpens(t *testing.T) {
	data := filepath.Join(t.TempDir(), "data")
	var lead, secret string
	for i, v := range []version{d.released, d.today, d.today} {
		t.Run(fmt.Sprint("start ", i), func(t *testing.T) {
			env, process := v.serve(t, "--dynamodb-addr", "127.0.0.1:0", "--data", data)
			v.url = env["LETSREALTY_API_URL"]
			if i == 0 {
				secret = env["LETSREALTY_API_KEY"]
				lead = v.as(t, account{secret: secret}).ingest(`{"name":"Ana","phone":"8888 0001"}`, 201).Lead.ID
			}
			c := v.as(t, account{secret: secret})
			if got := c.ingest(`{"phone":"8888 0001"}`, 200).Lead; got.ID != lead || got.Name != "Ana" {
				t.Errorf("got %+v", got)
			}
			if got := len(parse[client.Page[any]](t, c.get("/v1/leads/"+lead+"/activities")).Data); got != i+2 {
				t.Errorf("%d activities, want %d", got, i+2)
			}
			_ = process.Signal(os.Interrupt)
		})
	}
}
