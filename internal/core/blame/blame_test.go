package blame_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/test/history"
)

type row struct{ why, history, want string }

// table folds each history, and compares what describe says of its blame and its last move.
func table(t *testing.T, describe func(*blame.Blame, blame.Move) []string, rows []row) {
	t.Helper()
	for _, r := range rows {
		b := blame.Fold(blame.Checkpoint{}, history.Rules, history.Parse(r.history))
		if got := strings.Join(describe(b, b.Moves[len(b.Moves)-1]), " "); got != r.want {
			t.Errorf("%s (%s): got %q, want %q", r.why, r.history, got, r.want)
		}
	}
}

// setters says who set the first container's image and each of its variables.
func setters(b *blame.Blame, _ blame.Move) []string {
	words := []string{b.Live().Images["c0"].Setter.By.Principal}
	for _, s := range b.Settings() {
		if name := history.Short(s.Part.Field()); name != string(s.Part.Field()) {
			words = append(words, name+":"+s.Setter.By.Principal)
		}
	}
	return words
}

func TestAValueIsSetByWhoeverBroughtItFirst(t *testing.T) {
	table(t, setters, []row{
		{"a release copies a setting", "tf a:1 X=1; ci a:2 X=1 Q=1", "ci Q:ci X:infra"},
		{"the code copies a release", "tf a:1; ci a:2 Q=1; tf a:2 Q=1 X=1", "ci Q:ci X:infra"},
		{"a release ships what the code registered", "tf a:1; tf a:1 X=1 unsent; ci a:2 X=1", "ci X:infra"},
		{"a release ships what a person registered", "tf a:1; console a:1 H=1 unsent; ci a:2 H=1", "ci H:oncall"},
		{"a release ships what the code gave another service", "tf a:1; tf a:1 X=1 elsewhere; ci a:2 X=1", "ci X:infra"},
		{"a release ships what an unknown tool registered", "tf a:1; ?other a:1 X=1 unsent; ci a:2 X=1", "ci X:other"},
		{"long before", "tf a:1; tf a:1 X=1 unsent; ci a:2 X=1" + strings.Repeat("; tf a:1 unsent", 25), "ci X:infra"},
		{"the code deploys what a pipeline registered", "tf a:1; ci a:2 Q=1 unsent; tf :2", "ci Q:ci"},
		{"the code named the image first", "tf a:1; tf a:2 unsent; ci a:2", "infra"},
		{"a person returns to a release", "tf a:1; ci a:2 V=2; ci a:3 V=3; console :2", "ci V:ci"},
		{"a person chooses an old value anew", "tf a:1 X=1; tf a:1 X=2; console a:1 X=1", "infra X:oncall"},
		{"a person removes a setting", "tf a:1 X=1; console a:1", "infra X:oncall"},
		{"a pipeline's slip sets nothing", "tf a:1 X=1; ci a:2", "ci X:"},
		{"a repair sets nothing", "tf a:1; ci a:2 Q=1; tf a:1 X=1; guard a:2 Q=1 X=1", "ci Q:ci X:infra"},
		{"a failed rollout is not live", "tf a:1; ci a:2 Q=1 failed", "infra"},
		{"a renamed container keeps its setters", "tf web>a:1; ci web>a:2 Q=1; tf a:2 Q=1", "ci Q:ci"},
		{"a moved tag is the deployer's", "tf a:latest#1; ci :1#2", "ci"},
	})
}

