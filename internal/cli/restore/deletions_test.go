package restore_test

import (
	"io"
	"net/http"
	"testing"
	"testing/synctest"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/cli/agencies"
	"letsrealty.io/api/internal/cli/restore"
	"letsrealty.io/api/internal/testkit/apitest"
)

func (f *fixture) deleteAgency(d *apitest.Deployment, id string) {
	deleter := agencies.Deleter{
		App:              d.App(),
		DB:               d.Client(),
		IdempotencyTable: d.Tables.Idempotency,
		Now:              f.clock.Now,
		Progress:         io.Discard,
	}
	must(deleter.Delete(f.t.Context(), id))
}

// setUpLeaving backs up two agencies. The fixture's key belongs to the one that will be deleted.
func setUpLeaving(t *testing.T) (f *fixture, staying accounts.NewKey) {
	f = setUp(t)
	staying = f.key
	f.ingest(f.old, 201, "stays", 1)
	f.key = f.old.NewAgency()
	f.ingest(f.old, 201, "leaves", 2)
	f.do(f.old, 201, http.MethodPost, "/v1/webhooks", "endpoint", `{"url":"https://example.com/leaves"}`)
	f.backUp()
	return f, staying
}

func (f *fixture) wantDeleted(d *apitest.Deployment, staying accounts.NewKey) {
	f.t.Helper()
	d.WantNoTrace("leaves", "88880002", "whsec_", f.key.ID)
	f.do(d, 401, http.MethodGet, "/v1/me", "", "")
	if all, _ := d.Stored(staying.AgencyID); len(all) != 1 {
		f.t.Errorf("the other agency has %d leads", len(all))
	}
}

func TestARestoreDoesNotBringBackADeletedAgency(t *testing.T) {
	t.Parallel()
	for name, scenario := range map[string]func(f *fixture){
		"deleted before the restore": func(f *fixture) {
			f.deleteAgency(f.old, f.key.AgencyID)
			createdSince := f.old.NewAgency()
			f.deleteAgency(f.old, createdSince.AgencyID)
			if report := must(f.restore(f.old)); len(report.Lost) > 0 {
				f.t.Errorf("the operator is told to create %v again", report.Lost)
			}
		},
		"deleted between the restore and the switch": func(f *fixture) {
			must(f.restore(f.old))
			f.deleteAgency(f.old, f.key.AgencyID)
			must(f.restore(f.restored))
		},
		"deleted after the switch, before switching back": func(f *fixture) {
			must(f.restore(f.old))
			f.deleteAgency(f.restored, f.key.AgencyID)
			must(f.restore(f.restored))
		},
		"only the keys are restored": func(f *fixture) {
			f.deleteAgency(f.old, f.key.AgencyID)
			options := f.options(f.old)
			options.Leads = false
			must(restore.Run(f.t.Context(), options))
			f.restored.Tables.Leads = f.old.Tables.Leads
			f.restored.Tables.Idempotency = f.old.Tables.Idempotency
		},
		"only the leads are restored, and the deletion is unfinished": func(f *fixture) {
			must(f.old.Accounts.BeginDeletion(f.t.Context(), f.key.AgencyID))
			options := f.options(f.old)
			options.Keys = false
			must(restore.Run(f.t.Context(), options))
			f.restored.Tables.Keys = f.old.Tables.Keys
			f.restored = apitest.New(f.t, f.restored.DB, f.clock.Now)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, staying := setUpLeaving(t)
				scenario(f)
				f.wantDeleted(f.restored, staying)
				f.wantDeleted(f.old, staying)
			})
		})
	}
}
