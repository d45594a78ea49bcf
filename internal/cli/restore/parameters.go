package restore

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// restoredMarker comes between the name of a restored table's source and the time of its backup.
const restoredMarker = "-at-"

const backupTimeLayout = "20060102T150405Z"

// nameTables names each restored table after its source and the backup's time. A second run can therefore find both
// tables without any saved state, even after the stack has been switched.
func (r *restoration) nameTables() {
	suffix := restoredMarker + r.To.UTC().Format(backupTimeLayout)
	names := func(inUse string) (old, restored string) {
		old, isSwitched := strings.CutSuffix(inUse, suffix)
		if isSwitched {
			r.report.IsSwitched = true
		}
		return old, old + suffix
	}
	r.old.tables = r.InUse
	r.restored.tables = r.InUse
	if r.Keys {
		r.old.tables.Keys, r.restored.tables.Keys = names(r.InUse.Keys)
	}
	if r.Leads {
		r.old.tables.Leads, r.restored.tables.Leads = names(r.InUse.Leads)
		r.old.tables.Idempotency, r.restored.tables.Idempotency = names(r.InUse.Idempotency)
	}
}

func (r *restoration) reportParameters(ctx context.Context) (err error) {
	if r.report.Switch, err = r.parametersFor(ctx, r.restored); err != nil {
		return err
	}
	r.report.SwitchBack, err = r.parametersFor(ctx, r.old)
	return err
}

// parametersFor returns the parameter overrides that make the stack use one side's tables.
func (r *restoration) parametersFor(ctx context.Context, s side) (string, error) {
	var overrides []string
	add := func(name, value string) {
		// A parameter that is left out of a deploy keeps its value, and so does one with nothing after the equals sign.
		// Single quotes clear it, and need no escaping inside the double quotes of samconfig.toml.
		overrides = append(overrides, name+"="+cmp.Or(value, "''"))
	}
	if r.Keys {
		add("ExistingKeysTable", unlessOwn(s.tables.Keys, r.Own.Keys))
	}
	if r.Leads {
		leadsTable := unlessOwn(s.tables.Leads, r.Own.Leads)
		stream, err := r.streamOf(ctx, leadsTable)
		if err != nil {
			return "", err
		}
		add("ExistingLeadsTable", leadsTable)
		add("ExistingLeadsStreamArn", stream)
		add("ExistingIdempotencyTable", unlessOwn(s.tables.Idempotency, r.Own.Idempotency))
	}
	return strings.Join(overrides, " "), nil
}

// unlessOwn returns the value of an Existing…Table parameter for the table: its name, or "" for the stack's own table.
func unlessOwn(table, own string) string {
	if table == own || (own == "" && !restoredName.MatchString(table)) {
		return ""
	}
	return table
}

var restoredName = regexp.MustCompile(restoredMarker + `\d{8}T\d{6}Z$`)

// streamOf returns the ARN of a table's stream. It returns "" if the table has no stream, or if table is "".
func (r *restoration) streamOf(ctx context.Context, table string) (string, error) {
	if table == "" {
		return "", nil
	}
	out, err := r.DB.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &table})
	if err != nil {
		return "", fmt.Errorf("describe table %s: %w", table, err)
	}
	if !hasStream(out.Table) {
		return "", nil
	}
	return aws.ToString(out.Table.LatestStreamArn), nil
}

// hasStream does not rely on LatestStreamArn, which a table keeps after its stream has been turned off.
func hasStream(table *types.TableDescription) bool {
	return table.StreamSpecification != nil && aws.ToBool(table.StreamSpecification.StreamEnabled)
}
