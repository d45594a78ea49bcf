package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"reflect"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/pkg/client"
)

// An agency is a client of the real handler, and the data that each method's test starts with: Ana and Beto, who
// share a phone, and one webhook.
type agency struct {
	*client.Client
	t         *testing.T
	ctx       context.Context
	id        string
	ana, beto client.Ingested
	webhook   client.Webhook
}

var anasCall = client.Event{
	Source:     "web",
	Type:       client.Call,
	Person:     client.Person{Name: "Ana Mora", Phone: "+1 415 555 2671", Email: "a+b@example.com"},
	Message:    "hola",
	OccurredAt: time.Date(1999, 3, 15, 9, 0, 0, 0, time.UTC),
	Metadata:   map[string]string{"zona": "este"},
	ExternalID: "7",
	ImportID:   "march",
}

const anasKey = ` "año" `

func newAgency(t *testing.T, s *server) agency {
	a := agency{Client: s.client(s.direct), t: t, ctx: t.Context(), id: s.agency}
	a.ana = must(a.Ingest(a.ctx, anasCall, client.WithIdempotencyKey(anasKey)))
	time.Sleep(time.Second)
	beto := client.Person{Name: "Beto Solano", Phone: anasCall.Person.Phone}
	a.beto = must(a.Ingest(a.ctx, client.Event{Source: "feria", Type: client.Inquiry, Person: beto}))
	a.webhook = must(a.CreateWebhook(a.ctx, client.WebhookSettings{
		URL: "https://example.com/hook", Types: []client.ChangeType{client.LeadCreated}, SkipImports: true,
	}))
	return a
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func collect[T any](items iter.Seq2[T, error]) (all []T) {
	for item, err := range items {
		all = append(all, must(item, err))
	}
	return all
}

func (a agency) wantCode(code string, err error) {
	a.t.Helper()
	problem, ok := errors.AsType[*client.Problem](err)
	if !ok || problem.Code != code {
		a.t.Errorf("got %v, want %s", err, code)
	}
}

// storedWebhook is the webhook as a GET shows it.
func (a agency) storedWebhook() client.Webhook {
	webhook := a.webhook
	webhook.Secret = ""
	return webhook
}

// methodTests has a test for each method of the Client, under the method's name.
var methodTests = map[string]func(a agency){
	"Ingest": func(a agency) {
		wantSame(a.t, anasCall, a.ana.Activity.Event, nil)
		wantSame(a.t, []any{true, false, 1}, []any{a.ana.Created, a.ana.Replayed, a.ana.Attempts}, nil)
		wantSame(a.t, []string{a.ana.Lead.ID}, a.beto.PossibleDuplicates, nil)
		again, err := a.Ingest(a.ctx, anasCall, client.WithIdempotencyKey(anasKey))
		wantSame(a.t, []any{true, true, 1}, []any{again.Created, again.Replayed, again.Attempts}, err)
	},
	"Lead": func(a agency) {
		lead, err := a.Lead(a.ctx, a.ana.Lead.ID)
		wantSame(a.t, a.ana.Lead, lead, err)
	},
	"LeadWithETag": func(a agency) {
		lead, etag, err := a.LeadWithETag(a.ctx, a.ana.Lead.ID)
		wantSame(a.t, a.ana.Lead, lead, err)
		must(a.Correct(a.ctx, lead.ID, client.Correction{Name: new("Anabel")}, client.IfMatch(etag)))
		a.wantCode(client.CodePreconditionFailed, a.Erase(a.ctx, lead.ID, client.IfMatch(etag)))
	},
	"FindByPhone": func(a agency) {
		lead, found, err := a.FindByPhone(a.ctx, anasCall.Person.Phone)
		wantSame(a.t, []any{a.ana.Lead, true}, []any{lead, found}, err)
		_, found, err = a.FindByPhone(a.ctx, "8888 9999")
		wantSame(a.t, false, found, err)
	},
	"FindByEmail": func(a agency) {
		lead, _, err := a.FindByEmail(a.ctx, anasCall.Person.Email)
		wantSame(a.t, a.ana.Lead, lead, err)
	},
	"Leads": func(a agency) {
		wantSame(a.t, []client.Lead{a.beto.Lead, a.ana.Lead}, collect(a.Leads(a.ctx)), nil)
	},
	"LeadsWhere": func(a agency) {
		wantSame(a.t, []client.Lead{a.ana.Lead}, collect(a.LeadsWhere(a.ctx, client.LeadFilter{Name: "mora"})), nil)
		wantSame(a.t, 2, len(collect(a.LeadsWhere(a.ctx, client.LeadFilter{Phone: anasCall.Person.Phone}))), nil)
	},
	"LeadsPage": func(a agency) {
		first := must(a.LeadsPage(a.ctx, client.PageOptions{Limit: 1}))
		second, err := a.LeadsPage(a.ctx, client.PageOptions{Cursor: first.NextCursor})
		wantSame(a.t, []client.Lead{a.beto.Lead}, first.Data, nil)
		wantSame(a.t, client.Page[client.Lead]{Data: []client.Lead{a.ana.Lead}}, second, err)
	},
	"LeadsPageWhere": func(a agency) {
		page, err := a.LeadsPageWhere(a.ctx, client.LeadFilter{CreatedAfter: a.ana.Lead.CreatedAt}, client.PageOptions{})
		wantSame(a.t, []client.Lead{a.beto.Lead}, page.Data, err)
	},
	"Correct": func(a agency) {
		lead, err := a.Correct(a.ctx, a.ana.Lead.ID, client.Correction{Name: new("Anabel"), Email: new("")})
		wantSame(a.t, []string{"Anabel", "", "web"}, []string{lead.Name, lead.Email, lead.Source}, err)
	},
	"Merge": func(a agency) {
		lead, err := a.Merge(a.ctx, a.ana.Lead.ID, a.beto.Lead.ID)
		wantSame(a.t, []string{a.beto.Lead.ID}, lead.MergedIDs, err)
	},
	"Split": func(a agency) {
		must(a.Merge(a.ctx, a.ana.Lead.ID, a.beto.Lead.ID))
		lead, err := a.Split(a.ctx, a.ana.Lead.ID, client.Split{LeadID: a.beto.Lead.ID})
		wantSame(a.t, []string{a.beto.Lead.ID, "Beto Solano"}, []string{lead.ID, lead.Name}, err)
	},
	"Erase": func(a agency) {
		wantSame(a.t, nil, a.Erase(a.ctx, a.beto.Lead.ID), nil)
		_, err := a.Lead(a.ctx, a.beto.Lead.ID)
		a.wantCode(client.CodeLeadNotFound, err)
	},
	"ErasedIDs": func(a agency) {
		want := []client.ErasedID{{Hash: client.ExternalIDHash("web", "7"), IDHash: client.ExternalIDHash("", "7")}}
		err := a.Erase(a.ctx, a.ana.Lead.ID)
		wantSame(a.t, want, collect(a.ErasedIDs(a.ctx)), err)
	},
	"AddNote": func(a agency) {
		note, err := a.AddNote(a.ctx, a.ana.Lead.ID, "llamar")
		wantSame(a.t, []any{client.Note, "llamar", a.ana.Lead.ID}, []any{note.Type, note.Text, note.LeadID}, err)
	},
	"Activities": func(a agency) {
		note, err := a.AddNote(a.ctx, a.ana.Lead.ID, "llamar")
		wantSame(a.t, []client.Activity{note, a.ana.Activity}, collect(a.Activities(a.ctx, a.ana.Lead.ID)), err)
	},
	"ActivitiesPage": func(a agency) {
		page, err := a.ActivitiesPage(a.ctx, a.beto.Lead.ID, client.PageOptions{})
		wantSame(a.t, []client.Activity{a.beto.Activity}, page.Data, err)
	},
	"AllActivities": func(a agency) {
		for _, filter := range []client.ActivityFilter{
			{Source: "web"}, {ImportID: "march"}, {Imported: new(true)}, {OccurredBefore: anasCall.OccurredAt.Add(time.Hour)},
		} {
			wantSame(a.t, []client.Activity{a.ana.Activity}, collect(a.AllActivities(a.ctx, filter)), nil)
		}
	},
	"Retract": func(a agency) {
		wantSame(a.t, nil, a.Retract(a.ctx, a.beto.Lead.ID, a.beto.Activity.ID), nil)
		wantSame(a.t, []client.Activity{a.ana.Activity}, collect(a.AllActivities(a.ctx, client.ActivityFilter{})), nil)
	},
	"Duplicates": func(a agency) {
		duplicates := collect(a.Duplicates(a.ctx, client.DuplicateFilter{}))
		wantSame(a.t, []client.Lead{a.ana.Lead, a.beto.Lead}, duplicates[0].Leads, nil)
		wantSame(a.t, "+14155552671", duplicates[0].Contact, nil)
	},
	"DuplicatesPage": func(a agency) {
		for onlyLikely, want := range map[bool]int{false: 1, true: 0} {
			page, err := a.DuplicatesPage(a.ctx, client.DuplicateFilter{OnlyLikely: onlyLikely}, client.PageOptions{})
			wantSame(a.t, want, len(page.Data), err)
		}
	},
	"DismissDuplicate": func(a agency) {
		duplicates := collect(a.Duplicates(a.ctx, client.DuplicateFilter{}))
		err := a.DismissDuplicate(a.ctx, duplicates[0].ID)
		wantSame(a.t, 0, len(collect(a.Duplicates(a.ctx, client.DuplicateFilter{}))), err)
		a.wantCode(client.CodeDuplicateNotFound, a.DismissDuplicate(a.ctx, "none"))
	},
	"ChangesPage": func(a agency) {
		page, err := a.ChangesPage(a.ctx, client.PageOptions{Limit: 1})
		wantSame(
			a.t,
			[]any{client.LeadCreated, &a.ana.Lead, true},
			[]any{page.Data[0].Type, page.Data[0].Lead, page.HasMore},
			err,
		)
	},
	"Changes": func(a agency) {
		cursor := client.CursorNow
		wantSame(a.t, 0, len(collect(a.Changes(a.ctx, &cursor))), nil)
		note, err := a.AddNote(a.ctx, a.ana.Lead.ID, "llamar")
		wantSame(a.t, &note, collect(a.Changes(a.ctx, &cursor))[0].Activity, err)
	},
	"CreateWebhook": func(a agency) {
		wantSame(a.t, "active", a.webhook.Status, nil)
		wantSame(a.t, true, a.webhook.SkipImports && strings.HasPrefix(a.webhook.Secret, "whsec_"), nil)
	},
	"Webhook": func(a agency) {
		webhook, err := a.Webhook(a.ctx, a.webhook.ID)
		wantSame(a.t, a.storedWebhook(), webhook, err)
	},
	"Webhooks": func(a agency) {
		webhooks, err := a.Webhooks(a.ctx)
		wantSame(a.t, []client.Webhook{a.storedWebhook()}, webhooks, err)
	},
	"EditWebhook": func(a agency) {
		want := client.WebhookSettings{URL: "https://example.com/new", Types: []client.ChangeType{client.LeadErased}}
		webhook, err := a.EditWebhook(a.ctx, a.webhook.ID, client.WebhookEdit{
			URL: &want.URL, Types: &want.Types, SkipImports: new(false), Enabled: new(false), Cursor: new(client.CursorNow),
		})
		wantSame(a.t, want, webhook.WebhookSettings, err)
		wantSame(a.t, "disabled", webhook.Status, nil)
	},
	"RollWebhook": func(a agency) {
		webhook, err := a.RollWebhook(a.ctx, a.webhook.ID)
		wantSame(a.t, a.webhook.ID, webhook.ID, err)
		wantSame(a.t, true, webhook.Secret != "" && webhook.Secret != a.webhook.Secret, nil)
	},
	"DeleteWebhook": func(a agency) {
		wantSame(a.t, nil, a.DeleteWebhook(a.ctx, a.webhook.ID), nil)
		_, err := a.Webhook(a.ctx, a.webhook.ID)
		a.wantCode(client.CodeWebhookNotFound, err)
	},
	"Me": func(a agency) {
		me, err := a.Me(a.ctx)
		wantSame(
			a.t,
			[]any{a.id, "CR", "full", 3},
			[]any{me.Agency.ID, me.Agency.Country, me.Key.Scope, len(me.Policies)},
			err,
		)
	},
	"Health": func(a agency) {
		wantSame(a.t, nil, a.Health(a.ctx), nil)
	},
	"OpenAPI": func(a agency) {
		document, err := a.OpenAPI(a.ctx)
		wantSame(a.t, true, strings.Contains(string(document), "ingestLead"), err)
	},
	"GetJSON": func(a agency) {
		text, err := a.GetJSON(a.ctx, "/v1/leads/"+a.beto.Lead.ID)
		wantSame(a.t, true, strings.Contains(string(text), `"phone":null`), err)
		_, err = a.GetJSON(a.ctx, ".example.com/v1/me")
		wantSame(a.t, "the path must start with a slash", err.Error(), nil)
	},
	"ListJSON": func(a agency) {
		wantSame(a.t, 2, len(collect(a.ListJSON(a.ctx, "/v1/leads"))), nil)
		var lead client.Lead
		err := json.Unmarshal(collect(a.ListJSON(a.ctx, "/v1/leads?source=web"))[0], &lead)
		wantSame(a.t, a.ana.Lead, lead, err)
	},
}

func TestEveryMethodRunsAgainstTheRealHandler(t *testing.T) {
	t.Parallel()
	for method := range reflect.TypeFor[*client.Client]().Methods() {
		t.Run(method.Name, func(t *testing.T) {
			test, ok := methodTests[method.Name]
			if !ok {
				t.Fatalf("Client.%s has no test: add one to methodTests", method.Name)
			}
			onFakeClock(t, func(t *testing.T, s *server) { test(newAgency(t, s)) })
		})
	}
}
