package api_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/pkg/dynamotest"
)

// A ledger sends requests with an Idempotency-Key, and remembers them so that it can retry them all.
type ledger struct {
	fixture
	requests  []keyedRequest
	responses []response
}

func (l *ledger) send(key, method, path, body string) response {
	l.t.Helper()
	l.nextSecond()
	request := keyedRequest{method: method, path: path, body: body, key: key}
	r := l.fixture.send(request)
	if r.status > 201 {
		l.t.Fatal(r.body)
	}
	l.requests = append(l.requests, request)
	l.responses = append(l.responses, r)
	return r
}

func (l *ledger) sendEvent(key, body string) api.Ingested {
	l.t.Helper()
	return parse[api.Ingested](l.send(key, http.MethodPost, api.IngestPath, body))
}

// wantEmptied checks that the retries with these keys get 410, and that all the others are replayed.
func (l *ledger) wantEmptied(keys ...string) {
	l.t.Helper()
	var emptied []string
	for i, request := range l.requests {
		l.nextSecond()
		r := l.fixture.send(request)
		if r.status == http.StatusGone {
			r.wantProblem(410, "response_not_kept")
			emptied = append(emptied, request.key)
		} else {
			r.wantReplayOf(l.responses[i])
		}
	}
	wantSame(l.t, strings.Join(keys, ", "), strings.Join(emptied, ", "))
	l.WantSound(l.key.AgencyID)
}

const (
	zoila = `{"name":"Zoila Vargas","phone":"8888 1111"}`
	ana   = `{"name":"Ana Mora","phone":"8888 0001"}`
	// zoilaOnAnasPhone is matched to Ana by mistake, and gives her lead Zoila's email.
	zoilaOnAnasPhone = `{"phone":"8888 0001","email":"zoila@example.com"}`
)

func TestRetractingTheOnlyActivityLeavesNothingOfThePerson(t *testing.T) {
	l := &ledger{fixture: setUp(t)}
	l.sendEvent("bystander", event(ana))
	got := l.sendEvent("event", external(zoila))
	l.sendEvent("repeat", external(zoila))
	l.send("correction", http.MethodPatch, pathOf(got.Lead), `{"email":"zoila@example.com"}`)
	l.send("no change", http.MethodPatch, pathOf(got.Lead), `{}`)
	l.retract(got.Activity).want(204)
	l.WantNoTrace(traces...)
	l.wantEmptied("event", "repeat", "correction", "no change")
	l.wantStored(1, 1)
}

func TestRetractingEveryActivityOfMergedAndSplitLeadsLeavesNothing(t *testing.T) {
	f := setUp(t)
	person, requests := f.involve()
	for _, activity := range parse[api.List[api.Activity]](f.get(pathOf(person) + "/activities")).Data {
		f.nextSecond()
		f.retract(activity).want(204)
	}
	f.WantNoTrace(traces...)
	for _, r := range requests {
		f.nextSecond()
		f.send(r).wantProblem(410, "response_not_kept")
	}
}

func TestARetractionThatTakesNoValueEmptiesOnlyTheResponsesWithItsActivity(t *testing.T) {
	l := &ledger{fixture: setUp(t)}
	first := l.sendEvent("first", event(ana))
	second := l.sendEvent("second", external(ana))
	l.sendEvent("repeat", external(ana))
	l.send("correction", http.MethodPatch, pathOf(first.Lead), `{"source":"feria"}`)
	note := parse[api.Activity](l.send("note", http.MethodPost, pathOf(first.Lead)+"/notes", `{"text":"secreto"}`))
	l.sendEvent("third", event(ana))
	l.retract(second.Activity).want(204)
	l.wantEmptied("second", "repeat")
	l.retract(note).want(204)
	l.retract(first.Activity).want(204)
	l.wantEmptied("first", "second", "repeat", "note")
}

