package verdict_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/settings"
	"revguard/internal/core/verdict"
	"revguard/test/history"
)

type row struct{ why, history, want string }

func table(t *testing.T, describe func(verdict.Case, blame.Record) string, rows []row) {
	t.Helper()
	for _, r := range rows {
		if got := describe(caseOf(r.history)); got != r.want {
			t.Errorf("%s (%s): got %q, want %q", r.why, r.history, got, r.want)
		}
	}
}

// caseOf returns the case of a history's last move, or of the one before a "|". Every read has found nothing amiss.
func caseOf(text string) (verdict.Case, blame.Record) {
	record := history.Parse(strings.Replace(text, "|", ";", 1))
	b := blame.Fold(blame.Checkpoint{}, history.Rules, record)
	judged, _, _ := strings.Cut(text, "|")
	at := len(history.Parse(judged).Deployments) - 1
	return verdict.Case{
		Subject: "prod/api", Service: fact.Service{Controller: fact.ControllerECS}, Settings: settings.Settings{Repair: fact.Patterns{"*"}},
		Now: b.Moves[at].Start, Blame: b, Revisions: record.Revisions, Move: b.Moves[at], Later: b.Moves[at+1:], Have: verdict.Everything,
	}, record
}

func kind(c verdict.Case, _ blame.Record) string {
	v := verdict.Of(history.Rules, c.Move)
	return strings.TrimSpace(fmt.Sprint(v.Kind, " ", v.Severity))
}

