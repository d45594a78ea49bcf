package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"letsrealty.io/api/internal/api"
)

const home = "+50622220000"

func atHome(name string) string { return fmt.Sprintf(`{"name":%q,"phone":"2222 0000"}`, name) }

func idsOf(leads []api.Lead) (ids []string) {
	for _, lead := range leads {
		ids = append(ids, lead.ID)
	}
	return ids
}

func (f fixture) duplicates(query string) []api.Duplicate {
	f.t.Helper()
	f.nextSecond()
	return parse[api.List[api.Duplicate]](f.get("/v1/duplicates?" + query).want(200)).Data
}

func (f fixture) read(lead api.Lead) api.Lead {
	f.t.Helper()
	f.nextSecond()
	return parse[api.Lead](f.get(pathOf(lead)).want(200))
}

func TestASharedContactRecognisesEachOfItsLeads(t *testing.T) {
	f := setUp(t)
	ana, beto := f.lead(201, atHome("Lic. Ana")), f.lead(201, atHome("Lic. Beto"))
	wantSame(t, []string{home}, beto.SharedContacts)
	again := f.ingested(200, atHome("Alberto Mora"))
	wantSame(t, beto, again.Lead)
	wantSame(t, []string{ana.ID}, again.PossibleDuplicates)
	f.lead(201, atHome("Alberto Rojas")) // the lead is known by the fuller name now
	wantSame(t, []api.Lead{ana}, f.find("phone=22220000"))
	page := parse[api.List[api.Lead]](f.get("/v1/leads?phone=22220000&shared=true&limit=2"))
	wantSame(t, []api.Lead{ana}, f.find("phone=22220000&shared=true&cursor="+*page.NextCursor))
	f.get("/v1/leads?shared=true").wantBadFields("shared")

	f.erase(ana).want(204)
	wantSame(t, []string{home}, f.read(beto).Phones)
	wantSame(t, 2, len(f.duplicates("")[0].Leads))
	f.WantSound(f.key.AgencyID)
}

func TestAPlaceholderTakesTwentyLeadsEvenInARace(t *testing.T) {
	f := setUp(t)
	person := func(n int) string {
		return event(fmt.Sprintf(`{"name":"Cliente %d","phone":"8888 %04[1]d","email":"no@example.com"}`, n))
	}
	wantSame(t, map[int]int{201: 26}, concurrently(26, func(n int) response {
		for {
			if r := f.ingest(fmt.Sprint("k", n), person(n)); r.status != 503 {
				return r
			}
		}
	}))
	wantSame(t, 20, len(f.find("email=no@example.com&shared=true")))
	last := f.ingested(201, `{"name":"Eva","email":"no@example.com"}`)
	placeholder := api.FieldError{Field: "person.email", Message: "is a placeholder: 20 leads already have it"}
	wantSame(t, []api.FieldError{placeholder}, last.Ignored)
	f.patch(last.Lead, `{"shared_contacts":["no@example.com"]}`).wantBadFields("shared_contacts[0]")
	f.WantSound(f.key.AgencyID)
}

func TestAMergedLeadIsKnownByBothNamesEvenIfOneIsASingleWord(t *testing.T) {
	for _, names := range [][]string{{"Ana Mora", "Nené"}, {"Nené", "Ana Mora"}} {
		t.Run(names[0]+" survives", func(t *testing.T) {
			f := setUp(t)
			survivor := f.lead(201, atHome(names[0]))
			f.merge(survivor, f.lead(201, atHome(names[1]))).want(200)
			f.lead(200, `{"name":"Ana Mora Rojas","phones":["2222 0000","8888 0001"]}`)
			wantSame(t, survivor.ID, f.lead(200, atHome("Nené")).ID)
			// The single word must not make the lead's name say nothing against someone else's.
			f.lead(201, `{"name":"Beto Paz","phone":"8888 0001"}`)
		})
	}
}

