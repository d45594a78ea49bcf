package accounts_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

func TestKeysAreListedByAgencyAndRevokedOnce(t *testing.T) {
	var clock dynamotest.Clock
	d := apitest.New(t, testdb.New(t), clock.Now)
	first, stranger := d.NewAgency(), d.NewAgency()
	second := d.NewKey(first.AgencyID)
	first.RevokedAt = new(clock.Now())
	for range 2 {
		if _, err := d.Accounts.RevokeKey(t.Context(), first.ID); err != nil {
			t.Fatal(err)
		}
		clock.Advance(time.Hour)
	}
	keys, err := d.Accounts.Keys(t.Context(), first.AgencyID)
	if diff := cmp.Diff([]accounts.Key{first.Key, second.Key}, keys); err != nil || diff != "" {
		t.Error(err, diff)
	}
	agencies, err := d.Accounts.Agencies(t.Context())
	if err != nil || len(agencies) != 2 || agencies[0].ID != first.AgencyID || agencies[1].ID != stranger.AgencyID {
		t.Error(agencies, err)
	}
	if _, err := d.Accounts.CreateKey(
		t.Context(),
		second.ID,
		accounts.KeyOptions{Name: ""},
	); !errors.Is(
		err,
		accounts.ErrNotFound,
	) {
		t.Errorf("a key's id was taken for an agency's: %v", err)
	}
}