func TestEachLineOfTheTableOfMoves(t *testing.T) {
	table(t, kind, []row{
		{"a creation", "tf a:1", ""},
		{"1: the same content", "tf a:1; tf a:1", ""},
		{"1: the same content, respelled", "tf a:1; ci a:2; tf docker.io/library/a:2", ""},
		{"1: back from a failure", "tf a:1; ci a:2 failed; ci :1", "recovery warning"},
		{"1: a failure with the same content", "tf a:1; ci a:1 failed; ci :1", ""},
		{"1: a stack takes back only its own update", "cfn a:1; cfn a:2 X=1; cfn :1", "recovery warning"},
		{"2: a stack takes back a release too", "cfn a:1; ci a:2; cfn a:2 X=1; cfn :1", "rollback critical"},
		{"2: or one that its update had replaced", "cfn a:1; cfn a:2; ci a:3; cfn a:1; cfn :2", "rollback warning"},
		{"2: a lower revision", "tf a:1; ci a:2; tf :1", "rollback critical"},
		{"2: a new revision", "tf a:1; ci a:2; tf a:1", "stale-image critical"},
		{"2: by digest", "tf a:1@sha256:1; ci a:2; tf a@sha256:1", "stale-image critical"},
		{"2: a tag with its digest", "tf a:1; ci a:2; tf a:1@sha256:1", "stale-image critical"},
		{"2: but not a tag that moves", "tf a:latest; ci a:2; tf a:latest@sha256:1", ""},
		{"2: an undated moving tag", "tf a:latest; ci a:2; tf :1", "rollback warning"},
		{"2: a moving tag from another repository", "tf nginx:latest; ci a:2; tf :1", "rollback critical"},
		{"2: a person's image", "tf a:1; console a:2; tf :1", "rollback warning"},
		{"2: a person's move", "tf a:1; ci a:2; console :1", "rollback warning"},
		{"3: an image", "tf a:1; ci a:2; console :1; tf a:2 X=1", "reapplied critical"},
		{"3: a setting", "tf a:1; tf a:1 X=1; console :1; tf :2", "reapplied critical"},
		{"3: unless it was deployed again", "tf a:1; ci a:2; console :1; ci :2; ci a:3; ci :2; tf a:2 X=1", ""},
		{"3: one that its own writer left", "tf a:1 s:1; ci a:2 s:1; tf a:2 s:2; ci :1; tf a:2 s:3", "reapplied critical"},
		{"3: a repair backs it out again", "tf a:1; ci a:2; tf a:2; console :1; tf :3; console a:2 H=1; guard a:1 H=1; tf :3", "reapplied critical"},
		{"2: an old image that last came unstarted", "ci a:1 unsent; ci a:2; console a:1 X=1 unstarted; console a:1 X=2", "stale-image warning"},
		{"4: another repository", "ci a:1; tf nginx:1", "overwrite warning"},
		{"4: a moving tag that is newer", "tf a:latest#1; ci a:2#2; tf :1#3", "overwrite warning"},
		{"4: the code's own image", "tf a:1; tf nginx:1", ""},
		{"4: a sidecar's tag moves by itself", "tf a:1 s:latest#1; ci a:2 s:latest#2; tf a:2 s:latest#3 X=1", ""},
		{"5: settings alone", "tf a:1; ci a:1 X=1; tf :1", "rollback critical"},
		{"5: all that it brings back is its own", "tf a:1 X=1; ci a:1; tf :1", "rollback warning"},
		{"6: a pipeline drops the code's field", "tf a:1 X=1; ci a:2", "lost-setting warning"},
		{"6: the code puts a hotfix back", "tf a:1 X=1; console a:1 X=2; tf a:1 X=1 Y=1", "lost-setting warning"},
		{"6: the code puts back a stamp, releases later", "tf a:1 V=0; ci a:2 V=2; ci a:3 V=3; tf a:3 V=0", "lost-setting warning"},
		{"6: or the stamp of a release that the pipeline went back to", "tf a:1 V=1; tf a:1 V=2; ci a:3 V=3; ci a:1 V=1; tf a:1 V=2 X=1", "lost-setting warning"},
		{"6: a release repeats what it had before its rollback", "tf a:1 X=1; ci a:2 X=2; ci :1; tf a:1 X=3; ci a:3 X=2", "lost-setting warning"},
		{"6: the code deploys a pipeline's revision that lacks its setting", "tf a:1 X=1; tf a:1 X=2; ci a:1 X=1 unsent; tf :3", "lost-setting warning"},
		{"6: the code lacks what a person once removed",
			"tf a:1; ci a:2 Q=1; ci a:3 Q=1; ci a:4 Q=1; console a:4; ci a:5 Q=1; tf a:5", "lost-setting warning"},
		{"6: or what an unknown caller did",
			"tf a:1; ci a:2 Q=1; ci a:3 Q=1; ci a:4 Q=1; ?ci a:4; ci a:5 Q=1; tf a:5", "lost-setting warning"},
		{"6: a setting is wiped again", "tf a:1; ci a:2 Q=1; tf a:2; ci a:3 Q=1; tf a:3", "lost-setting warning"},
		{"6: a setting that a person took back", "tf a:1 X=1; tf a:1 X=2; console :1; tf a:1 X=2 Y=1", "lost-setting warning"},
		{"7: a new value", "tf a:1 X=1; console a:1 X=2; tf a:1 X=3", ""},
		{"7: a person drops a field", "tf a:1 X=1; console a:1", ""},
		{"7: a pipeline ships the code's removal", "tf a:1 X=1; tf a:1 unsent; ci a:2", ""},
		{"7: a rollback is undone", "tf a:1; ci a:2; ci a:3; console :2; console :3", ""},
		{"7: the fix after a rollback", "tf a:1; ci a:2; ci a:3 B=1; console :2; ci a:4 B=1", ""},
		{"7: a pipeline restores what an apply wiped", "tf a:1; ci a:2 Q=1; tf a:2; ci a:3 Q=1", ""},
	})
}

func TestWhatAReleasePassesBy(t *testing.T) {
	table(t, func(c verdict.Case, record blame.Record) string {
		var words []string
		for _, v := range verdict.Unshipped(c.Move, record.Revisions) {
			for _, f := range v.Fields {
				words = append(words, v.From.String()+" "+history.Short(f.Name))
			}
		}
		return strings.Join(words, ", ")
	}, []row{
		{"a setting", "tf a:1 X=1; tf a:1 X=2 unsent; ci a:2 X=1", "api:2 X"},
		{"each revision's own", "tf a:1; tf a:1 X=1 unsent; tf a:1 X=1 Y=1 unsent; ci a:2", "api:2 X, api:3 Y"},
		{"a sidecar's image", "tf a:1 s:1; tf a:1 s:2 unsent; ci a:2 s:1", "api:2 containers[c1].image"},
		{"not the image that pipelines ship", "tf a:1; tf a:9 unsent; ci a:2", ""},
		{"not what it carries", "tf a:1; tf a:1 X=1 unsent; ci a:2 X=1", ""},
		{"not what it overrules", "tf a:1; tf a:1 X=1 unsent; ci a:2 X=2", ""},
		{"not what the code has dropped", "tf a:1; tf a:1 X=1 unsent; tf a:1 unsent; ci a:2", ""},
		{"not what the code deployed, however that ended", "tf a:1; tf a:1 X=1 failed; ci a:2", ""},
		{"not another service's", "tf a:1; tf a:1 X=1 elsewhere; ci a:2", ""},
		{"a hotfix is no release", "tf a:1; tf a:1 X=1 unsent; console a:1 H=1", ""},
	})
}

