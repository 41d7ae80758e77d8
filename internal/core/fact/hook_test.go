package fact_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"revguard/internal/core/fact"
)

func TestWhatAHookDoesToItsDeployment(t *testing.T) {
	start := time.Date(2026, 10, 5, 9, 0, 0, 0, time.UTC)
	minute := func(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }
	hook := func(stage, onTimeout string, status fact.HookStatus) fact.Rollout {
		return fact.Rollout{ID: "n", Hooks: []fact.Hook{{ID: "h", Stage: stage, OnTimeout: onTimeout, Status: status, ExpiresAt: minute(15)}}}
	}
	waits := hook(fact.GateStage, fact.HookContinue, fact.HookWaiting)
	ends := func(status fact.HookStatus) fact.Rollout { return hook(fact.GateStage, "", status) }
	mark := func(id string, kind fact.MarkKind) fact.Rollout {
		return fact.Rollout{ID: id, Marks: []fact.Mark{{Kind: kind, At: minute(11)}}}
	}
	next := func(at int) fact.Rollout { return fact.Rollout{ID: "next", CreatedAt: minute(at)} }
	back := mark("old", fact.Revived)

	for name, c := range map[string]struct {
		facts []fact.Rollout
		want  string
	}{
		"it waits":                    {[]fact.Rollout{waits}, "rolling waiting"},
		"it is let through":           {[]fact.Rollout{waits, ends(fact.HookPassed)}, "rolling"},
		"it times out and goes on":    {[]fact.Rollout{waits, ends(fact.HookTimedOut)}, "rolling"},
		"it is rolled back":           {[]fact.Rollout{waits, ends(fact.HookFailed)}, "unstarted"},
		"and ECS returns":             {[]fact.Rollout{waits, ends(fact.HookFailed), back}, "unstarted, then automatic"},
		"it is stopped by a call":     {[]fact.Rollout{waits, back}, "unstarted"},
		"it is replaced meanwhile":    {[]fact.Rollout{waits, next(12)}, "unstarted"},
		"it is replaced too late":     {[]fact.Rollout{waits, next(16)}, "replaced"},
		"it completes unreported":     {[]fact.Rollout{waits, mark("n", fact.Serving), next(12)}, "completed"},
		"the circuit breaker ends it": {[]fact.Rollout{waits, mark("old", fact.AutoRevived)}, "failed, then automatic"},
		"it times out and rolls back": {[]fact.Rollout{hook(fact.GateStage, fact.HookRollback, fact.HookTimedOut), back}, "unstarted, then automatic"},
		"a later hook rolls it back":  {[]fact.Rollout{hook("POST_SCALE_UP", "", fact.HookFailed), back}, "failed, then automatic"},
	} {
		facts := append([]fact.Rollout{{ID: "old", CreatedAt: minute(0)}, {ID: "n", CreatedAt: minute(10)}}, c.facts...)
		var forward, backward fact.Service
		for i := range facts {
			forward = forward.Merge(fact.Service{Rollouts: facts[i : i+1]})
			backward = backward.Merge(fact.Service{Rollouts: []fact.Rollout{facts[len(facts)-1-i]}})
		}
		timeline := forward.Timeline()
		got := fmt.Sprint(timeline[1].Outcome)
		if timeline[1].Waiting {
			got += " waiting"
		}
		if slices.ContainsFunc(timeline, func(d fact.Deployment) bool { return d.Automatic }) {
			got += ", then automatic"
		}
		if got != c.want || !reflect.DeepEqual(forward, backward) {
			t.Errorf("%s: got %q, want %q, from\n%+v\n%+v", name, got, c.want, forward, backward)
		}
	}
}

func TestAGatedDeploymentThatIsReplacedWithNoWordOfItsHookNeverStarted(t *testing.T) {
	minute := func(n int) time.Time { return time.Date(2026, 10, 5, 9, n, 0, 0, time.UTC) }
	for name, c := range map[string]struct {
		gatedSince, gatedAt, replacedAt int
		want                            fact.Outcome
	}{
		"before the timeout":     {0, 12, 12, fact.Unstarted},
		"after it":               {0, 16, 16, fact.Replaced},
		"the gate came later":    {11, 12, 12, fact.Replaced},
		"the gate may have gone": {0, 9, 12, fact.Replaced},
	} {
		service := fact.Service{
			Hooks:    fact.HookSetup{GatedSince: minute(c.gatedSince), GatedAt: minute(c.gatedAt)},
			Rollouts: []fact.Rollout{{ID: "n", CreatedAt: minute(10)}, {ID: "next", CreatedAt: minute(c.replacedAt)}},
		}
		if got := service.Timeline()[0].Outcome; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
