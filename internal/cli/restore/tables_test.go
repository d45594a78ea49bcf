package restore_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/cli/restore"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/backuptest"
	"letsrealty.io/api/internal/testkit/samtemplate"
	"letsrealty.io/api/pkg/dynamotest"
)

func (f *fixture) wantSettings() {
	f.t.Helper()
	want := map[string]backuptest.Settings{
		f.restored.Tables.Keys: {Backups: true, DeletionProtection: true},
		f.restored.Tables.Leads: {
			Backups: true, DeletionProtection: true, StreamViewType: "KEYS_ONLY", TTLAttribute: "expires_at",
		},
		f.restored.Tables.Idempotency: {TTLAttribute: "expires_at"},
	}
	if diff := cmp.Diff(want, f.backup.Settings); diff != "" {
		f.t.Errorf("the restored tables' settings (-want +got)\n%s", diff)
	}
}

func TestSwitchingPassesTheStreamAndSwitchingBackClearsTheParameters(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.backUp()
	restored := f.restored.Tables
	toKeys := "ExistingKeysTable=" + restored.Keys
	toLeads := "ExistingLeadsTable=" + restored.Leads + " ExistingLeadsStreamArn=" + backuptest.StreamARN(restored.Leads) +
		" ExistingIdempotencyTable=" + restored.Idempotency
	const clearKeys = "ExistingKeysTable=''"
	const clearLeads = "ExistingLeadsTable='' ExistingLeadsStreamArn='' ExistingIdempotencyTable=''"
	for name, c := range map[string]struct {
		change   func(*restore.Options)
		to, back string
	}{
		"from the stack's own tables": {
			change: func(o *restore.Options) { o.Own = f.old.Tables },
			back:   clearKeys + " " + clearLeads,
		},
		"when the stack does not name its own tables": {
			change: func(*restore.Options) {},
			back:   clearKeys + " " + clearLeads,
		},
		"after the switch": {
			change: func(o *restore.Options) { o.InUse = restored },
			back:   clearKeys + " " + clearLeads,
		},
		"from tables that the operator supplied": {
			change: func(o *restore.Options) { o.Own = dynamo.Tables{Keys: "k", Leads: "l", Idempotency: "i"} },
			back: "ExistingKeysTable=KeysTable ExistingLeadsTable=LeadsTable ExistingLeadsStreamArn='' " +
				"ExistingIdempotencyTable=IdempotencyTable",
		},
		"only the keys":  {change: func(o *restore.Options) { o.Leads = false }, to: toKeys, back: clearKeys},
		"only the leads": {change: func(o *restore.Options) { o.Keys = false }, to: toLeads, back: clearLeads},
	} {
		options := f.options(f.old)
		c.change(&options)
		if c.to == "" {
			c.to = toKeys + " " + toLeads
		}
		report := must(restore.Run(t.Context(), options))
		if report.Switch != c.to || report.SwitchBack != c.back {
			t.Errorf("%s: got\n%s\n%s\nwant\n%s\n%s", name, report.Switch, report.SwitchBack, c.to, c.back)
		}
	}
	f.wantSettings()

	for override := range strings.FieldsSeq(toKeys + " " + toLeads) {
		name, _, _ := strings.Cut(override, "=")
		if _, isDeclared := must(samtemplate.Load()).Parameters[name]; !isDeclared {
			t.Errorf("the template has no parameter %s", name)
		}
	}
}

func TestSwitchingBackFromASecondRestoreNamesTheFirstAndItsStream(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.backUp()
	first := must(f.restore(f.old))
	firstTables, settings := f.restored, f.backup.Settings

	f.old = firstTables
	f.ingest(f.old, 201, "between", 1)
	f.backUp()
	f.backup.Settings = settings
	if second := must(f.restore(firstTables)); second.SwitchBack != first.Switch {
		t.Errorf("got  %s\nwant %s", second.SwitchBack, first.Switch)
	}
}

// failing answers the calls of an operation with an exception, starting after the first skip calls.
func failing(op, exception string, skip, times int) dynamotest.Interceptor {
	seen := 0
	return func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		if c.Op != op {
			return send()
		}
		seen++
		if seen <= skip || seen > skip+times {
			return send()
		}
		return dynamotest.Failure(exception), nil
	}
}

func TestARestoreCarriesOnThroughTheErrorsThatAreNormalForANewTable(t *testing.T) {
	t.Parallel()
	alreadyUnderWay := dynamotest.Once("RestoreTableToPointInTime",
		func(_ dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			_, err := send()
			return dynamotest.Failure("TableInUseException"), err
		})
	describes := 0
	stillCreating := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		reply, err := send()
		if c.Op == "DescribeTable" && describes < 200 { // for over an hour
			describes++
			reply.Body = bytes.Replace(reply.Body, []byte("ACTIVE"), []byte("CREATING"), 1)
		}
		return reply, err
	}
	for name, interceptor := range map[string]dynamotest.Interceptor{
		"the restore is already under way": alreadyUnderWay,
		"the restore takes long":           stillCreating,
		"the table is not visible yet":     failing("DescribeTable", "ResourceNotFoundException", 2, 5),
		"backups are not available yet":    failing("UpdateContinuousBackups", "ContinuousBackupsUnavailableException", 0, 12),
		"the table is busy":                failing("UpdateTable", "ResourceInUseException", 1, 5),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := setUp(t)
				f.backUp()
				if _, err := f.restore(f.old, interceptor); err != nil {
					t.Fatal(err)
				}
				f.wantSettings()
			})
		})
	}
}

func TestARestoreGivesUpOnATableThatNeverAppears(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := setUp(t)
		f.backUp()
		_, err := f.restore(f.old, failing("DescribeTable", "ResourceNotFoundException", 0, 1000))
		if err == nil || !strings.Contains(err.Error(), "set up table "+f.restored.Tables.Keys) {
			t.Errorf("got %v", err)
		}
	})
}

func TestATimeWithoutABackupIsExplainedByBothOfItsCauses(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.backUp()
	_, err := f.restore(f.old, failing("RestoreTableToPointInTime", "InvalidRestoreTimeException", 0, 1))
	if !errors.Is(err, restore.ErrNoBackup) {
		t.Fatalf("got %v", err)
	}
	for _, part := range []string{"too early", "too late", "describe-continuous-backups --table-name LeadsTable"} {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("want %q in: %v", part, err)
		}
	}
}