func hold(c verdict.Case, _ blame.Record) string { return string(c.Hold().Reason) }

func TestEachConditionOfAnAccident(t *testing.T) {
	table(t, hold, []row{
		{"all four", "tf a:1; ci a:2; tf :1", ""},
		{"the code once shipped releases", "tf a:1; tf a:2; ci a:3; tf :2", ""},
		{"an edit by hand", "tf a:1; ci a:2; laptop a:1 X=1", ""},
		{"the first word is known by its principal", "?infra a:1; ci a:2; tf :1", ""},
		{"or lies below the record", "?infra a:1 unsent; ci a:2; tf :1", ""},
		{"a trusted role", "tf a:1; ci a:2; trusted :1", "trusted"},
		{"1: nobody is named", "tf a:1; ci a:2; ? :1", "unknown-caller"},
		{"1: a pipeline", "tf a:1; ci a:2; ci :1", "not-infrastructure"},
		{"2: the owner's tool is not known", "tf a:1; ?ci a:2; tf :1", "unknown-caller"},
		{"2: a field of nobody's", "tf a:1; ci a:2; ? a:2 DEBUG=1; tf :1", "unknown-caller"},
		{"2: a field that only a revision's number dates", "?ci a:1 Q=2; tf a:1 Q=1; gha a:2 Q=2; tf :2", "unknown-caller"},
		{"2: the code's own release", "tf a:1; tf a:2; laptop :1", "same-writer"},
		{"2: a release that the code registered first", "tf a:1; tf a:2 unsent; ci a:2; tf a:1", "same-writer"},
		{"2: the console", "tf a:1; console a:2; tf :1", "by-hand"},
		{"2: MFA", "tf a:1; mfa a:2; tf :1", "by-hand"},
		{"2: a role outside Pipelines", "tf a:1; ci a:2; stranger a:3; tf :1", "by-hand"},
		{"2: a person's field in the release", "tf a:1; console a:1 DEBUG=1; ci a:2 DEBUG=1; tf :1", "by-hand"},
		{"2: a person's image beside the release", "tf a:1 w:1; ci a:2 w:2; console a:2 w:3; tf :1", "by-hand"},
		{"3: the code was edited", "tf a:1; ci a:2; ci a:3; tf a:2", "may-be-meant"},
		{"3: and the apply is tried again", "tf a:1; ci a:2; ci a:3; tf a:2 unsent; tf a:2", "may-be-meant"},
		{"3: and again", "tf a:1; ci a:2; ci a:3; tf a:2 unsent; tf a:2 unsent; tf a:2 unsent; tf a:2 unsent; tf a:2", "may-be-meant"},
		{"an edit from before the release", "tf a:1; ci a:2; tf a:2 unsent; ci a:3; tf a:2", ""},
		{"an edit that has been deployed", "tf a:1; ci a:2; ci a:3; tf a:2; ci :3; tf a:2", ""},
		{"a first word that was only registered", "ci a:1; ci a:2; tf a:1 unsent; tf a:1", ""},
		{"the same image under another name", "tf a:1#1; ci a:2#2; tf a:first#1", ""},
		{"3: in one container of two", "tf a:1 w:1; ci a:2 w:2; ci a:3 w:3; tf a:1 w:2", "may-be-meant"},
		{"3: it overwrites another container", "tf a:1 w:1; ci a:2 w:2; tf a:1 nginx:1", "may-be-meant"},
		{"3: settings alone, and edited", "tf a:1; tf a:1 X=1; ci a:1 X=1 Q=1; tf :1", "may-be-meant"},
		{"3: the code was never here", "ci a:1; ci a:2; tf :1", "may-be-meant"},
		{"3: it says so", "tf a:1; ci a:2; meant :1", "may-be-meant"},
		{"3: a bare apply by hand", "tf a:1; ci a:2; laptop :1", "by-hand"},
		{"3: or one that only caught up with the release's settings", "tf a:1; ci a:2 Q=1; laptop a:1 Q=1", "by-hand"},
		{"3: or with an IAM user's keys", "tf a:1; ci a:2; keys a:1", "by-hand"},
		{"4: still rolling", "tf a:1; ci a:2 rolling; tf :1", "unproven"},
		{"4: it has failed since", "tf a:1; ci a:2; ci :2 failed; tf :1", "unproven"},
		{"a moving tag", "tf a:latest; ci a:2; tf a:latest X=1", "moving-tag"},
		{"CloudFormation with no stack", "cfn a:1; ci a:2; cfn :1", "unsupported"},
		{"put back an hour ago", "tf a:1; ci a:2; tf :1; guard :2; tf :1", "repeated"},
		{"another release was", "tf a:1; ci a:2; tf :1; guard :2; ci a:3; tf :1", ""},
		{"a person has deployed since", "tf a:1; ci a:2; tf :1 | console a:1 X=1", "superseded"},
		{"the code has said since that it is meant", "tf a:1; ci a:2; tf :1 | meant a:1 X=1", "superseded"},
		{"nobody knows who has", "tf a:1; ci a:2; tf :1 | ? a:1 X=1", "unknown-caller"},
		{"the same code has", "tf a:1; ci a:2; tf :1 | tf a:1 X=1", ""},
	})
}

