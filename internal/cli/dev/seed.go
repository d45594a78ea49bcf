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
func demoKeyIn(ctx context.Context, folder string, db *dynamodb.Client) (accounts.NewKey, error) {
	// The entry that a cut log has lost can be the creation of a table.
	if err := dynamo.LocalTables().Create(ctx, db); err != nil {
		return accounts.NewKey{}, err
	}
	path := filepath.Join(folder, "demo-key.json")
	var saved accounts.NewKey
	if text, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal(text, &saved) // a damaged file counts as a missing file
	}
	key, err := workingKey(ctx, db, saved)
	if err != nil || key.Secret == saved.Secret {
		return key, err
	}
	text, err := json.Marshal(key)
	return key, cmp.Or(err, replaceFile(path, text))
}

// workingKey returns the saved key if it still works. A revoked or rolled key is replaced in the same agency, which
// keeps the leads. If the agency is gone, or its deletion has begun, the key belongs to a new demo agency.
func workingKey(ctx context.Context, db *dynamodb.Client, saved accounts.NewKey) (accounts.NewKey, error) {
	store := localAccounts(db)
	if _, err := store.Agency(ctx, saved.AgencyID); err != nil {
		return Seed(ctx, db, true)
	}
	stored, err := store.Key(ctx, saved.ID)
	if err == nil && stored.RevokedAt == nil && stored.RolledAt == nil {
		return saved, nil
	}
	return store.CreateKey(ctx, saved.AgencyID, accounts.KeyOptions{Name: "demo"})
}
