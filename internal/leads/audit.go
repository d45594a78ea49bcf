package leads

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// A Fault is one thing that is wrong with an agency's stored data. It holds no personal data.
type Fault struct {
	// Kind is a stable name, such as missing_copy.
	Kind string `json:"kind"`
	// IDs are those of the leads, activities and duplicates concerned.
	IDs      []string `json:"ids"`
	Detail   string   `json:"detail"`
	Repaired bool     `json:"repaired"`
	// Advice says why there is no automatic repair, and what a person can do.
	Advice string `json:"unclear,omitempty"`

	// repair adds the writes that put it right.
	repair func(context.Context, *transaction) error
}

// AuditOptions say how to audit. The zero value only reads.
type AuditOptions struct {
	Repair bool
	// ErasureTime is how long an erasure that is under way gets to finish before it counts as abandoned.
	ErasureTime time.Duration
	// Progress, if set, is told of each page of items that has been checked.
	Progress func(items int)
}

// A rule checks one item against those that it refers to. It returns its first fault, or nil.
type rule func(v *view, sortKey string) *Fault

// Audit checks every item of the agency, and reports each fault as it finds it. It is safe beside live traffic: it
// confirms a fault in one transactional read, and repairs it on condition that nothing in that read has changed.
func (b Agency) Audit(ctx context.Context, options AuditOptions, report func(Fault)) error {
	a := &auditor{Agency: b, AuditOptions: options, report: report, placeOf: map[string]string{}}
	// The leads come first, because they say which of the other items should exist.
	for _, pass := range []struct {
		prefix string
		rule   rule
	}{
		{string(ids.Lead), checkLead}, {formerKey(""), checkFormer}, {"email#", checkCopy}, {"phone#", checkCopy},
		{sharersPrefix, checkSharers}, {extraKey(""), checkSpare}, {"activity#", a.checkActivity}, {runPrefix, checkRun},
	} {
		if err := a.checkAll(ctx, under(pass.prefix), pass.rule); err != nil {
			return err
		}
	}
	return nil
}

type auditor struct {
	Agency
	AuditOptions
	report func(Fault)
	// placeOf has the lead under which each activity was first seen.
	placeOf map[string]string
}

func (a *auditor) checkAll(ctx context.Context, keys keyRange, check rule) error {
	for page, err := range a.pages(ctx, keys) {
		if err != nil {
			return err
		}
		readAt := time.Now()
		v := newView(a.Agency, nil)
		for _, item := range page {
			v.items[sortKeyOf(item)] = item
		}
		var suspects []string
		err := v.fill(ctx, false, func() {
			suspects = slices.DeleteFunc(mapped(page, sortKeyOf), func(key string) bool { return v.apply(check, key) == nil })
		})
		for _, key := range suspects {
			if err == nil {
				err = a.examine(ctx, key, check, readAt)
			}
		}
		if err != nil {
			return err
		}
		if a.Progress != nil {
			a.Progress(len(page))
		}
	}
	return nil
}

// maxRepairs is more than the faults that one item can have, and bounds the tries on one that keeps changing.
const maxRepairs = 80