func TestTheFirstReasonDecidesAndNoneIsPassedOverUnread(t *testing.T) {
	c, _ := caseOf("tf a:1; ci a:2; tf :1")
	// Each step adds a reason that comes before all the earlier ones.
	for _, step := range []struct {
		want finding.Repair
		add  func()
	}{
		{finding.Unproven, func() { c.Read.Failure = "no answer" }},
		{finding.Superseded, func() { c.Over = true }},
		{finding.Budget, func() { c.Spent = true }},
		{finding.StackBusy, func() { c.Read.Stack = fact.Stack{Name: "api", Status: "UPDATE_IN_PROGRESS"} }},
		{finding.Off, func() { c.Settings.Repair = nil }},
		{finding.NewerRevision, func() { c.Read.Hidden = fact.Ref{Family: "api", Number: 9} }},
		{finding.Conflict, func() { c.Read.Target.Conflict, c.Move.Changes = "both", []blame.Change{{Contested: true}} }},
		{finding.ImageGone, func() { c.Read.Gone = []string{"a:2"} }},
		{finding.Unproven, func() { c.Read.Target.Retagged = []string{"a:2"} }},
		{finding.ByHand, func() { c.Revisions[c.Move.Baseline.Revision] = fact.Revision{Forgotten: true} }},
		{finding.Unsupported, func() { c.Service.Controller = "EXTERNAL" }},
		{finding.MayBeMeant, func() { c.Move.Birth = true }},
		{finding.InTrouble, func() { c.Read.Trouble = "an alarm" }},
		{finding.Paused, func() { c.Control.Pauses = []fact.Pause{{Pattern: "*", Until: c.Now.Add(time.Hour)}} }},
		{finding.Trusted, func() { c.Move.Confirmed = true }},
	} {
		if step.add(); c.Hold().Reason != step.want {
			t.Errorf("got %+v, want %s", c.Hold(), step.want)
		}
	}
	for _, need := range []verdict.Need{verdict.NeedTrouble, verdict.NeedTarget, verdict.NeedHidden, verdict.NeedStack} {
		c, _ = caseOf("tf a:1; ci a:2; tf :1")
		if c.Have &^= need; c.Hold().Needs != need {
			t.Errorf("without %d: %+v", need, c.Hold())
		}
	}
}

func TestOnlyTheReleasesOwnTasksOfTheHourBeforeAreTrouble(t *testing.T) {
	c, _ := caseOf("tf a:1; ci a:2; tf a:2 X=1; tf a:1 X=1")
	for _, tc := range []struct {
		revision int
		before   time.Duration
		want     bool
	}{{3, time.Minute, true}, {2, 59 * time.Minute, true}, {1, time.Minute, false}, {3, 61 * time.Minute, false}, {3, -time.Minute, false}} {
		task := fact.FailedTask{Revision: fact.Ref{Family: "api", Number: tc.revision}, At: c.Move.Start.Add(-tc.before), How: fact.LostAContainer}
		if got := c.TaskTrouble([]fact.FailedTask{task}); (got != "") != tc.want {
			t.Errorf("%+v: got %q", tc, got)
		}
	}
}

