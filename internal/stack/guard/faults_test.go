package guard_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"revguard/internal/core/finding"
	"revguard/internal/sim/sandbox"
	"revguard/internal/sim/story"
	"revguard/test/storytest"
)

func TestABackfillThatWasRefusedIsNotTakenForDone(t *testing.T) {
	for operation, about := range map[string]string{"ListTaskDefinitions": "", "DescribeTaskDefinition": `"api:1"`} {
		a := storytest.New(t)
		a.Released("api")
		a.Sandbox.HookRequests(func(req *sandbox.Request, serve func() sandbox.Response) sandbox.Response {
			if req.Operation == operation && strings.Contains(string(req.Body), about) {
				return req.Refuse(http.StatusBadRequest, "AccessDeniedException", "denied")
			}
			return serve()
		})
		a.Must(a.Install(t.Context()))
		for _, want := range []bool{false, true} {
			a.Wait(time.Hour)
			control, err := a.Ledger().Control(t.Context())
			a.Must(err)
			if control.BackfilledAt.IsZero() == want {
				t.Errorf("%s: with the refusal lifted: %t, the backfill ended at %v", operation, want, control.BackfilledAt)
			}
			a.Sandbox.HookRequests(nil)
		}
	}
}

func TestAReleaseThatSlipsInBelowACopyIsNamed(t *testing.T) {
	a := released(t)
	intercept(a, "RegisterTaskDefinition", 1, func(_ *sandbox.Request, serve func() sandbox.Response) sandbox.Response {
		a.Register(storytest.Pipeline, "api", "api:v3")
		return serve()
	})
	a.Deregister(storytest.Cleaner, "api", 2)
	expect(t, a, finding.Done, "[RegisterTaskDefinition UpdateService]")
	if sent := a.Sandbox.Messages(); len(sent) == 0 || !strings.Contains(fmt.Sprint(sent), "api:3") {
		t.Errorf("nobody was told of api:3: %v", sent)
	}
}

func TestNoWaitComesBetweenTheLastLookAndAWrite(t *testing.T) {
	const services = 24
	a := storytest.New(t)
	a.Config.Settings.RepairsPerHour = services
	for i := range services {
		a.Released(fmt.Sprint("s", i))
	}
	a.Start()
	for i := range services {
		a.Deregister(storytest.Cleaner, fmt.Sprint("s", i), 2)
	}
	a.Wait(10 * time.Minute)
	var look sandbox.Call
	for _, call := range a.Calls(sandbox.ECS) {
		if call.Caller == story.Guard.Caller() && !call.IsWrite() {
			look = call
		} else if call.IsWrite() && call.Time.Sub(look.Time) > 0 {
			t.Errorf("%s came %s after %s", call.Operation, call.Time.Sub(look.Time), look.Operation)
		}
	}
	if len(a.Writes()) != 2*services {
		t.Errorf("the guard wrote %d times", len(a.Writes()))
	}
}

