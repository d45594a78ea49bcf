package compat

import (
	"net/http"
	"strings"
	"testing"

	"letsrealty.io/api/internal/api"
)

func TestAReceiversTextIsHiddenBeforeTheMigrationAndGoneAfterIt(t *testing.T) {
	forEachAgency(t, "failing webhooks", func(t *testing.T, c caller) {
		for _, endpoint := range c.Webhooks {
			got := call[api.Webhook](c, http.MethodGet, "/v1/webhooks/"+endpoint.ID, "", 200)
			if got.LastError != nil && strings.Contains(*got.LastError, "Wilma") {
				t.Errorf("last_error is %q", *got.LastError)
			}
		}
	})
	u := load(t, "tables-v4")
	obsolete := []string{"Wilma", "pk:reminders", "sk:watched"}
	for _, text := range obsolete {
		if len(u.Traces(text)) == 0 {
			t.Fatalf("the snapshot has no %q to remove", text)
		}
	}
	u.migrate(t)
	u.WantNoTrace(obsolete...)
}
