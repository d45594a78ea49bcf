// Package app builds the service from its configuration. It is the only package that constructs stores.
//
// The Lambda functions, `letsrealty dev`, the operator's commands and the tests all begin with [New], and then ask
// for the part that they run: [App.Handler], [App.IngestHandler], [App.Worker] or [App.Migrator].
package app

import (
	"context"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/migrate"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/webhooks"
	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/limits"
)

// Config says where the service stores its data, and how it tells the time and logs.
type Config struct {
	DB     *dynamodb.Client
	Tables dynamo.Tables
	Now    func() time.Time
	// Log is called once for each request, after it has been answered. Only the HTTP handlers need it.
	Log func(context.Context, telemetry.Request)
	// LocalWebhooks lets a webhook's URL use http and name this machine. It is for local runs.
	LocalWebhooks bool
}

// An App holds the stores of one deployment. It is safe for concurrent use.
type App struct {
	Accounts *accounts.Store
	Leads    *leads.Store
	Webhooks *webhooks.Store
	// Guard stores the responses to requests that have an Idempotency-Key.
	Guard *idempotency.Guard

	cfg Config
}

// New builds the stores. It makes no call to DynamoDB, and fails only if the configuration is incomplete.
func New(cfg Config) (*App, error) {
	guardConfig := api.GuardConfig()
	guardConfig.Client = cfg.DB
	guardConfig.Table = cfg.Tables.Idempotency
	guardConfig.Now = cfg.Now
	guard, err := idempotency.New(guardConfig)
	if err != nil {
		return nil, err
	}
	// Stored responses can show a person, so the leads need a way to empty them when that person is erased.
	leadStore := leads.NewStore(cfg.DB, cfg.Tables.Leads, cfg.Now, guard.Forget)
	return &App{
		Accounts: NewAccounts(cfg),
		Leads:    leadStore,
		Webhooks: webhooks.NewStore(cfg.DB, cfg.Tables.Leads, leadStore, cfg.Now),
		Guard:    guard,
		cfg:      cfg,
	}, nil
}

// NewAccounts builds only the store of agencies and API keys, for commands that are not told the other tables' names.
func NewAccounts(cfg Config) *accounts.Store { return accounts.NewStore(cfg.DB, cfg.Tables, cfg.Now) }

// Handler builds the HTTP handler that serves every route.
func (a *App) Handler() (http.Handler, error) { return api.New(a.apiConfig()) }

// IngestHandler builds an HTTP handler that serves only POST /v1/leads:ingest, and so starts sooner.
func (a *App) IngestHandler() (http.Handler, error) { return api.NewIngest(a.apiConfig()) }

func (a *App) apiConfig() api.Config {
	return api.Config{
		Accounts:      a.Accounts,
		Leads:         a.Leads,
		Webhooks:      a.Webhooks,
		Guard:         a.Guard,
		NewLimiter:    a.NewLimiter,
		Now:           a.cfg.Now,
		Log:           a.cfg.Log,
		LocalWebhooks: a.cfg.LocalWebhooks,
	}
}

// NewLimiter builds a rate limiter on the limits table. It adds the client, the table and the clock to cfg.
func (a *App) NewLimiter(cfg limits.Config) (*limits.Limiter, error) {
	cfg.Client = a.cfg.DB
	cfg.Table = a.cfg.Tables.Limits
	cfg.Now = a.cfg.Now
	return limits.New(cfg)
}

// Migrator builds the migration that brings stored data to this release's format.
func (a *App) Migrator() migrate.Deployment {
	return migrate.Deployment{
		Accounts:         a.Accounts,
		Leads:            a.Leads,
		Webhooks:         a.Webhooks,
		IdempotencyTable: a.cfg.Tables.Idempotency,
		Retention:        api.Retention,
	}
}