func TestTheCodesLastWord(t *testing.T) {
	table(t, func(_ *blame.Blame, m blame.Move) []string { return []string{m.Word.Revision.String()} }, []row{
		{"to register N does not count", "tf a:1; ci a:2; tf a:1 X=1", "api:1"},
		{"to have deployed it does", "tf a:1; tf a:1 X=1; ci a:2; tf :2", "api:2"},
		{"one that was never deployed", "tf a:1; ci a:2; tf a:2 unsent; tf a:1", "api:3"},
		{"not one for another service", "tf a:1; ci a:2; tf a:2 elsewhere; tf a:1", "api:1"},
		{"however many those are", "tf a:1; ci a:2; tf a:2 unsent; " + strings.Repeat("tf a:2 elsewhere; ", 25) + "tf a:1", "api:3"},
		{"one that failed", "tf a:1; tf a:2 failed; tf :1", "api:2"},
		{"one that the gate stopped", "tf a:1; ci a:2; tf a:1 X=1 unstarted; tf a:1 X=2", "api:3"},
		{"another's revision that it deployed", "tf a:1; ci a:2 unsent; tf :2; tf :1", "api:2"},
		{"under any role", "laptop a:1; ci a:2; tf a:1", "api:1"},
		{"a stack's rollback withdraws one", "cfn a:1; ci a:2; cfn a:2 X=1; cfn :1", "api:1"},
		{"by its principal, where no call is known", "?infra a:1; ?ci a:2; tf a:1", "api:1"},
		{"none", "ci a:1; tf a:2", ""},
		{"a pipeline's is its last that ran", "tf a:1; ci a:2; gha a:3; ci a:4 failed; ci a:5", "api:3"},
	})
}

func changes(_ *blame.Blame, m blame.Move) (words []string) {
	for _, c := range m.Changes {
		how := map[bool]string{true: "edit", false: "repeat"}[c.Edit]
		if c.Lost {
			how = "lost"
		} else if c.Contested {
			how = "contested"
		}
		words = append(words, history.Short(c.Part.Field())+":"+how)
	}
	return words
}

func TestEachDifferenceIsAnEditOrARepeat(t *testing.T) {
	table(t, changes, []row{
		{"the code edits one field and repeats another", "tf a:1 X=1; ci a:2 X=1 Q=1; tf a:2 X=2", "Q:lost X:edit"},
		{"both changed one", "tf a:1 X=1; ci a:2 X=2; tf a:1 X=3", "X:contested"},
		{"the code edits what it had taken on", "tf a:1; ci a:2 Q=1; tf a:2 Q=1; tf a:2 Q=2", "Q:edit"},
		{"the code removes what a release shipped for it", "tf a:1; tf a:1 X=1 unsent; ci a:2 X=1; tf a:1", "X:edit"},
		{"a repeat over its own", "tf a:1 X=1; tf a:1 X=2; tf a:2 X=2; console :1; tf a:2 X=2 Y=1", "X:repeat Y:edit"},
		{"a release copies a patch that an apply had wiped", "tf a:1; console a:1 H=1; tf :1; ci a:2 H=1", "H:lost"},
		{"or had put the code's value over", "tf a:1 H=1; console a:1 H=2; tf :1; ci a:2 H=2", "H:lost"},
		{"or that a person had since gone back past", "tf a:1; ci a:2; console a:2 H=1; tf a:2; console :1; ci a:3 H=1", "H:lost"},
		{"a release ships what a person only registered", "tf a:1; console a:1 H=1 unsent; ci a:2 H=1", "H:repeat"},
		{"a pipeline puts the patch back, and releases nothing", "tf a:1; console a:1 H=1; tf :1; ci a:1 H=1", "H:repeat"},
		{"a release has it, and the newest revision had not", "tf a:1; console a:1 H=1; tf a:1 X=1; ci a:2 X=1 H=1", "H:repeat"},
		{"a release repeats over a hotfix what the code has since taken on", "tf a:1 X=1; ci a:2 X=2; console a:2 X=3; tf a:1 X=2 unsent; ci a:3 X=2", "X:lost"},
		{"a release has the code's earlier value, in a renamed container",
			"tf web>a:1 X=1; ci web>a:2 X=1; tf web>a:2 X=2; tf web>a:2 X=3; tf app>a:2 X=3; ci app>a:3 X=2", "X:lost"},
		{"the code, whose last word is not known, replaces a stamp", "ci a:1 V=1; ci a:2 V=2; ci a:3 V=3; tf a:3 V=0", "V:lost"},
		{"or brings an earlier value back", "ci a:1 X=1; ci a:1 X=2; tf a:1 X=1 Y=1", "X:lost Y:edit"},
		{"a pipeline goes on sending a patch that its person ended", "tf a:1; console a:1 H=1; console :1; ci a:2 H=1; tf :1; ci a:3 H=1", "H:lost"},
		{"a first release drops a field", "tf a:1 X=1; ci a:2", "X:lost"},
		{"a later one drops what it had only carried", "tf a:1 X=1; ci a:2 X=1; ci a:3", "X:lost"},
		{"or what the code has dropped too", "tf a:1 X=1; ci a:2 X=1; tf a:1 unsent; ci a:3", "X:edit"},
		{"a release that was gone back to keeps what a later one dropped", "tf a:1; ci a:2 Q=1; ci a:3; console :2; tf :1", "Q:lost"},
		{"a release repeats over a hotfix what no call had shown it to set", "?ci a:1 X=1; ci a:2 X=1; console a:2 X=2; ci a:3 X=1", "X:lost"},
		{"or over the code's edit", "?ci a:1 X=1; ci a:2 X=1; tf a:2 X=2; ci a:3 X=1", "X:lost"},
		{"pipelines are one writer", "tf a:1; ci a:2 Q=1; gha a:3", "Q:repeat"},
		{"a release repeats over the code's edit", "tf a:1 X=1; ci a:2 X=1; tf a:2 X=2; ci a:3 X=1", "X:lost"},
		{"or over its removal", "tf a:1 X=1; ci a:2 X=1; tf a:2; ci a:3 X=1", "X:lost"},
		{"a release restores what an apply took", "tf a:1 X=1; ci a:2 X=2; tf a:2 X=1 Y=1; ci a:3 X=2 Y=1", "X:repeat"},
		{"a release ships the code's repeat over a hotfix", "tf a:1 X=1; console a:1 X=9; ci a:2 X=9; tf a:1 X=1 Y=1 unsent; ci a:3 X=1 Y=1", "X:lost Y:edit"},
		{"sizes are one field", "tf a:1 memory=1; console a:1 memory=2; tf a:1 memory=1 cpu=256", "cpu and memory:edit cpu and memory:contested"},
		{"a container is one field", "tf a:1; ci a:2 s:1; tf a:2", "containers[c1]:lost"},
	})
}