func TestRetractingFromTheWrongLeadEmptiesEveryResponseThatShowsWhatTheEventGave(t *testing.T) {
	// Each case does something between the wrong event and its retraction, and returns the lead that then has the event.
	for name, c := range map[string]struct {
		meanwhile func(l *ledger, wrong api.Ingested) (leadID string)
		emptied   []string
	}{
		"nothing": {meanwhile: func(_ *ledger, wrong api.Ingested) string { return wrong.Lead.ID }},
		"a correction has removed the email": {
			meanwhile: func(l *ledger, wrong api.Ingested) string {
				l.patch(wrong.Lead, `{"emails":[]}`).want(200)
				return wrong.Lead.ID
			},
		},
		"the lead has been absorbed": {
			meanwhile: func(l *ledger, wrong api.Ingested) string {
				survivor := l.sendEvent("survivor", event(personNumber(2))).Lead
				l.send("merge", http.MethodPost, pathOf(survivor)+"/merge", fmt.Sprintf(`{"lead_id":%q}`, wrong.Lead.ID))
				return survivor.ID
			},
			emptied: []string{"merge"},
		},
		"a merge has been undone": {
			meanwhile: func(l *ledger, wrong api.Ingested) string {
				survivor := l.sendEvent("survivor", event(personNumber(2))).Lead
				body := fmt.Sprintf(`{"lead_id":%q}`, wrong.Lead.ID)
				l.send("merge", http.MethodPost, pathOf(survivor)+"/merge", body)
				l.send("undo", http.MethodPost, pathOf(survivor)+"/split", body)
				l.sendEvent("survivor again", event(personNumber(2)))
				return wrong.Lead.ID
			},
			emptied: []string{"merge", "undo"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := &ledger{fixture: setUp(t)}
			l.sendEvent("before", event(ana))
			l.sendEvent("just before", event(ana))
			wrong := l.sendEvent("wrong", event(zoilaOnAnasPhone))
			l.sendEvent("after", event(ana))
			l.send("note", http.MethodPost, pathOf(wrong.Lead)+"/notes", `{"text":"Llamar"}`)
			l.send("no change", http.MethodPatch, pathOf(wrong.Lead), `{}`)
			wrong.Activity.LeadID = c.meanwhile(l, wrong)
			l.retract(wrong.Activity).want(204)
			l.sendEvent("since", event(ana))
			l.WantNoTrace(traces...)
			l.wantEmptied(slices.Concat([]string{"wrong", "after", "no change"}, c.emptied)...)
		})
	}
}

func TestARetractionEmptiesTheResponsesThatShowTheNameThatItGave(t *testing.T) {
	l := &ledger{fixture: setUp(t)}
	l.sendEvent("before", event(personNumber(1)))
	wrong := l.sendEvent("wrong", event(`{"name":"Zoila Vargas","phone":"8888 0001"}`))
	l.sendEvent("after", event(personNumber(1)))
	l.retract(wrong.Activity).want(204)
	l.WantNoTrace(traces...)
	l.wantEmptied("wrong", "after")
}

func TestAValueThatTwoEventsGaveLeavesEveryResponseWithTheSecondToGo(t *testing.T) {
	for name, removeSecond := range map[string]func(*ledger, api.Ingested){
		"by a retraction": func(l *ledger, second api.Ingested) { l.retract(second.Activity).want(204) },
		"by a split and an erasure": func(l *ledger, second api.Ingested) {
			l.erase(parse[api.Lead](l.split(second.Lead, `{"activity_ids":[%q]}`, second.Activity.ID).want(201))).want(204)
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := &ledger{fixture: setUp(t)}
			l.sendEvent("before", event(ana))
			first := l.sendEvent("first", event(zoilaOnAnasPhone))
			l.sendEvent("between", event(ana))
			l.patch(first.Lead, `{"source":"feria"}`).want(200)
			second := l.sendEvent("second", event(zoilaOnAnasPhone))
			l.retract(first.Activity).want(204)
			l.wantEmptied("first")
			removeSecond(l, second)
			l.WantNoTrace(traces...)
			l.wantEmptied("first", "between", "second")
		})
	}
}

func TestARetractionCutShortAtAnyCallLeavesNoResponseBehindItsActivity(t *testing.T) {
	f := setUp(t)
	f.lead(201, ana)
	for name, person := range map[string]string{"only activity": zoila, "wrong lead": zoilaOnAnasPhone} {
		for skip, finished := 4, false; !finished; skip++ {
			l := &ledger{fixture: f}
			got := l.sendEvent(fmt.Sprint(name, skip), external(person))
			l.sendEvent(fmt.Sprint(name, skip, "repeat"), external(person))
			death := dynamotest.Death{Skip: skip, Applied: true}
			finished = f.via(crash(death)).retract(got.Activity).status == 204
			// A 404 means that the first try took effect, and leaves the caller nothing to retry.
			if r := f.retract(got.Activity); r.status != 204 && r.status != 404 {
				t.Fatalf("after %+v the retry got %s", death, r.body)
			}
			f.WantNoTrace(traces...)
		}
	}
	f.wantStored(1, 1)
}

func TestAResponseStoredDuringARetractionIsEmptiedToo(t *testing.T) {
	for name, overtake := range map[string]func(*ledger, api.Lead){
		"a repeat":  func(l *ledger, _ api.Lead) { l.sendEvent("rival", external(zoilaOnAnasPhone)) },
		"an event":  func(l *ledger, _ api.Lead) { l.sendEvent("rival", event(ana)) },
		"no change": func(l *ledger, lead api.Lead) { l.send("rival", http.MethodPatch, pathOf(lead), `{}`) },
	} {
		t.Run(name, func(t *testing.T) {
			l := &ledger{fixture: setUp(t)}
			l.lead(201, ana)
			wrong := l.sendEvent("wrong", external(zoilaOnAnasPhone))
			l.via(dynamotest.Before("TransactWriteItems", func() { overtake(l, wrong.Lead) })).
				retract(wrong.Activity).want(204)
			l.WantNoTrace(traces...)
			l.wantEmptied("wrong", "rival")
		})
	}
}

