package fact_test

import (
	"testing"
	"time"

	"revguard/internal/core/fact"
)

func TestTheBudgetSlidesAndCountsAFindingOnce(t *testing.T) {
	var budget fact.Budget
	for i, tc := range []struct {
		id      string
		minutes time.Duration
		allowed bool
	}{{"a", 0, true}, {"a", 1, true}, {"b", 30, true}, {"c", 60, false}, {"c", 62, true}, {"d", 89, false}} {
		now := time.Unix(0, 0).Add(tc.minutes * time.Minute)
		if budget.Allows(tc.id, now, 2) != tc.allowed {
			t.Errorf("step %d: want %t", i, tc.allowed)
		}
		if tc.allowed {
			budget = budget.Reserve(tc.id, now).Spend(tc.id)
		}
	}
}

func TestAShareIsSpentOnlyOnceItsRepairIsMadeOrLongOverdue(t *testing.T) {
	start := time.Unix(0, 0)
	reserved := fact.Budget{}.Reserve("a", start)
	for why, tc := range map[string]struct {
		budget        fact.Budget
		after         time.Duration
		allows, spent bool
	}{
		"under way":                    {reserved, time.Minute, false, false},
		"under way for too long":       {reserved, 20 * time.Minute, false, true},
		"made":                         {reserved.Spend("a"), time.Minute, false, true},
		"made, and held afterwards":    {reserved.Spend("a").Refund("a"), time.Minute, false, true},
		"given back":                   {reserved.Refund("a"), time.Minute, true, false},
		"an operator's, with no share": {fact.Budget{}.Spend("a"), time.Minute, true, false},
	} {
		now := start.Add(tc.after)
		if allows, spent := tc.budget.Allows("b", now, 1), tc.budget.Spent("b", now, 1); allows != tc.allows || spent != tc.spent {
			t.Errorf("%s: allows %t, spent %t", why, allows, spent)
		}
	}
}