func TestWhichImageIsOlder(t *testing.T) {
	table(t, func(_ *blame.Blame, m blame.Move) (words []string) {
		for _, s := range m.Swaps {
			words = append(words, []string{"unranked", "older", "newer"}[s.Order], fmt.Sprint(s.Back))
		}
		return words
	}, []row{
		{"the one that ran first", "tf a:1; ci a:2; ci a:1", "older true"},
		{"one that never ran has no age", "tf a:1; ci a:2 unsent; ci a:3; ci :2", "unranked false"},
		{"nor has one that failed", "tf a:1; ci a:2 failed; ci a:3; ci :2", "unranked false"},
		{"but the code's repeat goes back all the same", "tf a:1 failed; ci a:2; tf :1", "unranked true"},
		{"ECR goes first, whoever deploys", "tf a:1#1; ci a:3#3; ci a:2#2", "older true"},
		{"unless ECR shows the code's to be the newer", "tf a:latest#1; ci a:2#2; tf :1#3", "newer false"},
		{"one digest is one image", "tf a:latest#1; ci a:2#2; tf :1#2", ""},
		{"a tag that moves back", "tf a:live#1; ci :1#2; ci :1#1", "older true"},
		{"another container's past gives no age", "tf a:1 w:1; ci a:2 w:2; ci a:2 a:1", "unranked false"},
		{"revisions below the record stand in", "ci a:1 unsent; ci a:2; ci a:1", "older true"},
	})
}

func TestAGoodRelease(t *testing.T) {
	table(t, func(b *blame.Blame, _ blame.Move) (words []string) {
		for _, run := range b.GoodReleases() {
			words = append(words, run.Revision.String())
		}
		return words
	}, []row{
		{"latest first", "tf a:1; ci a:2; ci a:3 rolling", "api:2 api:1"},
		{"not one that has failed since", "tf a:1; ci a:2; ci a:3; ci :2 failed", "api:3 api:1"},
		{"not one that was left", "tf a:1; ci a:2; ci a:3; console :2", "api:2 api:1"},
		{"nor another revision with its image", "tf a:1; ci a:2; ci a:2 X=1; console :1", "api:1"},
		{"until it is deployed again", "tf a:1; ci a:2; console :1; ci :2", "api:2 api:1"},
		{"an accident counts for nothing", "tf a:1; ci a:2; tf :1; tf a:1 X=1; ci a:3", "api:4 api:2 api:1"},
		{"unless it was accepted", "tf a:1; ci a:2; tf :1 accepted; ci a:3", "api:3 api:1"},
		{"or said to be meant", "tf a:1; ci a:2; meant :1", "api:1"},
		{"an edit is no accident", "tf a:1; ci a:2; ci a:3; tf a:2", "api:4 api:1"},
	})
}

