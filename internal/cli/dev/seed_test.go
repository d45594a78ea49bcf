package dev

import (
	"testing"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/testkit/testdb"
)

func TestARestartAlwaysGivesADemoKeyThatWorks(t *testing.T) {
	t.Parallel()
	ctx, folder, db := t.Context(), t.TempDir(), testdb.Embedded(t).Client()
	store := localAccounts(db)
	restart := func() accounts.NewKey {
		t.Helper()
		key, err := demoKeyIn(ctx, folder, db)
		if err != nil {
			t.Fatal(err)
		}
		return key
	}
	first := restart()
	if restart().Secret != first.Secret {
		t.Error("a working key was replaced")
	}

	if _, err := store.RevokeKey(ctx, first.ID); err != nil {
		t.Fatal(err)
	}
	second := restart()
	if second.ID == first.ID || second.AgencyID != first.AgencyID {
		t.Errorf("the revoked key %+v was replaced by %+v, want a new key of the same agency", first.Key, second.Key)
	}

	// An interrupted deletion leaves the agency's keys in the table, although they no longer work.
	if _, err := store.BeginDeletion(ctx, first.AgencyID); err != nil {
		t.Fatal(err)
	}
	if restart().AgencyID == first.AgencyID {
		t.Error("the demo key belongs to an agency that is being deleted")
	}
}
