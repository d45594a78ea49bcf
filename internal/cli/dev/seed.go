package dev

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/platform/dynamo"
)

// SampleSecret is the API key in events/. Anyone can read it, so it is only ever
// stored in an embedded engine, which is gone when its process ends.
const SampleSecret = "lr_00000000000000000000000000_SAMPLEEVENTSLOCALENGINEONLY_8d0301ba"

// Seed creates the missing local tables and a new demo agency, and returns its random key.
func Seed(ctx context.Context, db *dynamodb.Client, embedded bool) (accounts.NewKey, error) {
	tables := dynamo.LocalTables()
	if err := tables.Create(ctx, db); err != nil {
		return accounts.NewKey{}, err
	}
	store := accounts.NewStore(db, tables.Keys, time.Now)
	agency, err := store.CreateAgency(ctx, "Demo agency", "CR")
	if err != nil {
		return accounts.NewKey{}, err
	}
	if embedded {
		if _, err := store.AddKey(ctx, agency.ID, "sample events", SampleSecret); err != nil {
			return accounts.NewKey{}, err
		}
	}
	return store.CreateKey(ctx, agency.ID, "demo")
}