func TestOneReplyThatSaysMissingRetiresNothing(t *testing.T) {
	a := released(t)
	a.Register(storytest.Terraform, "job", "job:v1")
	a.Register(storytest.Terraform, "other", "other:v1")
	for _, family := range []string{"job", "other"} {
		a.Do(storytest.Terraform, "PutRule", `{"Name":%q,"ScheduleExpression":"rate(1 day)"}`, family)
		a.Do(storytest.Terraform, "PutTargets", `{"Rule":%q,"Targets":[{"Id":"run","Arn":"arn:aws:ecs:us-east-1:111122223333:cluster/prod","RoleArn":"arn:aws:iam::111122223333:role/runner",
			"EcsParameters":{"TaskDefinitionArn":"arn:aws:ecs:us-east-1:111122223333:task-definition/%[1]s:1"}}]}`, family)
	}
	a.Deregister(storytest.Cleaner, "job", 1)
	a.Deploy(storytest.Pipeline, "api", 1)
	a.Wait(time.Hour)

	lied := map[string]bool{}
	a.Sandbox.HookRequests(func(req *sandbox.Request, serve func() sandbox.Response) sandbox.Response {
		about := func(operation, name string) bool {
			first := req.Operation == operation && strings.Contains(string(req.Body), name) && !lied[operation]
			lied[operation] = lied[operation] || first
			return first
		}
		response := serve()
		switch {
		case about("DescribeServices", "api"):
			response.Body = []byte(`{"services":[],"failures":[{"arn":"api","reason":"MISSING"}]}`)
		case about("ListTargetsByRule", `"job"`):
			return req.Refuse(http.StatusBadRequest, "ResourceNotFoundException", "no such rule")
		case about("DescribeTaskDefinition", "other:1"):
			return req.Refuse(http.StatusBadRequest, "ClientException", "Unable to describe task definition.")
		}
		return response
	})
	a.Wait(2 * time.Hour)
	found := a.Findings()
	if len(found) != 2 || found[0].State != finding.Open || found[1].State != finding.Open || !lied["DescribeServices"] || !lied["ListTargetsByRule"] || !lied["DescribeTaskDefinition"] {
		t.Errorf("after %v, got %+v", lied, found)
	}
}

func TestMoreFindingsThanOneTransactionHoldsAreAllRevised(t *testing.T) {
	const each = 55
	a := released(t)
	for n := range each {
		a.Register(storytest.Pipeline, "job", fmt.Sprint("job:v", n))
		a.Deregister(storytest.Cleaner, "job", n+1)
	}
	for round := range 2 {
		for n := range each {
			_, _ = a.Call(sandbox.As(storytest.Pipeline), "RunTask", fmt.Sprintf(`{"cluster":"prod","taskDefinition":"job:%d"}`, n+1))
		}
		a.Clock.Advance(time.Minute)
		for a.Deliver(t.Context(), story.Recorder) > 0 {
			a.Sandbox.ForgetCalls()
		}
		a.Wait(10 * time.Minute)
		counted := 0
		for _, f := range a.Findings() {
			if f.Kind == finding.RefusedCall && f.Count == round+1 {
				counted++
			}
		}
		if counted != each || strings.Contains(a.Logs(), "the message failed") {
			t.Fatalf("%d findings were counted %d times\n%.2000s", counted, round+1, a.Logs())
		}
	}
}

func TestMoreMovesThanOneTransactionHoldsAreAllRevisedWhenTheirWritersBecomeKnown(t *testing.T) {
	const each = 28
	a := released(t)
	var late []string
	a.Sandbox.HookEvents(func(e sandbox.Event, delays []time.Duration) []time.Duration {
		if e.Name == "UpdateService" {
			late, delays = append(late, string(e.JSON)), nil
		}
		return delays
	})
	a.Sandbox.HookRequests(func(req *sandbox.Request, serve func() sandbox.Response) sandbox.Response {
		if req.Operation == "LookupEvents" {
			return req.Refuse(http.StatusBadRequest, "AccessDeniedException", "denied")
		}
		return serve()
	})
	for range each {
		for revision := 1; revision <= 2; revision++ {
			a.Deploy(storytest.Pipeline, "api", revision)
			a.Wait(20 * time.Second)
		}
	}
	a.Wait(5 * time.Minute)
	for _, event := range late {
		a.Queues[story.Recorder].Send(event)
	}
	for a.Deliver(t.Context(), story.Recorder) > 0 {
		a.Sandbox.ForgetCalls()
	}
	a.Wait(5 * time.Minute)
	named := slices.DeleteFunc(a.Findings(), func(f finding.Finding) bool { return f.Repair != finding.NotInfrastructure })
	if len(named) != each {
		t.Errorf("%d of %d findings name their writer\n%.2000s", len(named), len(a.Findings()), a.Logs())
	}
}

