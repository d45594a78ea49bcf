package accounts_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

// A fixture is a store with one agency and one key, on a clock that stands still.
type fixture struct {
	*accounts.Store
	t     *testing.T
	db    *testdb.DB
	clock *dynamotest.Clock
	key   accounts.NewKey
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func setUp(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, db: testdb.New(t), clock: &dynamotest.Clock{}}
	f.Store = f.via()
	f.key = f.newKey(f.newAgency())
	return f
}

func (f *fixture) via(interceptors ...dynamotest.Interceptor) *accounts.Store {
	return accounts.NewStore(f.db.QuickClient(interceptors...), f.db.Tables, f.clock.Now)
}

func (f *fixture) newAgency() string {
	return must(f.CreateAgency(f.t.Context(), "Test agency", "CR")).ID
}

func (f *fixture) newKey(agencyID string) accounts.NewKey {
	return must(f.CreateKey(f.t.Context(), agencyID, accounts.KeyOptions{}))
}

func (f *fixture) roll(grace time.Duration) accounts.NewKey {
	return must(f.RollKey(f.t.Context(), f.key.ID, grace))
}

// wantSecrets checks how a new instance treats each secret: "works", "ended" or "unknown".
func (f *fixture) wantSecrets(want string, keys ...accounts.NewKey) {
	f.t.Helper()
	var got []string
	for _, key := range keys {
		_, err := accounts.NewAuthenticator(f.Store).Authenticate(f.t.Context(), key.Secret)
		_, isEnded := errors.AsType[*accounts.EndedKeyError](err)
		switch {
		case err == nil:
			got = append(got, "works")
		case isEnded:
			got = append(got, "ended")
		case errors.Is(err, accounts.ErrBadKey):
			got = append(got, "unknown")
		default:
			f.t.Fatal(err)
		}
	}
	if strings.Join(got, " ") != want {
		f.t.Errorf("the secrets are %v, want [%s]", got, want)
	}
}

func TestKeysAreListedByAgencyAndRevokedOnce(t *testing.T) {
	f := setUp(t)
	first := f.key
	stranger := f.newKey(f.newAgency())
	second := f.newKey(first.AgencyID)
	first.RevokedAt = new(f.clock.Now())
	for range 2 {
		must(f.RevokeKey(t.Context(), first.ID))
		f.clock.Advance(time.Hour)
	}
	keys := must(f.Keys(t.Context(), first.AgencyID))
	if diff := cmp.Diff([]accounts.Key{first.Key, second.Key}, keys); diff != "" {
		t.Error(diff)
	}
	agencies := must(f.Agencies(t.Context()))
	if len(agencies) != 2 || agencies[0].ID != first.AgencyID || agencies[1].ID != stranger.AgencyID {
		t.Error(agencies)
	}
	_, err := f.CreateKey(t.Context(), second.ID, accounts.KeyOptions{})
	if !errors.Is(err, accounts.ErrNotFound) {
		t.Errorf("a key's id was taken for an agency's id: %v", err)
	}
}

func TestAFurtherRollShortensNoGracePeriodUnlessItsGraceIsZero(t *testing.T) {
	f := setUp(t)
	second := f.roll(24 * time.Hour)
	third := f.roll(time.Hour)
	f.wantSecrets("works works works", f.key, second, third)
	f.clock.Advance(time.Hour)
	f.wantSecrets("works ended works", f.key, second, third)
	f.clock.Advance(22 * time.Hour)
	fourth := f.roll(24 * time.Hour)
	f.wantSecrets("works ended works works", f.key, second, third, fourth)
	f.clock.Advance(time.Hour)
	f.wantSecrets("ended ended works works", f.key, second, third, fourth)
	fifth := f.roll(0)
	f.wantSecrets("ended ended ended ended works", f.key, second, third, fourth, fifth)
}

func TestRollsThatOverlapBothTakeEffect(t *testing.T) {
	f := setUp(t)
	var afterLeak accounts.NewKey
	overtaken := f.via(dynamotest.Before("UpdateItem", func() { afterLeak = f.roll(0) }))
	routine := must(overtaken.RollKey(t.Context(), f.key.ID, time.Hour))
	f.wantSecrets("ended works works", f.key, afterLeak, routine)
}

