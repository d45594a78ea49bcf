package api_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads/audit"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
)

// tableItems are the items of the leads table, by sort key.
type tableItems map[string]dynamo.Item

func (f fixture) backUp() tableItems {
	items := tableItems{}
	for _, item := range f.Items(f.t, f.Tables.Leads) {
		items[dynamo.TextOf(item["sk"])] = item
	}
	return items
}

// restore makes the table hold exactly the items.
func (f fixture) restore(items tableItems) {
	for key, item := range f.backUp() {
		if items[key] == nil {
			input := &dynamodb.DeleteItemInput{TableName: &f.Tables.Leads, Key: dynamo.Item{"pk": item["pk"], "sk": item["sk"]}}
			if _, err := f.Client().DeleteItem(f.t.Context(), input); err != nil {
				f.t.Fatal(err)
			}
		}
	}
	for key, item := range items {
		item = maps.Clone(item)
		item["sk"] = dynamo.Text(key)
		put := &dynamodb.PutItemInput{TableName: &f.Tables.Leads, Item: item}
		if _, err := f.Client().PutItem(f.t.Context(), put); err != nil {
			f.t.Fatal(err)
		}
	}
}

// first returns the first key with the prefix, of an item of the lead if one is given.
func (items tableItems) first(prefix, leadID string) string {
	for _, key := range slices.Sorted(maps.Keys(items)) {
		if strings.HasPrefix(key, prefix) && (leadID == "" || dynamo.TextOf(items[key]["id"]) == leadID) {
			return key
		}
	}
	panic("no " + prefix)
}