// examine confirms, reports and repairs the faults of one item, one after another.
func (a *auditor) examine(ctx context.Context, sortKey string, check rule, firstSeen time.Time) error {
	for range maxRepairs {
		v := newView(a.Agency, []string{sortKey})
		var fault *Fault
		if err := v.fill(ctx, true, func() { fault = v.apply(check, sortKey) }); err != nil || fault == nil {
			return err
		}
		if wait := time.Until(firstSeen.Add(a.ErasureTime)); fault.Kind == unfinishedErasure && wait > 0 {
			select {
			case <-time.After(wait):
				continue
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if !a.Repair || fault.repair == nil {
			a.report(*fault)
			return nil
		}
		t := a.begin()
		if err := fault.repair(ctx, t); err != nil {
			return err
		}
		v.requireUnchanged(t)
		var err error
		if fault.Repaired, err = t.commit(ctx); err != nil {
			return err
		}
		if fault.Repaired {
			a.report(*fault)
		}
	}
	return dynamo.ErrOverloaded
}

// A view is the items that rules have asked for. Asking for one that has not been read gives nothing, and makes fill
// read it and run the rules again. So a rule is plain code with no calls.
type view struct {
	Agency
	// items has nil for a key that was read and has no item.
	items  map[string]dynamo.Item
	wanted map[string]bool
	// misses counts the items that were asked for before they were read, and damaged tells that one could not be decoded.
	misses  int
	damaged bool
}

func newView(b Agency, wanted []string) *view {
	v := &view{Agency: b, items: map[string]dynamo.Item{}, wanted: map[string]bool{}}
	for _, key := range wanted {
		v.wanted[key] = true
	}
	return v
}

func (v *view) get(sortKey string) dynamo.Item {
	item, isRead := v.items[sortKey]
	if !isRead {
		v.wanted[sortKey] = true
		v.misses++
	}
	return item
}

func viewed[T any](v *view, sortKey string) (value T, exists bool) {
	item := v.get(sortKey)
	if attributevalue.UnmarshalMap(item, &value) != nil {
		v.damaged = true
	}
	return value, item != nil
}

func (v *view) lead(id string) (Lead, bool) {
	if !ids.Lead.Valid(id) {
		return Lead{}, false
	}
	item, exists := viewed[leadItem](v, id)
	if item.lostExtras() {
		item.extras, _ = viewed[extras](v, extraKey(id))
	}
	profiles := map[string]profileItem{}
	for _, key := range item.lostProfiles() {
		if spare, ok := viewed[profileItem](v, key); ok {
			profiles[key] = spare
		}
	}
	return item.leadWith(profiles), exists
}

// apply gives no verdict while the rule lacks an item, nor on an item that has gone.
func (v *view) apply(check rule, sortKey string) *Fault {
	v.misses, v.damaged = 0, false
	if v.get(sortKey) == nil {
		return nil
	}
	fault := check(v, sortKey)
	switch {
	case v.misses > 0:
		return nil
	case v.damaged:
		return unclear("unreadable_item", "This "+kindOfKey(sortKey)+" item, or one that it refers to, has an attribute "+
			"of the wrong type.", "Its right value is unknown. Correct the item in the table.", leadIDIn.FindAllString(sortKey, -1)...)
	}
	return fault
}

var leadIDIn = regexp.MustCompile(`lead_\w{26}`)

// fill runs the rules until they ask for nothing new. With atOnce, all that they then see is of one instant.
func (v *view) fill(ctx context.Context, atOnce bool, run func()) error {
	for run(); len(v.wanted) > 0; run() {
		keys, read := slices.Collect(maps.Keys(v.wanted)), v.readBatch
		if atOnce {
			keys = slices.AppendSeq(keys, maps.Keys(v.items))
		}
		// Only a lead with dozens of merges by the second release needs more than a transaction can read.
		if atOnce && len(keys) <= maxActions {
			read = v.readAtOnce
		}
		found, err := read(ctx, keys)
		if err != nil {
			return err
		}
		for _, key := range keys {
			v.items[key] = found[key]
		}
		clear(v.wanted)
	}
	return nil
}

// asRead holds while an item is as the view has it.
func (v *view) asRead(sortKey string) condition {
	item := v.items[sortKey]
	if item == nil {
		return absent
	}
	c := condition{names: map[string]string{}, values: dynamo.Item{}}
	terms := []string{*present.expression}
	for _, name := range []string{"id", "revision", "version", "merged_into", "last"} {
		if value, ok := item[name]; ok {
			c.names["#"+name], c.values[":"+name] = name, value
			terms = append(terms, "#"+name+" = :"+name)
		}
	}
	if len(terms) == 1 {
		return present
	}
	c.expression = new(strings.Join(terms, " AND "))
	return c
}

// requireUnchanged puts a condition on each item of the view that the transaction does not write.
func (v *view) requireUnchanged(t *transaction) {
	for _, key := range slices.Sorted(maps.Keys(v.items)) {
		// The spares change only together with their lead.
		if !t.writesTo(key) && !strings.HasSuffix(key, profileSuffix) {
			t.check(key, v.asRead(key))
		}
	}
}