func TestARetractionEmptiesARepeatThatAnEarlierReleaseListed(t *testing.T) {
	l := &ledger{fixture: setUp(t)}
	first := l.lead(201, ana)
	l.send("before", http.MethodPatch, pathOf(first), `{}`)
	l.clock.Advance(time.Minute)
	second := l.sendEvent("second", external(ana))
	l.sendEvent("repeat", external(ana))
	items := l.Items(t, l.Tables.Leads)
	for _, item := range items {
		if entries, isList := item["entries"].(*types.AttributeValueMemberL); isList {
			delete(entries.Value[0].(*types.AttributeValueMemberM).Value, "shows")
		}
	}
	putAll(t, l.Deployment, l.Tables.Leads, items)
	l.retract(second.Activity).want(204)
	l.wantEmptied("second", "repeat")
}

// Each email is given by a few events, on leads that are merged and split at random. Once no lead or activity has an
// email any more, no stored response may have it either.
func TestNoResponseOutlivesTheLastActivityThatGaveAValue(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			l := &ledger{fixture: setUp(t)}
			random := rand.New(rand.NewPCG(seed, 0))
			emails := []string{"uno@example.com", "dos@example.com", "tres@example.com"}
			wantNoOrphanedEmail := func() {
				all, activities := l.Stored(l.key.AgencyID)
				remaining, _ := json.Marshal([]any{all, activities})
				isRemaining := func(email string) bool { return strings.Contains(string(remaining), email) }
				if gone := slices.DeleteFunc(slices.Clone(emails), isRemaining); len(gone) > 0 {
					l.WantNoTrace(gone...)
				}
			}
			for step := range 25 {
				l.nextSecond()
				if removed := l.takeRandomStep(random, fmt.Sprint(step), emails); removed {
					wantNoOrphanedEmail()
				}
			}
			l.WantSound(l.key.AgencyID)
			// Every email must go in the end. The events without one stay, and keep their leads alive.
			_, activities := l.Stored(l.key.AgencyID)
			for _, i := range random.Perm(len(activities)) {
				if a := activities[i]; a.Person.Email != "" {
					l.nextSecond()
					l.retract(api.WireActivity(a)).want(204)
					wantNoOrphanedEmail()
				}
			}
		})
	}
}

// takeRandomStep sends one request with the key, and reports whether it removed anything. A merge or a split may be
// refused.
func (l *ledger) takeRandomStep(random *rand.Rand, key string, emails []string) (removed bool) {
	all, activities := l.Stored(l.key.AgencyID)
	choice := random.IntN(24)
	if choice < 14 || len(activities) == 0 {
		person := fmt.Sprintf(`{"phone":"8888 000%d"}`, random.IntN(3))
		if choice%2 == 0 {
			person = fmt.Sprintf(`{"phone":"8888 000%d","email":%q}`, random.IntN(3), emails[random.IntN(len(emails))])
		}
		l.ingest(key, fmt.Sprintf(`{"source":"web","type":"call","external_id":"%d","person":%s}`, random.IntN(25), person))
		return false
	}
	activity := activities[random.IntN(len(activities))]
	other := all[random.IntN(len(all))]
	path := "/v1/leads/" + activity.LeadID
	switch {
	case choice < 17:
		l.post(path+"/merge", key, fmt.Sprintf(`{"lead_id":%q}`, other.ID))
	case choice < 18 && len(other.Merged) > 0:
		l.post("/v1/leads/"+other.ID+"/split", key, fmt.Sprintf(`{"lead_id":%q}`, other.Merged[0]))
	case choice < 20:
		l.post(path+"/split", key, fmt.Sprintf(`{"activity_ids":[%q]}`, activity.ID))
	case choice < 21:
		l.do(http.MethodPatch, path, `{}`, "Idempotency-Key", key).want(200)
	case choice < 22:
		l.do(http.MethodDelete, path, "").want(204)
		return true
	default:
		l.do(http.MethodDelete, path+"/activities/"+activity.ID, "").want(204)
		return true
	}
	return false
}

func TestAnIngestKeysResponseIsEmptiedByItsRetractionAndNotByAnErasure(t *testing.T) {
	f := setUp(t)
	vendor := f.withKey(accounts.Ingest, "")
	send := func(key string) response { return vendor.ingest(key, event(personNumber(1))) }
	retracted := parse[api.Accepted](send("retracted").want(202))
	other := send("other").want(202)
	person := f.find("")[0]

	f.retract(api.Activity{ID: retracted.Activity.ID, LeadID: person.ID}).want(204)
	send("retracted").wantProblem(410, "response_not_kept")
	send("other").wantReplayOf(other)

	f.erase(person).want(204)
	send("other").wantReplayOf(other)
}
