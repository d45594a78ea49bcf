package compat

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"letsrealty.io/api/internal/testkit/repo"
	"letsrealty.io/api/pkg/client"
)

func TestUpgrade(t *testing.T) {
	for _, commit := range repo.Releases(t) {
		t.Run(commit, func(t *testing.T) {
			d := deploy(t, commit)
			tests := map[string]func(*testing.T){
				"records read back whole":                d.recordsReadBackWhole,
				"spellings find their leads":             d.spellingsFindTheirLeads,
				"old leads can be changed":               d.oldLeadsCanBeChanged,
				"the libraries share their tables":       d.librariesShareTheirTables,
				"a rewrite by the release loses nothing": d.aRewriteLosesNothing,
				"responses replay":                       d.responsesReplay,
				"cursors go on":                          d.cursorsGoOn,
				"an import resumes":                      d.importResumes,
				"a released rejects file loads":          d.rejectsLoad,
				"the released commands pass":             d.releasedCommandsPass,
				"both versions serve at once":            d.bothServeAtOnce,
			}
			if d.isFirst {
				tests["two old leads on one line"] = d.twoOldLeadsOnOneLine
			} else {
				tests["merges and feed cursors go on"] = d.mergesAndFeedCursorsGoOn
				tests["an unfinished erasure finishes"] = d.anUnfinishedErasureFinishes
				tests["the release's merges can be undone"] = d.oldMergesCanBeUndone
				tests["sharers outlive the release's writes"] = d.sharersOutliveTheRelease
				tests["a data folder opens"] = d.aDataFolderOpens
			}
			for name, test := range tests {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(t)
				})
			}
		})
	}
}

// includes tells whether the JSON value got has everything in want. It may have new members.
func includes(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for name, value := range want {
			if member, ok := members[name]; !ok || !includes(member, value) {
				return false
			}
		}
		return true
	case []any:
		elements, _ := got.([]any)
		for i := range min(len(want), len(elements)) {
			if !includes(elements[i], want[i]) {
				return false
			}
		}
		return len(elements) == len(want)
	}
	return reflect.DeepEqual(got, want)
}

func (d deployment) recordsReadBackWhole(t *testing.T) {
	a := d.released.newAccount(t, "CR")
	released, today := d.released.as(t, a), d.today.as(t, a)
	released.ingest(`{"email":"solo@example.com"}`, 201)
	lead := released.send(request{method: http.MethodPost, path: "/v1/leads:ingest", want: 201, body: `{
		"source":"web","type":"call","message":"¿Mañana?","occurred_at":"2024-03-15T09:30:00-06:00",
		"metadata":{"zona":"este"},"person":{"name":"Ana","phone":"8888 0001","email":"Ana@example.com"}}`,
	}).header.Get("Location")
	released.send(request{method: http.MethodPost, path: lead + "/notes", body: `{"text":"Llamar"}`, want: 201})
	for _, path := range []string{"/v1/me", "/v1/leads", lead, lead + "/activities"} {
		if before, now := released.get(path), today.get(path); !includes(parse[any](t, now), parse[any](t, before)) {
			t.Errorf("%s does not read back whole:\n was %s\n is  %s", path, before, now)
		}
	}
}

var storedOnlyByTheFirstRelease = []string{"15 5555-0104", "98888-0104", "2222-0100/01"}

func (d deployment) spellingsFindTheirLeads(t *testing.T) {
	for _, c := range []struct {
		country, field string
		texts          []string
	}{
		{country: "AR", field: "phone", texts: []string{"+54 9 11 5555-0101", "11 5555-0102", "011 15 5555-0103", "15 5555-0104"}},
		{country: "BR", field: "phone", texts: []string{"+55 31 98888-0101", "553188880102", "(31) 3333-0103", "98888-0104"}},
		{country: "MX", field: "phone", texts: []string{"55 5555 0101", "+52 55 5555 0102"}},
		{country: "CO", field: "phone", texts: []string{"601 234 5601", "(1) 234 5602", "031 2345603", "300 123 4504"}},
		{country: "CR", field: "phone", texts: []string{"8888 0101", "2222-0100/01", "Cel: 8888 0102 anexo 3", "+1 555 555 0101"}},
		{country: "CR", field: "email", texts: []string{
			"Ana@Peña.example", "beto@xn--pea-8ma.example", "carla@pen\u0303a.example", "jose\u0301@example.com",
		}},
	} {
		a := d.released.newAccount(t, c.country)
		released, today := d.released.as(t, a), d.today.as(t, a)
		for _, sent := range c.texts {
			if !d.isFirst && slices.Contains(storedOnlyByTheFirstRelease, sent) {
				continue
			}
			lead := released.ingest(fmt.Sprintf(`{%q:%q}`, c.field, sent), 201).Lead
			for _, text := range []string{sent, lead.Phone + lead.Email} {
				if found := today.leads(url.Values{c.field: {text}}.Encode()).Data; len(found) != 1 || found[0].ID != lead.ID {
					t.Errorf("%s does not find its lead in %s: %v", text, c.country, found)
				}
				if got := today.ingest(fmt.Sprintf(`{%q:%q}`, c.field, text), 200).Lead; got.ID != lead.ID {
					t.Errorf("%s does not match its lead in %s", text, c.country)
				}
			}
		}
	}
}

