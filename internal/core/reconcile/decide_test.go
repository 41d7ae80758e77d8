package reconcile_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/reconcile"
	"revguard/test/history"
)

type row struct{ why, history, want string }

func table(t *testing.T, parameters map[string]string, rows []row) {
	t.Helper()
	for _, r := range rows {
		if got := newWorld(t, r.history, parameters).outcome(); got != r.want {
			t.Errorf("%s (%s): got %q, want %q", r.why, r.history, got, r.want)
		}
	}
}

func TestAFindingIsRaisedHeldRepairedAndClosed(t *testing.T) {
	table(t, nil, []row{
		{"an accident", "tf a:1; ci a:2; tf :1", "rollback critical -> a:2"},
		{"two applies, and one repair", "tf a:1 X=1; ci a:2 X=1; tf a:1 X=2; tf a:1 X=3", "stale-image critical -> a:2 X=3"},
		{"a recovery is born closed", "tf a:1; ci a:2 failed; ci :1", "recovery warning closed"},
		{"it would keep what was backed out", "tf a:1 s:1; ci a:2 s:1; ci a:2 s:2; console :2; tf a:1 s:2", "stale-image critical unproven"},
		{"both changed a field", "tf a:1 X=1; ci a:2 X=2; tf a:1 X=3", "stale-image critical conflict"},
		{"a copy would hide a release", "tf a:1; ci a:2; tf a:1 X=1; ci a:3 unsent", "stale-image critical newer-revision"},
		{"a setting is lost", "tf a:1 X=1; ci a:2", "lost-setting warning"},
		{"and it is back", "tf a:1 X=1; ci a:2; ci a:3 X=1", "lost-setting warning closed"},
		{"a setting is passed by behind a hotfix", "tf a:1 X=1; tf a:1 X=2 unsent; console a:1 X=1 H=1; ci a:2 X=1 H=1", "unshipped warning"},
		{"and the code drops it", "tf a:1 X=1; tf a:1 X=2 unsent; ci a:2 X=1; tf a:1 X=1 unsent", "unshipped warning closed"},
	})
	table(t, map[string]string{"TrustedRoles": "Admin"}, []row{{"a permission set", "tf a:1; ci a:2; laptop :1", "rollback info trusted"}})
	table(t, map[string]string{"Repair": "", "Pipelines": ""}, []row{{"a guess earns no write", "tf a:1; stranger a:2; tf :1", "rollback critical off"}})
	table(t, map[string]string{"RepairsPerHour": "0"}, []row{{"no budget", "tf a:1; ci a:2; tf :1", "rollback critical budget"}})
}

func TestNoWriteGoesAheadOnAReadThatFailed(t *testing.T) {
	const repository = "111122223333.dkr.ecr.us-east-1.amazonaws.com/a:"
	for _, read := range []reconcile.Read{reconcile.ReadTasks{}, reconcile.ReadStack{}, reconcile.ReadImages{}, reconcile.ReadDigests{}} {
		w := newWorld(t, strings.ReplaceAll("tf @1; ci @2; tf :1", "@", repository), nil)
		state, step, _ := w.run(reconcile.ReadFailed{Read: read, Cause: "no answer"})
		if _, done := step.(reconcile.Done); !done || len(state.Findings) != 1 || state.Findings[0].RepairDetail != "no answer" || state.Due.IsZero() {
			t.Fatalf("after a failed %T: %T and %+v", read, step, state.Findings)
		}
		if w.state, w.now = state, state.Due; !strings.HasSuffix(w.outcome(), "-> "+repository+"2") {
			t.Errorf("once the %T works: %s", read, w.outcome())
		}
	}
}

func TestARepairThatIsHeldGivesItsBudgetBack(t *testing.T) {
	w := newWorld(t, "tf a:1; ci a:2; tf :1", nil)
	state, step, _ := w.run()
	if len(state.Budget) != 1 {
		t.Fatalf("the budget is %v", state.Budget)
	}
	w.state = state
	w.state, _, _ = w.run(reconcile.NotWritten{Intent: step.(reconcile.Update).Intent, Cause: "throttled"})
	w.play("console a:3")
	if state, _, _ = w.run(); state.Findings[0].Repair != "superseded" || len(state.Budget) > 0 {
		t.Errorf("the repair is %q, and the budget %v", state.Findings[0].Repair, state.Budget)
	}
}

func TestARepairWaitsForAShareThatMayBeGivenBack(t *testing.T) {
	w := newWorld(t, "tf a:1; ci a:2; tf :1", map[string]string{"RepairsPerHour": "1"})
	w.state.Budget = fact.Budget{}.Reserve("another", w.now)
	state, step, steps := w.run()
	if _, done := step.(reconcile.Done); !done || !state.Findings[0].Pending || state.Due.IsZero() {
		t.Fatalf("after %s: %+v", steps, state.Findings)
	}
	w.state, w.now = state, state.Due
	for want, budget := range map[string]fact.Budget{
		"rollback critical budget": state.Budget.Spend("another"),
		"rollback critical -> a:2": state.Budget.Refund("another"),
	} {
		if w.state.Budget = budget; w.outcome() != want {
			t.Errorf("got %q, want %q", w.outcome(), want)
		}
	}
}

