package table

import (
	"context"
	"errors"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
)

// externalIDWrites uses up the external id of an added activity, follows a moved activity, and frees the id of a
// removed activity. It also stores an alias.
func (a Agency) externalIDWrites(known Snapshot, c lead.Change) (writes partition.Writes) {
	if c.Alias != "" {
		unchanged := partition.AsRead(known.external, "lead", "activity", c.KeyID)
		alias := map[string]string{c.KeyID: c.Alias}
		writes = append(writes, a.Items.Set(partition.SortKeyOf(known.external), alias, unchanged))
	}
	for _, e := range c.Activities {
		activity := e.Activity()
		if activity.ExternalID == "" {
			continue
		}
		key := item.ExternalKey(activity.Source, activity.ExternalID)
		switch {
		case e.Before == nil:
			external := item.External{LeadID: activity.LeadID, ActivityID: activity.ID, KeyID: activity.KeyID}
			writes = append(writes, a.Items.Put(key, external, partition.Absent))
		case e.After == nil:
			writes = append(writes, a.Items.Delete(key, partition.Always))
		default:
			place := map[string]string{"lead": activity.LeadID, "activity": activity.ID}
			writes = append(writes, a.Items.Set(key, place, partition.Always))
		}
	}
	return writes
}

// ReadRepeated loads the activity that has used the external id of a snapshot's event, and that activity's lead. It
// fails with a *[lead.ErasedEventError] if the person has been erased.
//
// isCurrent is false if a split or a retraction has overtaken the snapshot. The caller then takes a new snapshot.
func (a Agency) ReadRepeated(ctx context.Context, known Snapshot) (found lead.Ingested, isCurrent bool, err error) {
	external, err := partition.Decode[item.External](known.external)
	if err != nil {
		return found, false, err
	}
	// The lead is read first. If it is gone and the id is still in use afterwards, only an erasure can be the cause.
	owner, err := a.Get(ctx, external.LeadID)
	isLeadGone := errors.Is(err, lead.ErrNotFound)
	if err != nil && !isLeadGone {
		return found, false, err
	}
	externalKey := partition.SortKeyOf(known.external)
	activityKey := item.ActivityKey(external.LeadID, external.ActivityID)
	stored, err := a.Items.ReadAtOnce(ctx, []string{externalKey, activityKey})
	if err != nil {
		return found, false, err
	}
	current, err := partition.Decode[item.External](stored[externalKey])
	if err != nil || current != external {
		return found, false, err
	}
	if isLeadGone || stored[activityKey] == nil {
		return found, false, &lead.ErasedEventError{}
	}
	activity, err := partition.Decode[item.Activity](stored[activityKey])
	return lead.Ingested{Lead: owner, Activity: activity.Value(owner.ID), Repeated: true}, true, err
}

// ActivityIDFor returns the id by which an API key knows the activity that has used the external id of a snapshot's
// event. That is the activity's own id for the key that made it, and otherwise the key's alias. It is empty if the key
// has neither.
func (a Agency) ActivityIDFor(ctx context.Context, known Snapshot, keyID string) (string, error) {
	if alias := dynamo.TextOf(known.external[keyID]); alias != "" {
		return alias, nil
	}
	external, err := partition.Decode[item.External](known.external)
	if err != nil {
		return "", err
	}
	madeBy := external.KeyID
	if madeBy == "" {
		activity, err := partition.Get[item.Activity](ctx, a.Items, item.ActivityKey(external.LeadID, external.ActivityID))
		if err != nil {
			return "", err
		}
		madeBy = activity.KeyID
	}
	if madeBy != keyID {
		return "", nil
	}
	return external.ActivityID, nil
}

// makerWrites adds the API key that made each activity to the activity's external id, where an earlier release did not
// store it. Once the activity is erased, that key would otherwise get an alias on its next repeat, which would reveal
// the erasure.
func (a Agency) makerWrites(ctx context.Context, activities []item.Activity) (writes partition.Writes, err error) {
	makers := map[string]string{}
	for _, activity := range activities {
		if activity.ExternalID != "" && activity.KeyID != "" {
			makers[item.ExternalKey(activity.Source, activity.ExternalID)] = activity.KeyID
		}
	}
	keys := slices.Sorted(maps.Keys(makers))
	stored, err := a.Items.ReadBatch(ctx, keys)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if external := stored[key]; external != nil && external["key"] == nil {
			external["key"] = dynamo.Text(makers[key])
			writes = append(writes, a.Items.Put(key, external, partition.Always))
		}
	}
	return writes, nil
}