func (d deployment) responsesReplay(t *testing.T) {
	a := d.released.newAccount(t, "CR")
	for i, c := range []struct {
		first, retry version
		prefix       string
	}{
		{first: d.released, retry: d.today},
		{first: d.released, retry: d.today, prefix: "\uFEFF"},
		{first: d.today, retry: d.released},
	} {
		r := ingestOf(fmt.Sprintf(`{"name":"Ñ","phone":"8888 000%d"}`, i), 201)
		r.key, r.body = fmt.Sprint("año,", i), c.prefix+r.body
		first := c.first.as(t, a).send(r)
		replay := c.retry.as(t, a).send(r)
		if replay.body != first.body || replay.header.Get("Idempotent-Replayed") != "true" ||
			replay.header.Get("Location") != first.header.Get("Location") {
			t.Errorf("not replayed byte for byte: %+v, then %+v", first, replay)
		}
	}
}

func (d deployment) cursorsGoOn(t *testing.T) {
	a := d.released.newAccount(t, "CR")
	released, today := d.released.as(t, a), d.today.as(t, a)
	oldest := released.ingest(`{"phone":"8888 0001"}`, 201)
	released.ingest(`{"phone":"8888 0001"}`, 200)
	released.ingest(`{"phone":"8888 0002"}`, 201)
	for path, want := range map[string]string{
		"/v1/leads": oldest.Lead.ID, "/v1/leads/" + oldest.Lead.ID + "/activities": oldest.Activity.ID,
	} {
		type page = client.Page[struct{ ID string }]
		cursor := parse[page](t, released.get(path+"?limit=1")).NextCursor
		if rest := parse[page](t, today.get(path+"?cursor="+cursor)).Data; len(rest) != 1 || rest[0].ID != want {
			t.Errorf("the cursor of %s goes on with %v, want %s", path, rest, want)
		}
	}
}

// Today's mapping reads more of these rows than the first release did: the middle name, both phones, the date.
const export = `Nombre,Segundo nombre,Apellido,Teléfono,Celular,Correo,Created Time
Ana,María,Prueba,2222 0101,8888 0101,ana@xn--pea-8ma.example,2024-03-15 09:30:00
Beto,,Ficticio,,8888 0102,,2024-03-16 09:30:00
Carla,Inés,Ejemplo,2222 0103,8888 0103,carla@example.com,2024-03-17 09:30:00
Dario,,Muestra,,8888 0104,dario@example.com,2024-03-18 09:30:00
Eva,,Demo,2222 0105,,,2024-03-19 09:30:00
`

func (d deployment) importResumes(t *testing.T) {
	a := d.released.newAccount(t, "CR")
	file := filepath.Join(t.TempDir(), "export.csv")
	if err := os.WriteFile(file, []byte(export), 0o600); err != nil {
		t.Fatal(err)
	}
	// The released command is killed when its third row has arrived, and before it hears so.
	target, _ := url.Parse(d.released.url)
	proxy, running := httputil.NewSingleHostReverseProxy(target), make(chan *os.Process, 1)
	var posts atomic.Int64
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || posts.Add(1) != 3 {
			proxy.ServeHTTP(w, r)
			return
		}
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		_ = (<-running).Kill()
	}))
	defer front.Close()
	load := d.released.command(t, a.env(front.URL), "import", file, "--source", "crm")
	if err := load.Start(); err != nil {
		t.Fatal(err)
	}
	running <- load.Process
	if load.Wait() == nil {
		t.Fatal("the first load was not cut short")
	}

	rotated := d.today.newKey(t, a.agencyID)
	for _, want := range []string{"2 created, 0 matched, 3 already loaded", "0 created, 0 matched, 5 already loaded"} {
		if out := d.today.run(t, rotated.env(d.today.url), "import", file, "--source", "crm"); !strings.Contains(out, want) {
			t.Errorf("the load did not resume, want %q:\n%s", want, out)
		}
	}
	today := d.today.as(t, rotated)
	for _, lead := range today.leads("").Data {
		if page := parse[client.Page[any]](t, today.get("/v1/leads/"+lead.ID+"/activities")); len(page.Data) != 1 {
			t.Errorf("%s was loaded %d times", lead.Name, len(page.Data))
		}
	}
}

