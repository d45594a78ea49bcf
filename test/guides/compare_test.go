package guides_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A message is an HTTP response, or the request of a webhook.
type message struct {
	firstLine string
	header    http.Header
	body      string
}

func parseMessage(text string) message {
	head, body, _ := strings.Cut(text, "\n\n")
	lines := strings.Split(strings.TrimSpace(head), "\n")
	m := message{firstLine: lines[0], header: http.Header{}, body: body}
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		m.header.Add(name, value)
	}
	return m
}

// samples maps the made-up ids in a guide to the real ids that they stand for. An id gets its meaning from the first
// response that shows it, and must keep that meaning.
type samples map[string]string

var (
	sampleID = regexp.MustCompile(`^(lead|act|key|wh|whsec|dup|chg)_`)
	// Of the other headers, such as RateLimit, only the presence is checked.
	constantHeaders = []string{"Content-Type", "Idempotent-Replayed", "Ratelimit-Policy"}
	// These fields can have any text. An error's message may be reworded without breaking the example.
	freeTextFields = []string{"next_cursor", "message"}
)

func (s samples) realValueWithPrefix(prefix string) string {
	for _, value := range s {
		if strings.HasPrefix(value, prefix) {
			return value
		}
	}
	return ""
}

// compare lists the differences from what the guide shows. The guide may leave out headers and fields.
func (s samples) compare(want, got message) (differences []string) {
	if got.firstLine != want.firstLine {
		return []string{fmt.Sprintf("got %q, want %q", got.firstLine, want.firstLine)}
	}
	for name := range want.header {
		value := got.header.Get(name)
		if value == "" || (slices.Contains(constantHeaders, name) && value != want.header.Get(name)) {
			differences = append(differences, fmt.Sprintf("the header %s is %q", name, value))
		}
	}
	if want.body == "" && got.body == "" {
		return differences
	}
	var wantBody, gotBody any
	if json.Unmarshal([]byte(want.body), &wantBody) != nil || json.Unmarshal([]byte(got.body), &gotBody) != nil {
		return append(differences, "a body is not JSON")
	}
	return append(differences, s.compareJSON("body", wantBody, gotBody)...)
}

func (s samples) compareJSON(field string, want, got any) (differences []string) {
	mismatch := []string{fmt.Sprintf("%s is %v, want %v", field, got, want)}
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for name, value := range want {
			if member, ok := object[name]; ok {
				differences = append(differences, s.compareJSON(name, value, member)...)
			} else {
				differences = append(differences, field+" has no field "+name)
			}
		}
	case []any:
		list, ok := got.([]any)
		if !ok || len(list) != len(want) {
			return mismatch
		}
		for i := range want {
			differences = append(differences, s.compareJSON(field, want[i], list[i])...)
		}
	case string:
		if text, ok := got.(string); !ok || !s.matches(field, want, text) {
			return mismatch
		}
	default:
		if got != want {
			return mismatch
		}
	}
	return differences
}

func (s samples) matches(field, want, got string) bool {
	if known, ok := s[want]; ok {
		return got == known
	}
	if prefix := sampleID.FindString(want); prefix != "" {
		s[want] = got
		return strings.HasPrefix(got, prefix)
	}
	if strings.HasSuffix(field, "_at") {
		_, err := time.Parse(time.RFC3339, got)
		return err == nil
	}
	return got == want || slices.Contains(freeTextFields, field)
}

func TestAStaleExampleIsReported(t *testing.T) {
	const sent = "HTTP/1.1 200 OK\nContent-Type: application/json\n\n" +
		`{"id":"lead_1","lead_id":"lead_2","name":"Luis","email":null,"phones":["1"]}`
	for _, stale := range []string{
		"HTTP/1.1 201 Created\n\n{}",
		"HTTP/1.1 200 OK\nETag: 1\n\n{}",
		"HTTP/1.1 200 OK\nContent-Type: text/plain\n\n{}",
		"HTTP/1.1 200 OK",
		"HTTP/1.1 200 OK\n\n" + `{"surname":null}`,
		"HTTP/1.1 200 OK\n\n" + `{"name":"Ana"}`,
		"HTTP/1.1 200 OK\n\n" + `{"name":null}`,
		"HTTP/1.1 200 OK\n\n" + `{"phones":[]}`,
		"HTTP/1.1 200 OK\n\n" + `{"id":"act_A"}`,
		"HTTP/1.1 200 OK\n\n" + `{"id":"lead_A","lead_id":"lead_A"}`,
	} {
		if len(samples{}.compare(parseMessage(stale), parseMessage(sent))) == 0 {
			t.Errorf("this example passed:\n%s", stale)
		}
	}
}