func TestARollWhoseReplyIsLostIsWrittenOnce(t *testing.T) {
	f := setUp(t)
	unlucky := f.via(dynamotest.Once("UpdateItem", dynamotest.LoseReply))
	rolled := must(unlucky.RollKey(t.Context(), f.key.ID, 0))
	f.wantSecrets("ended works", f.key, rolled)
	if rolled.RolledAt == nil {
		t.Errorf("got %+v", rolled.Key)
	}
}

func TestARollNeverDropsAWorkingSecretToMakeRoom(t *testing.T) {
	f := setUp(t)
	second := f.roll(24 * time.Hour)
	for range 19 {
		f.roll(time.Hour)
	}
	if _, err := f.RollKey(t.Context(), f.key.ID, time.Hour); err == nil || !strings.Contains(err.Error(), "--grace 0") {
		t.Errorf("a roll past the limit gave %v", err)
	}
	f.clock.Advance(time.Hour)
	last := f.roll(time.Hour)
	f.wantSecrets("works unknown works", f.key, second, last)
	f.wantSecrets("works", f.roll(0))
}

func TestAFormerSecretInTheEarlierFormatKeepsItsGracePeriod(t *testing.T) {
	f := setUp(t)
	keyItem := func() dynamo.Item {
		key := dynamo.Item{"pk": dynamo.Text(f.key.ID)}
		return must(f.db.Client().GetItem(t.Context(), &dynamodb.GetItemInput{TableName: &f.db.Tables.Keys, Key: key})).Item
	}
	firstHash := keyItem()["secret_hash"]
	second := f.roll(0)
	item := keyItem()
	delete(item, "former")
	item["former_hash"] = firstHash
	item["former_until"] = dynamo.Text(f.clock.Now().Add(time.Hour).Format(time.RFC3339))
	must(f.db.Client().PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &f.db.Tables.Keys, Item: item}))

	f.wantSecrets("works works", f.key, second)
	third := f.roll(time.Minute)
	f.wantSecrets("works works works", f.key, second, third)
	fourth := f.roll(0)
	f.wantSecrets("ended ended ended works", f.key, second, third, fourth)
}

func TestAnIngestLimitMustBeBelowTheAgencysAndOnAKeyThatIngests(t *testing.T) {
	f := setUp(t)
	for _, c := range []struct {
		scope   accounts.Scope
		limit   int
		isValid bool
	}{
		{accounts.Ingest, 1, true},
		{accounts.Full, 59, true},
		{accounts.Read, 0, true},
		{accounts.Ingest, 60, false},
		{accounts.Ingest, -1, false},
		{accounts.Read, 5, false},
	} {
		_, createErr := f.CreateKey(t.Context(), f.key.AgencyID, accounts.KeyOptions{Scope: c.scope, IngestLimit: c.limit})
		unlimited := must(f.CreateKey(t.Context(), f.key.AgencyID, accounts.KeyOptions{Scope: c.scope}))
		_, setErr := f.SetIngestLimit(t.Context(), unlimited.ID, c.limit)
		if (createErr == nil) != c.isValid || (setErr == nil) != c.isValid {
			t.Errorf("%+v: creating gave %v, and setting gave %v", c, createErr, setErr)
		}
	}
}

func TestAnAgencyIsGoneFromTheMomentItsDeletionBegins(t *testing.T) {
	f := setUp(t)
	ctx, id := t.Context(), f.key.AgencyID
	began := must(f.BeginDeletion(ctx, id))
	f.wantSecrets("unknown", f.key)
	_, createErr := f.CreateKey(ctx, id, accounts.KeyOptions{})
	_, resumeErr := f.SetSuspended(ctx, id, false)
	if !errors.Is(createErr, accounts.ErrNotFound) || !errors.Is(resumeErr, accounts.ErrNotFound) {
		t.Errorf("a new key gave %v, and resuming gave %v", createErr, resumeErr)
	}
	if agencies := must(f.Agencies(ctx)); len(agencies) > 0 {
		t.Errorf("still listed: %v", agencies)
	}
	f.clock.Advance(time.Hour)
	if again := must(f.BeginDeletion(ctx, id)); !cmp.Equal(began, again) || again.IsFinished() {
		t.Errorf("beginning again gave %+v, want %+v", again, began)
	}
}