func (items tableItems) activityIDs() (ids []string) {
	for key := range items {
		if _, id, found := strings.Cut(key, "#act_"); found {
			ids = append(ids, id)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

func (f fixture) audit(repair bool, interceptors ...dynamotest.Interceptor) (kinds string, faults []audit.Fault) {
	f.t.Helper()
	agency := f.App(interceptors...).Leads.Agency(f.key.AgencyID, "CR")
	var names []string
	if err := agency.Audit(f.t.Context(), audit.Options{Repair: repair}, func(fault audit.Fault) {
		names = append(names, fault.Kind)
		faults = append(faults, fault)
	}); err != nil {
		f.t.Fatal(err)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " "), faults
}

// A family is Ana, who owns the landline and has absorbed Eva, and Luis, who shares it.
type family struct{ ana, luis, eva api.Lead }

func (f fixture) newFamily() family {
	fam := family{
		ana:  f.lead(201, `{"name":"Ana Mora","phone":"2222 0000","email":"ana@example.com"}`),
		luis: f.lead(201, `{"name":"Luis Mora","phones":["2222 0000","8888 0002"]}`),
		eva:  f.lead(201, `{"name":"Eva Cruz","phone":"8888 0003"}`),
	}
	f.merge(fam.ana, fam.eva).want(200)
	f.changes("")
	return fam
}

func TestAuditNamesEachKindOfDamageAndRepairsItOrSaysWhyNot(t *testing.T) {
	f := setUp(t)
	fam := f.newFamily()
	ana, luis, eva, unknown := fam.ana.ID, fam.luis.ID, fam.eva.ID, "lead_"+strings.Repeat("0", 26)
	list := func(values ...string) types.AttributeValue {
		l := &types.AttributeValueMemberL{}
		for _, value := range values {
			l.Value = append(l.Value, dynamo.Text(value))
		}
		return l
	}
	for _, c := range []struct {
		found, left string
		plant       func(tableItems)
	}{
		{plant: func(tableItems) {}},
		{found: "missing_copy", plant: func(s tableItems) { delete(s, s.first("email#", ana)) }},
		{found: "outdated_copy", plant: func(s tableItems) { s[s.first("email#", ana)]["name"] = dynamo.Text("Otra") }},
		{found: "stale_copy", plant: func(s tableItems) { s["phone#0"] = s[luis] }},
		{found: "stale_copy", plant: func(s tableItems) { s["phone#0"] = maps.Clone(s[luis]); s["phone#0"]["id"] = dynamo.Text(unknown) }},
		{found: "stale_copy stale_sharer", plant: func(s tableItems) { delete(s, luis) }},
		{found: "missing_sharer", plant: func(s tableItems) { delete(s, s.first("shared#", "")) }},
		{found: "stale_sharer", plant: func(s tableItems) { s[s.first("shared#", "")]["leads"] = list(luis, unknown) }},
		{found: "missing_redirect orphaned_activity", plant: func(s tableItems) { delete(s, "former#"+eva) }},
		{found: "outdated_copy unexplained_value unlisted_merge", plant: func(s tableItems) { delete(s[ana], "merged") }},
		{found: "stale_redirect", plant: func(s tableItems) { s["former#"+luis] = s["former#"+eva] }},
		{found: "unexplained_value", plant: func(s tableItems) { s[s.first("activity#"+luis, "")]["source"] = dynamo.Text("otra") }},
		{found: "feed_head_behind", plant: func(s tableItems) { delete(s, "feed") }},
		{found: "unfinished_erasure", plant: func(s tableItems) {
			s["former#"+unknown] = dynamo.Item{"pk": s[ana]["pk"], "erasing": list(unknown)}
		}},
		{found: "half_erasure", left: "half_erasure", plant: func(s tableItems) {
			s["former#"+luis] = dynamo.Item{"pk": s[ana]["pk"], "erasing": list(luis)}
		}},
		{found: "two_owners unexplained_value", left: "two_owners", plant: func(s tableItems) {
			s[luis]["emails"], s[s.first("phone#", luis)]["emails"] = s[ana]["emails"], s[ana]["emails"]
		}},
		{found: "half_merge unexplained_value", left: "half_merge", plant: func(s tableItems) {
			s[eva] = dynamo.Item{"pk": s[ana]["pk"], "id": dynamo.Text(eva), "revision": dynamo.Number(1), "format": s[ana]["format"]}
		}},
		{found: "orphaned_activity", left: "orphaned_activity", plant: func(s tableItems) {
			s["activity#"+unknown+"#act_1"] = s[s.first("activity#", "")]
		}},
		{found: "activity_on_two_leads", left: "activity_on_two_leads", plant: func(s tableItems) {
			key := s.first("activity#"+ana+"#act_", "")
			s[strings.Replace(key, ana, luis, 1)] = s[key]
		}},
		{found: "unreadable_item", left: "unreadable_item", plant: func(s tableItems) { s[luis]["revision"] = dynamo.Text("x") }},
	} {
		sound, damaged := f.backUp(), f.backUp()
		c.plant(damaged)
		f.restore(damaged)
		found, faults := f.audit(false)
		wantSame(t, c.found, found)
		if text, _ := json.Marshal(faults); strings.Contains(string(text), "Mora") || strings.Contains(string(text), "+506") {
			t.Errorf("the faults have personal data: %s", text)
		}
		wantSame(t, len(damaged), len(f.backUp()))

		_, faults = f.audit(true)
		for _, fault := range faults {
			wantSame(t, fault.Repaired, fault.Advice == "")
		}
		left, _ := f.audit(false)
		wantSame(t, c.left, left)
		wantSame(t, damaged.activityIDs(), f.backUp().activityIDs())
		if c.left == "" {
			f.wantStored(2, 3)
		}
		f.restore(sound)
	}
}

// A restore can hold any part of a transaction.
func TestAuditLosesNoActivityOfAHalfStoredTransaction(t *testing.T) {
	for name, change := range map[string]func(fixture, family){
		"ingest": func(f fixture, _ family) { f.lead(201, `{"name":"Olga Mora","phones":["2222 0000","8888 0004"]}`) },
		"merge":  func(f fixture, fam family) { f.merge(fam.ana, fam.luis).want(200) },
		"split":  func(f fixture, fam family) { f.split(fam.ana, `{"lead_id":%q}`, fam.eva.ID).want(201) },
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			fam := f.newFamily()
			before := f.backUp()
			change(f, fam)
			after, both := f.backUp(), maps.Clone(before)
			maps.Copy(both, after)
			for key := range both {
				for _, sides := range [][2]tableItems{{before, after}, {after, before}} {
					half := maps.Clone(sides[0])
					half[key] = sides[1][key]
					if half[key] == nil {
						delete(half, key)
					}
					if reflect.DeepEqual(half, sides[0]) {
						continue
					}
					f.restore(half)
					f.audit(true)
					_, left := f.audit(false)
					if slices.ContainsFunc(left, func(fault audit.Fault) bool { return fault.Advice == "" }) {
						t.Errorf("with %s apart, a repair left %+v", key, left)
					}
					wantSame(t, half.activityIDs(), f.backUp().activityIDs())
				}
			}
		})
	}
}

func TestAuditBesideLiveTraffic(t *testing.T) {
	f := setUp(t)
	fam := f.newFamily()
	kinds, _ := f.audit(true, dynamotest.Before("BatchGetItem", func() { f.merge(fam.ana, fam.luis).want(200) }))
	wantSame(t, "", kinds)

	// A repair that was decided before an erasure must not bring the person back.
	items := f.backUp()
	delete(items, items.first("email#", fam.ana.ID))
	f.restore(items)
	f.audit(true, dynamotest.Before("TransactWriteItems", func() { f.erase(fam.ana).want(204) }))
	f.wantOnlyIDs()
}
