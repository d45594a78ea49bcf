package simulation

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/client"
	"letsrealty.io/api/pkg/dynamotest"
)

// Each country's ways of writing one mobile, whose last four digits are left open, and a landline.
var markets = []struct {
	country, landline string
	mobile            []string
}{
	{country: "CR", landline: "2222-%04d", mobile: []string{"8888 %04d", "+506 8888-%04d", "5068888%04d@s.whatsapp.net"}},
	{
		country:  "MX",
		landline: "01 55 5111 %04d",
		mobile:   []string{"55 5555 %04d", "+52 1 55 5555 %04d", "044 55 5555 %04d"},
	},
	{country: "AR", landline: "011 4333-%04d", mobile: []string{"11 5555-%04d", "+54 9 11 5555-%04d", "011 15 5555-%04d"}},
	{country: "BR", landline: "(31) 3333-%04d", mobile: []string{"(31) 98888-%04d", "55318888%04d", "(31) 8888-%04d"}},
	{country: "CO", landline: "(1) 234 %04d", mobile: []string{"300 123 %04d", "+57 300 123%04d", "57300123%04d@c.us"}},
}

// People who share a contact have different first names. By the contract, namesakes on one contact are one lead.
var firstNames = strings.Fields(`José/Pepe Francisco/Paco Guadalupe/Lupe Ignacio/Nacho Dolores/Lola Jesús/Chuy
	Alberto/Beto Rosario/Charo Eduardo/Lalo Guillermo/Memo Ana Luis Carla Darío Eva Fabio Inés Hugo Marta Óscar`)

// eventsOf returns what person n sends through a form, a chat, a portal and a call. Each event's message is n.
func eventsOf(n, market int, rng *rand.Rand) []client.Event {
	m := markets[market]
	first, nickname, _ := strings.Cut(firstNames[n%len(firstNames)], "/")
	name := first + " Prueba"
	email := fmt.Sprintf("persona%d@peña.example", n)
	mobile := func(line int) string { return fmt.Sprintf(m.mobile[rng.IntN(len(m.mobile))], line*1000+n) }
	form := client.Person{Name: name, Phone: mobile(0), Email: email}
	call := client.Person{Name: strings.ToUpper(name), Phone: mobile(0)}
	// The first 55 share a contact.
	surnameFirst := "Prueba, " + first
	switch {
	case n < 20: // nobody's email
		form.Email = "notiene@example.com"
	case n < 40: // families of four
		call.Phone = fmt.Sprintf(m.landline, n/4)
		call.Phones = []string{mobile(0)}
	case n < 55: // an office
		form.Phone = fmt.Sprintf(m.landline, 999)
		form.Phones = []string{mobile(0)}
	case n < 75: // a second mobile
		call.Phones = []string{mobile(1)}
	}
	people := []client.Person{form, call, {Name: nickname, Phone: mobile(0)}}
	if n >= 90 {
		people[2].Phones = []string{mobile(2)}
	}
	if n >= 20 && rng.IntN(3) == 0 {
		portal := client.Person{Name: surnameFirst, Email: strings.Replace(email, "peña", "XN--PEA-8MA", 1)}
		if rng.IntN(2) == 0 {
			portal.Phone = mobile(0)
		}
		people = append(people, portal)
	}
	var events []client.Event
	for _, person := range people {
		events = append(events, client.Event{Source: "test", Type: client.Inquiry, Person: person, Message: fmt.Sprint(n)})
	}
	return events
}

// The people come to ten agencies in five countries.
func TestAThousandPeopleAreNeverWronglyMatched(t *testing.T) {
	var splits struct{ noCommonContact, otherName int }
	events := 0
	for agency := range 10 {
		rng := rand.New(rand.NewPCG(uint64(agency), 0))
		var queue []client.Event
		for n := range 100 {
			queue = append(queue, eventsOf(n, agency%len(markets), rng)...)
		}
		rng.Shuffle(len(queue), func(i, j int) { queue[i], queue[j] = queue[j], queue[i] })
		results := ingestAtOnce(t, markets[agency%len(markets)].country, queue)
		events += len(results)

		personOf := map[string]string{}
		leadsOf := map[string][]client.Ingested{}
		for _, r := range results {
			if other, known := personOf[r.Lead.ID]; known && other != r.Activity.Message {
				t.Errorf("agency %d: people %s and %s are on one lead", agency, other, r.Activity.Message)
			}
			personOf[r.Lead.ID] = r.Activity.Message
			if r.Created {
				leadsOf[r.Activity.Message] = append(leadsOf[r.Activity.Message], r)
			}
		}
		for person, created := range leadsOf {
			passedOverOwnLead := func(r client.Ingested) bool {
				return slices.ContainsFunc(r.PossibleDuplicates, func(id string) bool { return personOf[id] == person })
			}
			switch {
			case len(created) == 1:
			case slices.ContainsFunc(created, passedOverOwnLead):
				splits.otherName++
			case slices.ContainsFunc(created, func(r client.Ingested) bool { return r.Lead.Phone == "" }):
				splits.noCommonContact++
			default:
				t.Errorf("agency %d: person %s is split, though every event had their mobile", agency, person)
			}
		}
	}
	t.Logf("1,000 people in %d events: %d split because an email and a phone first came apart, %d by a nickname",
		events, splits.noCommonContact, splits.otherName)
}

func ingestAtOnce(t *testing.T, country string, events []client.Event) []client.Ingested {
	api := newAgency(t, country)
	const channels = 4
	results := make([]client.Ingested, len(events))
	var wg sync.WaitGroup
	for channel := range channels {
		wg.Go(func() {
			for i := channel; i < len(events); i += channels {
				var err error
				results[i], err = api.Ingest(t.Context(), events[i])
				if err != nil {
					t.Errorf("%+v: %v", events[i].Person, err)
				}
			}
		})
	}
	wg.Wait()
	return results
}

// An agency is a client, on a deployment whose clock moves on with each request so that no limit is met.
type agency struct {
	*client.Client
	*apitest.Deployment
	id string
}

func newAgency(t *testing.T, country string) agency {
	var clock dynamotest.Clock
	d := apitest.New(t, testdb.Embedded(t), clock.Now)
	created, err := d.Accounts.CreateAgency(t.Context(), "Agencia", country)
	if err != nil {
		t.Fatal(err)
	}
	serve := dynamotest.InProcess(d.Handler())
	api, err := client.New("http://127.0.0.1", d.NewKey(created.ID).Secret,
		client.WithTransport(dynamotest.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
			clock.Advance(2 * time.Second)
			return serve(r)
		})))
	if err != nil {
		t.Fatal(err)
	}
	return agency{Client: api, Deployment: d, id: created.ID}
}
