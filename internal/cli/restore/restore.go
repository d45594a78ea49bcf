// Package restore takes a deployment back to a backup, except for erasures, revocations, rolls and suspensions.
package restore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/cli/audit"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/dynamo"
)

// Options say what to restore.
type Options struct {
	DB *dynamodb.Client
	// InUse are the tables that the stack uses now.
	InUse dynamo.Tables
	To    time.Time
	// Leads restores the leads with the responses kept for them, and Keys the agencies and their keys.
	Leads, Keys bool
	Now         func() time.Time
	Progress    io.Writer
}

// A Report is what a restore has done.
type Report struct {
	// Switch and SwitchBack are parameter overrides of the stack.
	Switch     string `json:"switch"`
	SwitchBack string `json:"switch_back"`
	// IsSwitched tells that the stack uses the restored tables already.
	IsSwitched bool `json:"switched"`
	// Erased counts the leads that were erased again, and KeptChanges the revocations, rolls and suspensions.
	Erased      int `json:"erased"`
	KeptChanges int `json:"kept_changes"`
	// Lost are the agencies and keys that were created after the backup.
	Lost  []string     `json:"lost"`
	Audit audit.Report `json:"audit"`
}

// A restored table is named for its source and its time, so that a second run finds both, even after the switch.
type restoration struct {
	Options
	old, restored dynamo.Tables
	// apps has the stores on each of those two sets of tables.
	apps   map[dynamo.Tables]*app.App
	report Report
}

// Run restores, or goes on with an earlier run for the same time.
func Run(ctx context.Context, options Options) (Report, error) {
	r := newRestoration(options)
	for _, tables := range []dynamo.Tables{r.old, r.restored} {
		service, err := app.New(app.Config{DB: r.DB, Tables: tables, Now: r.Now})
		if err != nil {
			return r.report, err
		}
		r.apps[tables] = service
	}
	for _, step := range []func(context.Context) error{r.makeTables, r.catchUpKeys, r.repairLeads, r.repeatErasures, r.catchUpWebhooks} {
		if err := step(ctx); err != nil {
			return r.report, err
		}
	}
	return r.report, nil
}

func newRestoration(options Options) *restoration {
	r := &restoration{Options: options, old: options.InUse, restored: options.InUse, apps: map[dynamo.Tables]*app.App{}}
	suffix := "-at-" + options.To.UTC().Format("20060102T150405Z")
	var there, back []string
	for _, table := range []struct {
		isWanted      bool
		parameter     string
		old, restored *string
	}{
		{r.Keys, "ExistingKeysTable", &r.old.Keys, &r.restored.Keys},
		{r.Leads, "ExistingLeadsTable", &r.old.Leads, &r.restored.Leads},
		{r.Leads, "ExistingIdempotencyTable", &r.old.Idempotency, &r.restored.Idempotency},
	} {
		if table.isWanted {
			source, isSwitched := strings.CutSuffix(*table.old, suffix)
			*table.old, *table.restored, r.report.IsSwitched = source, source+suffix, r.report.IsSwitched || isSwitched
			there, back = append(there, table.parameter+"="+*table.restored), append(back, table.parameter+"="+source)
		}
	}
	r.report.Switch, r.report.SwitchBack = strings.Join(there, " "), strings.Join(back, " ")
	return r
}

func (r *restoration) accounts(tables dynamo.Tables) *accounts.Store {
	return r.apps[tables].Accounts
}

func (r *restoration) leads(tables dynamo.Tables, agency accounts.Agency) leads.Agency {
	return r.apps[tables].Leads.Agency(agency.ID, agency.Country)
}

// catchUpKeys works both ways after the switch, so that switching back undoes no revocation either.
func (r *restoration) catchUpKeys(ctx context.Context) (err error) {
	if !r.Keys {
		return nil
	}
	caughtUp, err := r.accounts(r.restored).CatchUp(ctx, r.accounts(r.old))
	r.report.KeptChanges = caughtUp.Changed
	r.report.Lost = caughtUp.Missing
	if err == nil && r.report.IsSwitched {
		_, err = r.accounts(r.old).CatchUp(ctx, r.accounts(r.restored))
	}
	return err
}

// repairLeads comes before the erasures, which need sound data of today's format.
func (r *restoration) repairLeads(ctx context.Context) error {
	fmt.Fprintln(r.Progress, "migrating")
	if _, err := r.apps[r.restored].Migrator().All(ctx); err != nil || !r.Leads {
		return err
	}
	agencies, err := r.accounts(r.restored).Agencies(ctx)
	if err != nil {
		return err
	}
	open := func(agency accounts.Agency) (leads.Agency, error) { return r.leads(r.restored, agency), nil }
	r.report.Audit, err = audit.Run(ctx, open, agencies, true, r.Progress)
	return err
}

func (r *restoration) repeatErasures(ctx context.Context) error {
	if !r.Leads {
		return nil
	}
	fmt.Fprintln(r.Progress, "erasing again whoever has a receipt")
	agencies, err := r.accounts(r.restored).Agencies(ctx)
	failures := []error{err}
	for _, agency := range agencies {
		old, restored := r.leads(r.old, agency), r.leads(r.restored, agency)
		erased, err := restored.RepeatErasures(ctx, old)
		if r.report.Erased += erased; err == nil && r.report.IsSwitched {
			_, err = old.RepeatErasures(ctx, restored)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func (r *restoration) catchUpWebhooks(ctx context.Context) error {
	if !r.Leads {
		return nil
	}
	agencies, err := r.accounts(r.restored).Agencies(ctx)
	old, restored := r.apps[r.old].Webhooks, r.apps[r.restored].Webhooks
	for _, agency := range agencies {
		err = errors.Join(err, restored.CatchUp(ctx, agency.ID, old, r.report.IsSwitched))
	}
	return err
}
