package api_test

import (
	"fmt"
	"net/url"
	"testing"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/pkg/dynamotest"
)

const fullPerson = `{"name":"Ana","phone":"7000 0001","phones":["7000 0002","7000 0003","7000 0004","7000 0005"],
	"emails":["1@example.com","2@example.com","3@example.com","4@example.com","5@example.com"]}`

func pathOf(lead api.Lead) string { return "/v1/leads/" + lead.ID }

func (c caller) ingested(status int, person string) api.Ingested {
	c.t.Helper()
	return parse[api.Ingested](c.ingest("", event(person)).want(status))
}

func (f fixture) in(country string) caller {
	agency, err := f.Accounts.CreateAgency(f.t.Context(), "Agencia", country)
	if err != nil {
		f.t.Fatal(err)
	}
	return f.as(f.NewKey(agency.ID))
}

func TestEachOfFivePhonesAndEmailsFindsTheLeadAndASixthIsReported(t *testing.T) {
	f := setUp(t)
	lead := f.lead(201, fullPerson)
	for n := 1; n <= 5; n++ {
		f.nextSecond()
		wantSame(t, []api.Lead{lead}, f.find(fmt.Sprint("phone=7000000", n)))
		wantSame(t, []api.Lead{lead}, f.find(fmt.Sprintf("email=%d@example.com", n)))
	}
	got := f.ingested(200, `{"name":"Ana","phones":[null,"7000 0006"," ","7000-0005","+50670000005"],"emails":[]}`)
	wantSame(t, lead, got.Lead)
	wantSame(t, []api.FieldError{{Field: "person.phones[1]", Message: "does not fit: the lead already has 5 phones"}},
		got.Ignored)
	wantSame(t, "7000 0006", got.Activity.Person.Phones[1])
	f.ingest("", event(`{"phones":["7000 0001","12"],"emails":[1]}`)).wantBadFields("person.emails[0] person.phones[1]")
	f.ingest("", event(`{"phones":["","","","","","","","","","",""]}`)).wantBadFields("person.phones")
}

func TestPeopleWhoShareAContactStayApart(t *testing.T) {
	f := setUp(t)
	ana := f.lead(201, `{"name":"Ana Prueba","phones":["8888 0001","2222 0000"],"email":"notiene@example.com"}`)
	luis := f.ingested(201, `{"name":"Luis Prueba","phones":["2222 0000","8888 0002"],"email":"notiene@example.com"}`)
	wantSame(t, []string{"+50688880002"}, append(luis.Lead.Phones, luis.Lead.Emails...))
	wantSame(t, []string{ana.ID}, luis.PossibleDuplicates)

	again := f.ingested(200, `{"name":"L. Prueba","phone":"8888 0002","email":"notiene@example.com"}`)
	wantSame(t, luis.Lead, again.Lead)
	wantSame(t, []string{ana.ID}, again.PossibleDuplicates)
	wantSame(t, []api.Lead{ana}, f.find("phone=22220000"))
}

func TestDigitsThatCannotBeANumberAreNeverStored(t *testing.T) {
	f := setUp(t)
	f.ingest("", event(`{"phone":"0000 0000"}`)).wantBadFields("person.phone")
	for n := range 2 {
		got := f.ingested(201, fmt.Sprintf(`{"phone":"0000 0000","email":"%d@example.com"}`, n))
		wantSame(t, []string{}, got.Lead.Phones)
		wantSame(t, "person.phone", got.Ignored[0].Field)
	}
	wantSame(t, []api.Lead{}, f.find("phone=00000000"))
}

func TestOneLineUnderTwoSpellingsIsOneLeadEvenInARace(t *testing.T) {
	f := setUp(t)
	argentina := f.in("AR")
	var winner api.Lead
	loser := f.via(
		dynamotest.Before("TransactWriteItems", func() { winner = argentina.lead(201, `{"phone":"11 5555-0101"}`) }),
	)
	got := loser.as(argentina.key).lead(200, `{"phone":"5491155550101@s.whatsapp.net"}`)
	wantSame(t, winner, got)
	wantSame(t, []api.Lead{winner}, argentina.find("phone="+url.QueryEscape("011 15 5555-0101")))
}
