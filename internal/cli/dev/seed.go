package dev

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/platform/dynamo"
)

// SampleSecret is the API key in events/. Anyone can read it, so it is only ever
// stored in the embedded engine.
const SampleSecret = "lr_00000000000000000000000000_SAMPLEEVENTSLOCALENGINEONLY_8d0301ba"

func localAccounts(db *dynamodb.Client) *accounts.Store {
	return app.NewAccounts(app.Config{DB: db, Tables: dynamo.LocalTables(), Now: time.Now})
}

// Seed creates the missing local tables and a new demo agency, and returns its random key.
func Seed(ctx context.Context, db *dynamodb.Client, embedded bool) (accounts.NewKey, error) {
	tables := dynamo.LocalTables()
	if err := tables.Create(ctx, db); err != nil {
		return accounts.NewKey{}, err
	}
	store := localAccounts(db)
	agency, err := store.CreateAgency(ctx, "Demo agency", "CR")
	if err != nil {
		return accounts.NewKey{}, err
	}
	if embedded {
		if _, err := store.AddKey(ctx, agency.ID, accounts.KeyOptions{Name: "sample events"}, SampleSecret); err != nil {
			return accounts.NewKey{}, err
		}
	}
	return store.CreateKey(ctx, agency.ID, accounts.KeyOptions{Name: "demo"})
}

// demoKeyIn returns the demo key of a data folder, seeding the engine the first time. The table has only a hash of
// the secret, so the folder keeps the secret in a file.
func demoKeyIn(ctx context.Context, folder string, db *dynamodb.Client) (key accounts.NewKey, err error) {
	// The entry that a cut log has lost can be the creation of a table.
	if err := dynamo.LocalTables().Create(ctx, db); err != nil {
		return key, err
	}
	path := filepath.Join(folder, "demo-key.json")
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &key) == nil {
		store := localAccounts(db)
		if stored, err := store.Key(ctx, key.ID); err == nil && stored.RevokedAt == nil && stored.RolledAt == nil {
			return key, nil
		}
		// A revoked or rolled key is replaced in the same agency, which keeps the leads.
		key, _ = store.CreateKey(ctx, key.AgencyID, accounts.KeyOptions{Name: "demo"})
	}
	if key.Secret == "" {
		if key, err = Seed(ctx, db, true); err != nil {
			return key, err
		}
	}
	text, err := json.Marshal(key)
	return key, cmp.Or(err, replaceFile(path, text))
}
