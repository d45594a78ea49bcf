package usage

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/pkg/limits"
)

func TestAMinuteNamesThePoliciesThatRanOut(t *testing.T) {
	general := api.Budgets()[0]
	got := summarize(general, []limits.Usage{{Spent: []int{9, 299}}, {Spent: []int{10, 12}}, {Spent: []int{5, 300}}})
	want := Budget{Name: api.GeneralBudget, Quota: 300, Minutes: []Minute{
		{Spent: 299, BusiestSecond: 9},
		{Spent: 12, BusiestSecond: 10, Exhausted: []string{"burst"}},
		{Spent: 300, BusiestSecond: 5, Exhausted: []string{"minute"}},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
