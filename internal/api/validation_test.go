package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"letsrealty.io/api/internal/api"
)

func (r response) wantBadFields(want string) {
	r.t.Helper()
	p := r.wantProblem(400, "validation_failed")
	var fields []string
	for _, fault := range p.Errors {
		fields = append(fields, fault.Field)
		if !strings.Contains(p.Detail, fault.Field) || fault.Message == "" {
			r.t.Errorf("%s is not explained in %s", fault.Field, r.body)
		}
	}
	if got := strings.Join(fields, " "); got != want {
		r.t.Errorf("bad fields %q, want %q: %.300s", got, want, r.body)
	}
}

func with(member string) string { return "{" + member + "," + event(personNumber(1))[1:] }

func TestValidationNamesEveryBadField(t *testing.T) {
	f := setUp(t)
	for body, fields := range map[string]string{
		`{}`: "person source type",
		`{"source":" ","type":"lunch","person":{"phone":"12","email":"nobody","age":3},"occurred_at":"yesterday","metadata":{"n":[1]},"colour":null}`: "colour metadata.n occurred_at person.age person.email person.phone source type",
		`{"source":1,"type":[],"person":"Luis"}`:                                "person source type",
		`{"Source":"web","type":"call","person":{"phone":"88880001"}}`:          "Source source",
		event(`{"name":"Luis","phone":" ","email":null}`):                       "person",
		event(`{"phone":"8888 casa"}`):                                          "person.phone",
		event(`{"email":"Ana <ana@example.com>"}`):                              "person.email",
		event(`{"phone":"88880001","name":"` + strings.Repeat("n", 301) + `"}`): "person.name",
		with(`"occurred_at":"2024-03-15"`):                                      "occurred_at",
		with(`"occurred_at":"0000-01-01T00:00:00+01:00"`):                       "occurred_at",
		with(`"metadata":{"":"x"}`):                                             "metadata",
		with(`"metadata":[]`):                                                   "metadata",
		with(`"message":1e999`):                                                 "message",
		with("\"message\":\"a\xf1o\""):                                          "body",
		ownersBody + "{}":                                                       "body",
		strings.Repeat("[", 30000):                                              "body",
		``:                                                                      "body",
		`null`:                                                                  "body",
		`[]`:                                                                    "body",
	} {
		f.ingest("", body).wantBadFields(fields)
	}
	f.wantStored(0, 0)

	notes := "/v1/leads/" + f.lead(201, personNumber(1)).ID + "/notes"
	f.post(notes, "", `{"text":" ","pinned":true}`).wantBadFields("pinned text")
}

func TestNullAndBlankOptionalFieldsAreAbsent(t *testing.T) {
	f := setUp(t)
	for _, absent := range []string{`null`, `""`, `" "`} {
		body := strings.ReplaceAll(
			`{"source":"web","type":"call","person":{"name":X,"email":X,"phone":"88880001"},"message":X,"occurred_at":X,"metadata":X}`,
			"X",
			absent,
		)
		r := f.ingest("", body)
		got := parse[api.Ingested](r)
		if r.status >= 300 || got.Lead.Name != nil || got.Lead.Email != nil || got.Activity.Message != "" ||
			!got.Activity.OccurredAt.Equal(f.clock.Now()) {
			t.Errorf("%s: %s", absent, r.body)
		}
	}
	f.ingest("", with(`"metadata":{}`)).want(200)
	f.wantStored(1, 4)
}

func TestBadParametersAre400(t *testing.T) {
	f := setUp(t)
	for query, fields := range map[string]string{
		"limit=0": "limit", "limit=101": "limit", "limit=many": "limit", "cursor=nonsense": "cursor",
		"phone=12": "phone", "phone=": "phone", "email=nobody": "email", "phone=88880001&email=a@example.com": "phone", "phone=%zz": "query",
	} {
		f.get("/v1/leads?" + query).wantBadFields(fields)
	}
}

func TestBodySizeAndMediaType(t *testing.T) {
	f := setUp(t)
	full := ownersBody + strings.Repeat(" ", 64<<10-len(ownersBody))
	f.ingest("", full).want(201)
	f.ingest("", full+" ").wantProblem(413, "body_too_large")
	f.ingest("", "\uFEFF"+ownersBody).want(200)
	f.do(http.MethodPost, api.IngestPath, ownersBody, "Content-Type", "Application/JSON; charset=utf-8").want(200)
	for _, mediaType := range []string{"", "application/x-www-form-urlencoded", "application/jsonp"} {
		f.do(http.MethodPost, api.IngestPath, ownersBody, "Content-Type", mediaType).wantProblem(415,
			"unsupported_media_type")
	}
}

func TestNumbersAndBooleansInMetadataAreKeptAsTheyWereWritten(t *testing.T) {
	body := with(`"metadata":{"id":12345678901234567890,"price":1.50,"pets":false}`)
	got := parse[api.Ingested](setUp(t).ingest("", body).want(201))
	wantSame(t, "map[id:12345678901234567890 pets:false price:1.50]", fmt.Sprint(got.Activity.Metadata))
}

func TestSchemaErrorsAreWordedLikeOurOwn(t *testing.T) {
	f := setUp(t)
	detailOf := func(r response) string { return r.wantProblem(400, "validation_failed").Detail }
	notes := pathOf(f.lead(201, personNumber(1))) + "/notes"
	wantSame(t, "missing:x: is not a known field; text: is required.", detailOf(f.post(notes, "", `{"missing:x":1}`)))
	wantSame(t, "text: must be text.", detailOf(f.post(notes, "", `{"text":1}`)))
	wantSame(t, "metadata: must be an object.", detailOf(f.ingest("", with(`"metadata":[1]`))))
	wantSame(t, "skip_imports: must be true or false; types: must be a list.",
		detailOf(f.post("/v1/webhooks", "", `{"url":"https://crm.example.com/hook","types":1,"skip_imports":1}`)))
	wantSame(t, "imported: must be one of true, false; limit: must be at most 100.",
		detailOf(f.get("/v1/activities?imported=maybe&limit=101")))
	wantSame(t, "limit: must be at least 1.", detailOf(f.get("/v1/leads?limit=0")))
}