func TestTheRegistryDatesImages(t *testing.T) {
	const repository = "111122223333.dkr.ecr.us-east-1.amazonaws.com/a:"
	pushed := func(digest string, hours time.Duration) fact.ImageReading {
		return fact.ImageReading{Push: fact.Push{Digest: digest, At: installed.Add(hours * time.Hour)}}
	}
	for want, latest := range map[string]fact.ImageReading{
		"stale-image critical -> " + repository + "2 X=1": pushed("old", 0),
		"":                               pushed("release", 2),
		"overwrite warning":              pushed("unreleased", 3),
		"stale-image warning moving-tag": {},
	} {
		w := newWorld(t, strings.ReplaceAll("tf @latest; ci @2; tf @latest X=1", "@", repository), nil)
		w.images = reconcile.ImagesRead{repository + "2": pushed("release", 2), repository + "latest": latest}
		if got := w.outcome(); got != want {
			t.Errorf("with %+v: got %q, want %q", latest, got, want)
		}
	}
}

func TestEachWriteComesStraightAfterALookAndWithItsIntent(t *testing.T) {
	w := newWorld(t, "tf a:1; ci a:2; tf a:1 X=1", nil)
	state, step, steps := w.run()
	if want := "FindTarget ReadStack ReadSubject Register ReadSubject Update"; !strings.HasSuffix(steps, want) {
		t.Fatalf("the steps were %s", steps)
	}
	update := step.(reconcile.Update)
	if len(state.Intents) != 1 || state.Intents[0] != update.Intent || len(state.Budget) != 1 {
		t.Errorf("the state has intents %v and budget %v", state.Intents, state.Budget)
	}

	// The worker crashes. Another waits until the write would have shown.
	w.state = state
	if _, step, steps := w.run(); reflect.TypeOf(step) != reflect.TypeFor[reconcile.Retry]() {
		t.Errorf("after an unanswered write, the steps were %s", steps)
	}
	if state, _, _ = w.run(reconcile.NotWritten{Intent: update.Intent, Cause: "no", Final: true}); len(state.Intents) > 0 || state.Findings[0].Repair != "failed" {
		t.Errorf("after a refusal: %+v", state.Findings)
	}
}

func TestABusyStackOnlyPutsARepairOff(t *testing.T) {
	w := newWorld(t, "cfn a:1; ci a:2; cfn :1", nil)
	w.stack = reconcile.StackRead{Name: "api", Status: "UPDATE_IN_PROGRESS"}
	if w.state, _, _ = w.run(); w.state.Findings[0].Repair != "stack-busy" || w.state.Due.Sub(w.now) > time.Minute || w.state.Due.IsZero() {
		t.Fatalf("got %+v, due at %v", w.state.Findings, w.state.Due)
	}
	if w.stack.Status = "UPDATE_COMPLETE"; !strings.HasSuffix(w.outcome(), "-> a:2") {
		t.Errorf("once it has settled: %s", w.outcome())
	}
}

func TestDecideLeavesItsInputAloneAndComesToRest(t *testing.T) {
	w := newWorld(t, "tf a:1 X=1; ci a:2; console :1; ? :2; tf a:1 X=2", map[string]string{"Repair": ""})
	before := fmt.Sprintf("%+v", w.state)
	first, _, _ := w.run()
	if fmt.Sprintf("%+v", w.state) != before {
		t.Error("the state that was given has changed")
	}
	w.state = first
	if again, _, _ := w.run(); len(first.Findings) < 3 || !reflect.DeepEqual(again, first) {
		t.Errorf("first %+v\nthen %+v", first, again)
	}
}

func TestWhereARollbackGoes(t *testing.T) {
	for _, tc := range []struct {
		history string
		request reconcile.Request
		want    string
	}{
		{"tf a:1; ci a:2; ci a:3", reconcile.Request{}, "a:2"},
		{"tf a:1; ci a:2 failed; ci a:3", reconcile.Request{}, "a:1"},
		{"tf a:1; ci a:2; ci :2 failed; ci a:3", reconcile.Request{}, "a:1"},
		{"tf a:1; ci a:2; ci a:3; console :2", reconcile.Request{}, "a:1"},
		{"tf a:1; ci a:2; ci a:3", reconcile.Request{Tag: "1"}, "a:1"},
		{"tf a:1 s:1; ci a:2 s:1; ci a:3 s:1; tf a:3 s:2 X=1", reconcile.Request{}, "a:3 s:1"},
		{"tf a:1 s:1; ci a:2 s:1; ci a:3 s:1; tf a:3 s:2 X=1", reconcile.Request{ImagesOnly: true}, "a:2 s:2 X=1"},
		{"tf a:1; tf a:2; tf a:2 X=1", reconcile.Request{ImagesOnly: true}, "a:1 X=1"},
	} {
		w := newWorld(t, tc.history, nil)
		w.config.Mode, tc.request.Purpose = reconcile.Operating, fact.ForRollback
		_, step, _ := w.run(tc.request)
		if done := step.(reconcile.Done); done.Err != nil || history.Spell(done.Proposals[0].Target.Content) != tc.want {
			t.Errorf("%s with %+v: got %+v", tc.history, tc.request, done)
		}
	}
}
