package idempotency

import (
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/pkg/internal/table"
)

// TTLAttribute is the default attribute on which to enable the table's time to live.
const TTLAttribute = table.DefaultTTL

// ErrTableMismatch means that the table's key is not the one that the Config names.
var ErrTableMismatch = table.ErrMismatch

// TableDefinition describes an on-demand table for records, with the default key. Once it exists, enable time to
// live on [TTLAttribute]. Nothing but the deletion of old items depends on that.
func TableDefinition(name string) *dynamodb.CreateTableInput { return table.Definition(name) }