func TestDuplicatesComeAndGo(t *testing.T) {
	f := setUp(t)
	ana, luis := f.lead(201, atHome("Ana Mora")), f.lead(201, atHome("Luis Mora"))
	entry := f.duplicates("")[0]
	wantSame(t, api.Duplicate{ID: entry.ID, Contact: home, Leads: []api.Lead{ana, luis}}, entry)
	wantSame(t, 0, len(f.duplicates("likely=true")))
	dismiss := func(c caller) response { return c.do(http.MethodDelete, "/v1/duplicates/"+entry.ID, "") }
	stranger := f.as(f.NewAgency())
	stranger.lead(201, atHome("Ana Mora"))
	stranger.lead(201, atHome("Luis Mora"))
	dismiss(stranger).wantProblem(404, "duplicate_not_found")
	dismiss(f.caller).want(204)
	f.lead(200, atHome("Luis Mora Rojas"))
	wantSame(t, 0, len(f.duplicates("")))

	nameless := f.lead(201, atHome(""))
	wantSame(t, 3, len(f.duplicates("likely=true")[0].Leads))
	f.merge(luis, nameless).want(200)
	wantSame(t, 0, len(f.duplicates("")))
	f.patch(luis, `{"phone":"2222 0000"}`).wantProblem(400, "contact_taken")
	f.patch(luis, `{"shared_contacts":[]}`).wantBadFields("phones")
	f.patch(luis, `{"email":"luis@example.com","shared_contacts":null}`).want(200)
	dismiss(f.caller).wantProblem(404, "duplicate_not_found")
	f.patch(luis, `{"shared_contacts":["2222-0000"]}`).want(200)
	wantSame(t, []string{ana.ID, luis.ID}, idsOf(f.duplicates("")[0].Leads))
	f.WantSound(f.key.AgencyID)
}

func TestDuplicatesArePaged(t *testing.T) {
	f := setUp(t)
	for n := range 14 {
		f.lead(201, fmt.Sprintf(`{"name":"%s Mora","phone":"2222 000%d"}`, []string{"Ana", "Luis"}[n%2], n/2))
	}
	contacts := map[string]int{}
	for cursor := new(""); cursor != nil; {
		page := parse[api.List[api.Duplicate]](f.get("/v1/duplicates?limit=2&cursor=" + *cursor).want(200))
		for _, entry := range page.Data {
			contacts[entry.Contact]++
			wantSame(t, 1, contacts[entry.Contact])
		}
		cursor = page.NextCursor
	}
	wantSame(t, 7, len(contacts))
}

func TestLeadsAreFilteredByNameAndLastChange(t *testing.T) {
	f := setUp(t)
	jose := f.lead(201, `{"name":"José Mora Núñez","phone":"8888 0001"}`)
	ana := f.lead(201, `{"name":"Ana Morales","phone":"8888 0002"}`)
	wantSame(t, []api.Lead{jose}, f.find("name=NUNEZ+jose"))
	wantSame(t, []api.Lead{jose}, f.find("name=mora"))
	wantSame(t, []api.Lead{}, f.find("name=ana+mora"))
	since := f.clock.Now().Format(time.RFC3339)
	f.nextSecond()
	f.patch(ana, `{"source":"portal"}`).want(200)
	wantSame(t, []string{ana.ID}, idsOf(f.find("updated_after="+since)))
	f.get("/v1/leads?updated_after=ayer").wantBadFields("updated_after")
}

func TestALenientIngestKeepsWhatIsUsable(t *testing.T) {
	f := setUp(t)
	send := func(person string) response {
		return f.do(http.MethodPost, api.IngestPath, event(person), "Prefer", `wait=5, Handling="lenient"`)
	}
	const person = `{"phone":"34612345678","email":"no tiene"}`
	f.ingest("", event(person)).wantBadFields("person.email")
	got := parse[api.Ingested](send(person).want(201))
	wantSame(t, "[+34612345678] [] person.email no tiene",
		fmt.Sprint(got.Lead.Phones, got.Lead.Emails, " "+got.Ignored[0].Field, " "+got.Activity.Person.Email))
	send(`{"phone":"123","email":"no tiene"}`).wantBadFields("person.email person.phone")
}

func TestALeadSharesAtMostFiveContacts(t *testing.T) {
	f := setUp(t)
	const eva = `{"name":"Eva Rojas","email":"eva@example.com","phone":"2222 000%d"}`
	var last api.Ingested
	f.lead(201, `{"name":"Eva Rojas","email":"eva@example.com"}`)
	for n := range 6 {
		f.lead(201, fmt.Sprintf(`{"name":"Luis Mora","phone":"2222 000%d"}`, n))
		last = f.ingested(200, fmt.Sprintf(eva, n))
		wantSame(t, min(n+1, 5), len(last.Lead.SharedContacts))
	}
	wantSame(t, 1, len(last.Ignored))
}
