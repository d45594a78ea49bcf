package worker

import (
	"context"
	"fmt"

	"github.com/aws/aws-lambda-go/events"

	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/webhooks"
)

// An Event is the input of the worker function. At most one field is set. An event with none is a turn of the schedule.
type Event struct {
	// Records is a batch from the leads table's stream.
	Records []events.DynamoDBEventRecord `json:"Records,omitempty"`
	// Job is sent by the worker to itself, to deliver webhooks in an invocation of their own.
	Job *webhooks.Job `json:"job,omitempty"`
	// AgencyID is for an operator who wants to trigger one agency's deliveries by hand.
	AgencyID string `json:"agency,omitempty"`
}

// Handle does what an event asks for, and returns a summary in JSON.
func (w Worker) Handle(
	ctx context.Context,
	event Event,
	logSchedule func(context.Context, telemetry.Schedule),
) (summary string, err error) {
	switch {
	case event.Records != nil:
		agencyIDs := agenciesOf(event.Records)
		return fmt.Sprintf(`{"records":%d}`, len(agencyIDs)), w.Trigger(ctx, agencyIDs...)
	case event.Job != nil:
		return fmt.Sprintf(`{"agencies":%d}`, len(event.Job.AgencyIDs)), w.RunJob(ctx, *event.Job)
	case event.AgencyID != "":
		return `{"agencies":1}`, w.Trigger(ctx, event.AgencyID)
	}
	result := w.RunSchedule(ctx)
	logSchedule(ctx, result)
	return fmt.Sprintf(`{"finished":%d,"migrated":%d}`, result.Finished, result.Migrated), result.Error
}

// agenciesOf returns the agency of each stream record. The agency's id is the partition key of a new change, and the
// sort key of an entry in [webhooks.AgenciesPartition].
func agenciesOf(records []events.DynamoDBEventRecord) (agencyIDs []string) {
	for _, record := range records {
		for _, key := range record.Change.Keys {
			if key.DataType() == events.DataTypeString && ids.Agency.Valid(key.String()) {
				agencyIDs = append(agencyIDs, key.String())
			}
		}
	}
	return agencyIDs
}