func (d deployment) rejectsLoad(t *testing.T) {
	a, dir := d.released.newAccount(t, "CR"), t.TempDir()
	file, rejects := filepath.Join(dir, "export.csv"), filepath.Join(dir, "export.rejects.csv")
	const rows = "Nombre,Teléfono,Zona\nAna,8888 0101,Norte\nBeto,+506 88x,=Sur\n"
	if err := os.WriteFile(file, []byte(rows), 0o600); err != nil {
		t.Fatal(err)
	}
	out, _ := d.released.command(t, a.env(d.released.url), "import", file, "--source", "crm").CombinedOutput()
	refused, err := os.ReadFile(rejects)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	corrected := strings.Replace(string(refused), "+506 88x", "+506 8888 0102", 1)
	if err := os.WriteFile(rejects, []byte(corrected), 0o600); err != nil {
		t.Fatal(err)
	}
	d.today.run(t, a.env(d.today.url), "import", rejects, "--source", "crm")

	today := d.today.as(t, a)
	found := today.leads("phone=88880102").Data
	if len(found) != 1 || found[0].Name != "Beto" {
		t.Fatalf("the corrected row gave %+v", found)
	}
	activities := parse[client.Page[client.Activity]](t, today.get("/v1/leads/"+found[0].ID+"/activities")).Data
	if len(activities) != 1 || !maps.Equal(activities[0].Metadata, map[string]string{"Zona": "=Sur"}) {
		t.Errorf("the corrected row has the activities %+v", activities)
	}
}

func (d deployment) releasedCommandsPass(t *testing.T) {
	env, dir := d.today.newAccount(t, "CR").env(d.today.url), t.TempDir()
	out := d.released.run(t, env, "import", repo.Path("examples/contactos.csv"), "--source", "crm",
		"--journal", filepath.Join(dir, "journal"), "--rejects", filepath.Join(dir, "rejects.csv"))
	if !strings.Contains(out, "5 created, 1 matched") {
		t.Errorf("the released import printed:\n%s", out)
	}
	d.released.run(t, env, "check")
}

func (d deployment) bothServeAtOnce(t *testing.T) {
	a := d.released.newAccount(t, "CR")
	var wg sync.WaitGroup
	var created atomic.Int64
	for _, v := range []version{d.released, d.today} {
		api, err := client.New(v.url, a.secret)
		if err != nil {
			t.Fatal(err)
		}
		for n := range 12 {
			wg.Go(func() {
				person := client.Person{Phone: fmt.Sprint("8888 000", n%4)}
				result, err := api.Ingest(t.Context(), client.Event{Source: "web", Type: client.Call, Person: person})
				if err != nil {
					t.Error(err)
				} else if result.Created {
					created.Add(1)
				}
			})
		}
	}
	wg.Wait()
	for _, v := range []version{d.released, d.today} {
		if all := v.as(t, a).leads("").Data; len(all) != 4 || created.Load() != 4 {
			t.Errorf("4 people became %d leads, and %d answers said 201", len(all), created.Load())
		}
	}
	// Both versions spend one quota. The minute can end between two requests, but not three times.
	for range 3 {
		var before, after int
		_, _ = fmt.Sscan(d.released.as(t, a).send(ingestOf("{}", 400)).header.Get("X-RateLimit-Remaining"), &before)
		_, _ = fmt.Sscan(d.today.as(t, a).send(ingestOf("{}", 400)).header.Get("X-RateLimit-Remaining"), &after)
		if after == before-1 &&
			d.today.as(t, a).send(ingestOf("{}", 400)).header.Get("X-RateLimit-Remaining") == fmt.Sprint(before-2) {
			return
		}
	}
	t.Error("the two versions do not share a counter")
}
