package template_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/repo"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

func readDoc(name string) string { return string(must(os.ReadFile(repo.Path("docs/" + name)))) }

func TestEveryParameterIsDocumented(t *testing.T) {
	deploying := readDoc("deploying.md")
	for name := range template.Parameters {
		if !strings.Contains(deploying, "`"+name+"`") {
			t.Errorf("docs/deploying.md does not name %s", name)
		}
	}
}

// countAsInsights evaluates a Logs Insights query of the form: filter A = "x" and B = "y" | stats count() by C.
func countAsInsights(t *testing.T, query, log string) map[string]int {
	conditions := regexp.MustCompile("`?(\\w+)`? = \"(.*?)\"").FindAllStringSubmatch(query, -1)
	groupBy := regexp.MustCompile(`stats count\(\).* by (\w+)`).FindStringSubmatch(query)[1]
	counts := map[string]int{}
	for line := range strings.Lines(log) {
		var fields map[string]any
		if err := json.Unmarshal([]byte(line), &fields); err != nil {
			t.Fatal(err)
		}
		matches := true
		for _, condition := range conditions {
			matches = matches && fields[condition[1]] == condition[2]
		}
		if matches {
			counts[fmt.Sprint(fields[groupBy])]++
		}
	}
	return counts
}

func TestTheRunbooksQueryNamesTheKeyThatUsedUpTheLimitAndNotItsVictim(t *testing.T) {
	t.Parallel()
	var clock dynamotest.Clock
	d := apitest.New(t, testdb.Embedded(t), clock.Now)
	handler := d.Handler()
	send := func(key accounts.NewKey, method, path string, times int) {
		for range times {
			r := httptest.NewRequest(method, path, strings.NewReader(apitest.OwnersBody))
			r.Header.Set("Authorization", "Bearer "+key.Secret)
			r.Header.Set("Content-Type", "application/json")
			r.Header.Set("Idempotency-Key", "in a loop")
			handler.ServeHTTP(httptest.NewRecorder(), r)
		}
	}
	webForm := d.NewAgency()
	vendor := d.NewKey(webForm.AgencyID)
	send(webForm, "POST", api.IngestPath, 1)
	send(vendor, "POST", api.IngestPath, 59)
	send(webForm, "POST", api.IngestPath, 100)
	send(webForm, "GET", "/v1/me", 5)
	send(d.NewAgency(), "POST", api.IngestPath, 1)

	_, section, _ := strings.Cut(readDoc("runbook.md"), "## Finding the key that uses up the limit")
	query := regexp.MustCompile("(?s)filter .*?```").FindString(section)
	query = strings.ReplaceAll(query, "AGENCY_ID", webForm.AgencyID)
	wantSame(t, "requests by key", map[string]int{vendor.ID: 59, webForm.ID: 1}, countAsInsights(t, query, d.Log()))
}
