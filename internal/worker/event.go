package worker

import (
	"context"
	"fmt"

	"github.com/aws/aws-lambda-go/events"

	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/internal/platform/telemetry"
)

// An Event is a batch of the leads table's stream, a job, or else a turn of the schedule.
type Event struct {
	Records []events.DynamoDBEventRecord `json:"Records"`
	Job
}

// Handle does what an event asks for, and says what that was.
func (w Worker) Handle(
	ctx context.Context,
	event Event,
	logSchedule func(context.Context, telemetry.Schedule),
) (string, error) {
	switch {
	case event.Records != nil:
		var agencyIDs []string
		for _, record := range event.Records {
			if key := record.Change.Keys["pk"]; key.DataType() == events.DataTypeString && ids.Agency.Valid(key.String()) {
				agencyIDs = append(agencyIDs, key.String())
			}
		}
		return fmt.Sprintf(`{"records":%d}`, len(agencyIDs)), w.Wake(ctx, agencyIDs...)
	case event.AgencyID != "":
		return fmt.Sprintf(`{"reminders":%d}`, len(event.Keys)), w.Deliver(ctx, event.Job)
	}
	result := w.RunSchedule(ctx)
	logSchedule(ctx, result)
	return fmt.Sprintf(`{"finished":%d,"migrated":%d}`, result.Finished, result.Migrated), result.Error
}