func TestStampsAreWhatMostReleasesChange(t *testing.T) {
	table(t, func(b *blame.Blame, _ blame.Move) (words []string) {
		for _, part := range b.Stamps(b.Live().Revision) {
			words = append(words, history.Short(part.Field()))
		}
		return words
	}, []row{
		{"not one change", "tf a:1; ci a:2 V=2; ci a:3 V=3 Q=1; ci a:4 V=4 Q=1", "V"},
		{"not the code's", "tf a:1; tf a:1 X=1 unsent; ci a:2 X=1", ""},
		{"only the last five", "tf a:1; ci a:2 V=2; ci a:3 V=3; ci a:4 V=4; ci a:5 V=4; ci a:6 V=4; ci a:7 V=4", ""},
	})
}

// invent makes up a history in which every writer repeats, edits, goes back and fails.
func invent(dice *rand.Rand) string {
	steps, revisions := []string{"tf a:1 X=0"}, 1
	for range 30 {
		step := []string{"tf", "tf", "ci", "ci", "ci", "console"}[dice.IntN(6)]
		if dice.IntN(4) == 0 {
			step += fmt.Sprintf(" :%d", 1+dice.IntN(revisions))
		} else {
			revisions++
			step += fmt.Sprintf(" a:%d X=%d", 1+dice.IntN(6), dice.IntN(3)) + []string{"", " Q=1"}[dice.IntN(2)]
		}
		steps = append(steps, step+[]string{" failed", " unsent", "", "", "", "", "", ""}[dice.IntN(8)])
	}
	return strings.Join(steps, ";")
}

func TestAStoredCheckpointGivesTheSameMovesAsTheWholeHistory(t *testing.T) {
	for seed := range uint64(60) {
		dice := rand.New(rand.NewPCG(seed, 0))
		text := invent(dice)
		record := history.Parse(text)
		whole, cut := blame.Fold(blame.Checkpoint{}, history.Rules, record), 1+dice.IntN(min(16, len(record.Deployments)-1))

		stored, err := json.Marshal(blame.Advance(blame.Checkpoint{}, history.Rules, record, cut))
		var checkpoint blame.Checkpoint
		if err != nil || json.Unmarshal(stored, &checkpoint) != nil {
			t.Fatalf("%v: %s", err, stored)
		}
		record.Deployments = record.Deployments[cut:]
		rest := blame.Fold(checkpoint, history.Rules, record)
		if diff := cmp.Diff(whole.Moves[cut:], rest.Moves, cmp.AllowUnexported(blame.Move{}), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("after %d of %s: %s", cut, text, diff)
		}
		if again, _ := json.Marshal(checkpoint); string(again) != string(stored) {
			t.Fatalf("the fold changed its checkpoint")
		}
	}
}

func TestACheckpointIsBoundedAndHoldsNoValue(t *testing.T) {
	size := func(releases int) int {
		text := "tf a:0 TOKEN=hush"
		for n := range releases {
			text += fmt.Sprintf("; ci a:r%d TOKEN=hush V=hush%d", n, n)
		}
		record := history.Parse(text)
		checkpoint := blame.Advance(blame.Checkpoint{}, history.Rules, record, len(record.Deployments))
		stored, err := json.Marshal(checkpoint)
		if err != nil || strings.Contains(string(stored), "hush") || checkpoint.LastWord().Revision != (fact.Ref{Family: "api", Number: 1}) {
			t.Errorf("%v: %s", err, stored)
		}
		return len(stored)
	}
	if small, large := size(150), size(600); large > small+small/20 || large > 20<<10 {
		t.Errorf("it has %d bytes after 150 releases, and %d after 600", small, large)
	}
}
