// Package restore takes a deployment's data back to an earlier time, from DynamoDB's point-in-time backups.
//
// A plain DynamoDB restore would bring back erased people, deleted agencies and revoked keys. So after restoring into
// new tables, this package repeats those changes from the old tables. The operator then switches the stack to the new
// tables with a deploy, and runs the restore once more to pick up the changes made in between.
package restore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/cli/agencies"
	"letsrealty.io/api/internal/cli/audit"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// Options say what to restore.
type Options struct {
	DB *dynamodb.Client
	// InUse are the tables that the stack uses now.
	InUse dynamo.Tables
	// Own are the tables that the stack itself created. Where a name is empty, any table that no restore has made is
	// taken to be the stack's own.
	Own dynamo.Tables
	// To is the time to go back to.
	To time.Time
	// Leads restores the leads, the webhook endpoints and the stored responses.
	Leads bool
	// Keys restores the agencies and their API keys.
	Keys bool
	Now  func() time.Time
	// Progress gets a line of text for each stage.
	Progress io.Writer
}

// A Report says what a restore has done, and how to switch the stack's tables.
type Report struct {
	// Switch has the parameter overrides that make the stack use the restored tables.
	Switch string `json:"switch"`
	// SwitchBack has the parameter overrides that make the stack use the old tables again.
	SwitchBack string `json:"switch_back"`
	// IsSwitched is true if the stack already uses the restored tables.
	IsSwitched bool `json:"switched"`
	// Erased counts the leads that were erased again.
	Erased int `json:"erased"`
	// KeptChanges counts the agencies and keys whose later suspension, revocation, roll or ingest limit was kept.
	KeptChanges int `json:"kept_changes"`
	// Lost lists the ids of the agencies and keys that were created after the backup.
	Lost  []string     `json:"lost"`
	Audit audit.Report `json:"audit"`
}

// A side is one of the two sets of tables in a restore, with the stores on them. A table that is not being restored
// belongs to both sides.
type side struct {
	*app.App
	tables dynamo.Tables
}

func (s side) leadsOf(agency accounts.Agency) leads.Agency {
	return s.Leads.Agency(agency.ID, agency.Country)
}

type restoration struct {
	Options
	old, restored side
	report        Report
}

// Run restores the tables. It can be interrupted: a second run for the same time continues where the first stopped.
func Run(ctx context.Context, options Options) (Report, error) {
	r := &restoration{Options: options}
	r.nameTables()
	for _, s := range []*side{&r.old, &r.restored} {
		var err error
		if s.App, err = app.New(app.Config{DB: r.DB, Tables: s.tables, Now: r.Now}); err != nil {
			return r.report, err
		}
	}
	steps := []func(context.Context) error{r.makeTables}
	if r.Keys {
		steps = append(steps, r.catchUpKeys)
	}
	// The erasures come after the migration and the repair, because they need consistent data in the current format.
	steps = append(steps, r.repeatDeletions, r.migrate)
	if r.Leads {
		steps = append(steps, r.repairLeads, r.repeatErasures, r.catchUpWebhooks)
	}
	steps = append(steps, r.reportParameters)
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return r.report, err
		}
	}
	return r.report, nil
}

// catchUpKeys copies changes in both directions, so that switching back undoes no revocation either.
func (r *restoration) catchUpKeys(ctx context.Context) error {
	caughtUp, err := r.restored.Accounts.CatchUp(ctx, r.old.Accounts)
	r.report.KeptChanges = caughtUp.Changed
	r.report.Lost = caughtUp.Missing
	if err != nil {
		return err
	}
	_, err = r.old.Accounts.CatchUp(ctx, r.restored.Accounts)
	return err
}

// repeatDeletions removes the data of deleted agencies from both sides.
//
// The old side matters too. If the sides share the keys table, finishing a deletion on the restored side alone would
// mark it as finished while the old leads table still held the agency's people.
func (r *restoration) repeatDeletions(ctx context.Context) error {
	for _, s := range []side{r.old, r.restored} {
		deletions, err := s.Accounts.Deletions(ctx)
		if err != nil {
			return err
		}
		ids := each.Map(deletions, func(d accounts.Deletion) string { return d.AgencyID })
		deleter := agencies.Deleter{
			App:              s.App,
			DB:               r.DB,
			IdempotencyTable: s.tables.Idempotency,
			Now:              r.Now,
			Progress:         r.Progress,
		}
		if _, err := deleter.Delete(ctx, ids...); err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) migrate(ctx context.Context) error {
	fmt.Fprintln(r.Progress, "migrating")
	_, err := r.restored.Migrator().All(ctx)
	return err
}

// repairLeads mends the transactions that the backup holds only in part.
func (r *restoration) repairLeads(ctx context.Context) error {
	all, err := r.restored.Accounts.Agencies(ctx)
	if err != nil {
		return err
	}
	open := func(agency accounts.Agency) (leads.Agency, error) { return r.restored.leadsOf(agency), nil }
	r.report.Audit, err = audit.Run(ctx, open, all, true, r.Progress)
	return err
}

// repeatErasures works in both directions too, so that switching back brings nobody back.
func (r *restoration) repeatErasures(ctx context.Context) error {
	fmt.Fprintln(r.Progress, "repeating the erasures")
	return r.forEachAgency(ctx, func(agency accounts.Agency) error {
		old := r.old.leadsOf(agency)
		restored := r.restored.leadsOf(agency)
		erased, err := restored.RepeatErasures(ctx, old)
		r.report.Erased += erased
		if err != nil {
			return err
		}
		_, err = old.RepeatErasures(ctx, restored)
		return err
	})
}

func (r *restoration) catchUpWebhooks(ctx context.Context) error {
	return r.forEachAgency(ctx, func(agency accounts.Agency) error {
		return r.restored.Webhooks.CatchUp(ctx, agency.ID, r.old.Webhooks, r.report.IsSwitched)
	})
}

// forEachAgency carries on after a failure, so that one agency's damaged data does not hold up the others.
func (r *restoration) forEachAgency(ctx context.Context, work func(accounts.Agency) error) error {
	all, err := r.restored.Accounts.Agencies(ctx)
	if err != nil {
		return err
	}
	return errors.Join(each.Map(all, work)...)
}
