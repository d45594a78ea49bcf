package compat

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"letsrealty.io/api/pkg/client"
)

func (c caller) merge(id, otherID string) client.Lead {
	c.t.Helper()
	body := fmt.Sprintf(`{"lead_id":%q}`, otherID)
	return parse[client.Lead](c.t,
		c.send(request{method: http.MethodPost, path: "/v1/leads/" + id + "/merge", body: body, want: 200}).body)
}

func (d deployment) oldLeadsCanBeChanged(t *testing.T) {
	a := d.released.newAccount(t, "CR")
	released, today := d.released.as(t, a), d.today.as(t, a)
	phone := "2222-0100"
	if d.isFirst {
		phone += "/01"
	}
	lead := released.ingest(fmt.Sprintf(`{"name":"Ana P.","phone":%q,"email":"ana@xn--pea-8ma.example"}`, phone), 201).Lead
	other := released.ingest(`{"phone":"8888 0002"}`, 201).Lead
	today.ingest(`{"name":"Ana","email":"ana@peña.example","phone":"8888 0003"}`, 200)
	// What the release stored can be sent back, though it would not be stored today.
	today.send(request{
		method: http.MethodPatch, path: "/v1/leads/" + lead.ID, want: 200,
		body: fmt.Sprintf(`{"name":"Ana","phones":["8888 0003",%q]}`, lead.Phone),
	})
	got := today.merge(lead.ID, other.ID)
	if want := client.NewContacts("+50688880003", lead.Phone, other.Phone); got.Phones != want || got.Email != lead.Email {
		t.Errorf("got %+v, want the phones %s", got, want)
	}
	if found := released.leads("phone=88880002").Data; len(found) != 1 || found[0].Name != "Ana" {
		t.Errorf("the release cannot read today's items: %+v", found)
	}
	today.send(request{method: http.MethodDelete, path: "/v1/leads/" + other.ID, want: 204})
	for _, query := range []string{"", "phone=" + phone, "phone=88880002", "email=ana@xn--pea-8ma.example"} {
		if found := released.leads(query).Data; len(found) > 0 {
			t.Errorf("%q still finds %+v", query, found)
		}
	}
}

func (d deployment) twoOldLeadsOnOneLine(t *testing.T) {
	a := d.released.newAccount(t, "AR")
	released, today := d.released.as(t, a), d.today.as(t, a)
	people := []string{`{"phone":"+54 9 11 5555-0101"}`, `{"phone":"11 5555-0101"}`}
	ids := []string{released.ingest(people[0], 201).Lead.ID, released.ingest(people[1], 201).Lead.ID}
	for i, person := range people {
		if got := today.ingest(person, 200); got.Lead.ID != ids[i] ||
			!slices.Equal(got.PossibleDuplicates, []string{ids[1-i]}) {
			t.Errorf("%s gave %+v", person, got)
		}
	}
	today.merge(ids[0], ids[1])
	if got := today.ingest(people[1], 200); got.Lead.ID != ids[0] || len(got.PossibleDuplicates) > 0 {
		t.Errorf("after the merge: %+v", got)
	}
}

func (d deployment) aRewriteLosesNothing(t *testing.T) {
	a := d.released.newAccount(t, "CR")
	released, today := d.released.as(t, a), d.today.as(t, a)
	lead := today.ingest(`{"phones":["8888 0001","8888 0002"]}`, 201).Lead
	want := today.merge(lead.ID, today.ingest(`{"phone":"8888 0003"}`, 201).Lead.ID).Phones
	released.ingest(`{"name":"Ana","phone":"8888 0001","email":"ana@example.com"}`, 200)
	check := func(got client.Lead) {
		if got.Phones != want || got.Name != "Ana" || got.Email != "ana@example.com" {
			t.Fatalf("the rewrite lost part of the lead: %+v", got)
		}
	}
	for _, query := range []string{"", "phone=88880002", "email=ana@example.com"} {
		found := today.leads(query).Data
		if len(found) != 1 {
			t.Fatalf("%q found %d leads, want 1", query, len(found))
		}
		check(found[0])
	}
	check(today.ingest(`{"phone":"8888 0003"}`, 200).Lead)
	if page := parse[client.Page[any]](t, today.get("/v1/leads/"+lead.ID+"/activities")); len(page.Data) != 4 {
		t.Errorf("the rewrite lost part of the lead: %d activities", len(page.Data))
	}
}