func TestAnUpgradeRepairsNothingOldAndTellsNothingTwice(t *testing.T) {
	const fixtures = "../../../testdata/ledger/"
	tale, err := story.Load(fixtures + "held.yaml")
	if err != nil {
		t.Fatal(err)
	}
	// The story is played with repair off to make the account. Then the ledger is the one that the earlier release wrote.
	a := storytest.New(t)
	everything := a.Config.Settings
	a.Config.Settings.Repair = nil
	_, err = a.Play(t.Context(), tale)
	a.Must(err)
	// The services are as that release saw them, since deployment ids differ from play to play.
	services, err := os.ReadFile(fixtures + "held-services.json")
	a.Must(err)
	a.Sandbox.HookRequests(func(req *sandbox.Request, serve func() sandbox.Response) sandbox.Response {
		response := serve()
		if req.Operation == "DescribeServices" {
			response.Body = services
		}
		return response
	})
	dump, err := os.ReadFile(fixtures + "held-by-format-1.json")
	a.Must(err)
	a.Must(a.Sandbox.LoadTable(story.TableName, dump))
	before, sent := a.Findings(), len(a.Sandbox.Messages())

	a.Config.Settings = everything
	a.ColdStart()
	for _, service := range []string{"merge", "dry", "person", "unknown", "dropped"} {
		a.Queues[story.Guard].Send(fmt.Sprintf(`{"subject":"prod/%s"}`, service))
	}
	a.Wait(3 * time.Hour)
	verdicts := func(found []finding.Finding) (lines []string) {
		for _, f := range found {
			lines = append(lines, fmt.Sprint(f.ID, f.Kind, f.Severity, f.Repair, f.State))
		}
		return lines
	}
	if got := verdicts(a.Findings()); len(before) != 4 || fmt.Sprint(got) != fmt.Sprint(verdicts(before)) {
		t.Errorf("the findings were\n%v, and are\n%v", verdicts(before), got)
	}
	if len(a.Writes()) > 0 || len(a.Sandbox.Messages()) > sent || len(a.Failures()) > 0 {
		t.Errorf("wrote %v, sent %v and failed with %v", storytest.Operations(a.Writes()), a.Sandbox.Messages()[sent:], a.Failures())
	}
}

func TestACopyThatNobodyHasHeardOfIsFoundBelowTheLatestRevision(t *testing.T) {
	a := released(t)
	intercept(a, "RegisterTaskDefinition", 1, func(_ *sandbox.Request, serve func() sandbox.Response) sandbox.Response {
		a.Sandbox.HookEvents(loseEvents)
		serve()
		a.Sandbox.HookEvents(nil)
		a.Register(storytest.Terraform, "api", "api:v1")
		a.Deploy(storytest.Terraform, "api", 4)
		return sandbox.Response{Dropped: true}
	})
	a.Deregister(storytest.Cleaner, "api", 2)
	a.Wait(10 * time.Minute)
	if moves := a.Sandbox.Deployments(); moves[len(moves)-1].Revision != "api:3" || len(a.Sandbox.Revisions()) != 4 {
		t.Errorf("there are %d revisions, and the service is on %s", len(a.Sandbox.Revisions()), moves[len(moves)-1].Revision)
	}
}

func TestAReleaseAndItsOverwriteAreFoundWhenAllTheirEventsAreLost(t *testing.T) {
	a := released(t)
	a.AfterSweep()
	a.Sandbox.HookEvents(loseEvents)
	a.Register(storytest.Pipeline, "api", "api:v3")
	a.Deploy(storytest.Pipeline, "api", 3)
	a.Wait(4 * time.Minute)
	a.Deploy(storytest.Terraform, "api", 2) // To a sweep, this looks like a restart.
	a.Wait(time.Hour)
	if found := a.Findings(); len(found) != 1 || found[0].Kind != finding.Rollback || found[0].From.Number != 3 {
		t.Errorf("found %+v", found)
	}
}

func loseEvents(sandbox.Event, []time.Duration) []time.Duration { return nil }