func TestAConditionSaysWhatItRestsOn(t *testing.T) {
	c, _ := caseOf("tf a:1; ci a:2; ci a:3; tf a:2")
	var got []string
	for _, proof := range c.Conditions() {
		got = append(got, fmt.Sprint(proof.Holds, " ", proof.Evidence))
	}
	want := `true CloudTrail names infra with terraform
true ci with aws-cli, which counts as a pipeline, brought a:3 on 3 March 2026
false Terraform last named a:1 and now names a:2, so its code was edited
true api:3 completed a rollout here with tasks running, and no task or alarm shows trouble in the hour before the move`
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func target(c verdict.Case, record blame.Record) string {
	v := verdict.Of(history.Rules, c.Move)
	r := verdict.Restore{From: record.Bodies[v.From], To: record.Bodies[c.Move.Revision], Live: record.Bodies[c.Blame.Live().Revision], Plan: v.Plan}
	r.Named = r.To
	r.Images = verdict.LostImages(history.Rules.SameName, v.Until(), r.From.Images(), r.To.Images(), r.Live.Images())
	if made := r.Target(); made.Conflict == "" {
		return history.Spell(made.Content)
	}
	return "conflict"
}

func TestWhatARepairRestores(t *testing.T) {
	table(t, target, []row{
		{"both sides' fields", "tf a:1 X=1; ci a:2 V=2 X=1; tf a:1 X=2", "a:2 V=2 X=2"},
		{"the later of two applies", "tf a:1 X=1; ci a:2 X=1; tf a:1 X=2 | tf a:1 X=3", "a:2 X=3"},
		{"a removal stays", "tf a:1; tf a:1 ADMIN=1 unsent; ci a:2 ADMIN=1; tf a:1", "a:2"},
		{"a field that the release had lost stays", "tf a:1 X=1; ci a:2; tf :1", "a:2 X=1"},
		{"not a sidecar that the code took back", "tf a:1 s:1; tf a:1 s:2; ci a:2 s:2; tf a:1 s:1", "a:2 s:1"},
		{"not a sidecar that the code moved on", "tf a:1 s:1; ci a:2 s:1; tf a:1 s:2", "a:2 s:2"},
		{"a sidecar of the release's", "tf a:1; ci a:2 s:1; tf a:1 X=1", "a:2 s:1 X=1"},
		{"what an undone apply had added", "tf a:1; ci a:2; tf a:1 A=1; console :2; tf a:1 A=1 B=1", "a:2 A=1 B=1"},
		{"an old image that is spelled anew", "tf a:1; ci a:2; tf a:1 X=1 | tf a:1@sha256:1 X=2", "a:2 X=2"},
		{"a new container with the old image", "tf a:1; ci a:2; tf a:1 a:1", "a:2 a:2"},
		{"one that the release had too", "tf a:1; ci a:2 a:2; tf a:1 a:1", "a:2 a:2"},
		{"a renamed container", "tf a:1; ci a:2 V=2; tf web>a:1", "a:2 V=2"},
		{"a person's rollback, whole", "tf a:1 X=1; tf a:1 X=2; ci a:2 X=2; console :1", "a:2 X=2"},
		{"an overwrite's stamps, and no other field", "ci a:1 V=1; ci a:2 V=2 Q=1; ci a:3 V=3 Q=1; tf nginx:1", "a:3 V=3"},
		{"both changed a field", "tf a:1 X=1; ci a:2 X=2; tf a:1 X=3", "conflict"},
		{"or a later apply did", "tf a:1 X=1; ci a:2 X=2; tf :1 | tf a:1 X=3", "conflict"},
		{"both changed a size", "tf a:1; ci a:2 memory=512; tf a:1 cpu=256", "conflict"},
		{"the apply changed the platform", "tf a:1; ci a:2; tf a:1 arch=ARM64", "conflict"},
		{"or only spelled it out", "tf a:1; ci a:2; tf a:1 arch=X86_64", "a:2"},
		{"the release did, and the apply has a new sidecar", "tf a:1; ci a:2 arch=ARM64; tf a:1 s:1", "conflict"},
	})
}
