package idempotency

import (
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/pkg/internal/table"
)

// A Guard makes work safe to retry, through [Guard.Wrap] or [Do]. It is safe for concurrent use.
type Guard struct {
	cfg   Config
	store store
}

// New checks the configuration and returns a Guard. It does not call DynamoDB.
func New(cfg Config) (*Guard, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	records, err := table.Table{
		Name: cfg.Table, PartitionKey: cfg.PartitionKey, SortKey: cfg.SortKey, TTL: cfg.TTLAttribute,
		Namespace: "idempotency",
	}.Checked(isRecordAttribute)
	if err != nil {
		return nil, fmt.Errorf("idempotency: %w", err)
	}
	cfg = cfg.withDefaults()
	s := store{client: cfg.Client, table: records, retention: cfg.Retention, timeout: cfg.StoreTimeout, now: cfg.Now}
	return &Guard{cfg: cfg, store: s}, nil
}

// TTLAttribute is the default attribute on which to enable the table's time to live.
const TTLAttribute = table.DefaultTTL

// TableDefinition describes an on-demand table for the guard's records. After creating the table, enable time to live
// on [TTLAttribute], so that DynamoDB deletes expired records.
func TableDefinition(name string) *dynamodb.CreateTableInput { return table.Definition(name) }
