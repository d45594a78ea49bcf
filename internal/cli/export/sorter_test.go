package export

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestTheSorterMergesItsBatchesAndHoldsOnlyOne(t *testing.T) {
	t.Parallel()
	var want []entry
	for lead := 59; lead >= 10; lead-- {
		for _, activityID := range []string{"", "c", "b", "a"} {
			record := Record{LeadID: fmt.Sprint(lead), ActivityID: activityID, JSON: []byte("{}")}
			want = append(want, entry{Record: record, Round: lead % 2})
		}
	}
	// 200 entries end exactly with a batch of 1 or 10, part-way through a batch of 7, and before a batch of 1000.
	for _, batchSize := range []int{1, 7, 10, 1000} {
		s, err := newSorter(batchSize * len("{}"))
		if err != nil {
			t.Fatal(err)
		}
		defer s.close()
		for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(want)) {
			if err := s.add(want[i]); err != nil || len(s.batch) >= batchSize {
				t.Fatalf("%d entries are in memory (%v)", len(s.batch), err)
			}
		}
		var got []entry
		for e, err := range s.sorted() {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, e)
		}
		if !slices.EqualFunc(got, want, func(a, b entry) bool { return reflect.DeepEqual(a, b) }) {
			t.Errorf("batches of %d gave %v", batchSize, got)
		}
	}
}
