package teams_test

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"revguard/test/teams"
)

var (
	first  = flag.Uint64("seed", 1, "the first seed")
	count  = flag.Uint64("seeds", 0, "how many teams to play, in place of the quick set")
	faulty = flag.Bool("faults", false, "inject the soak's faults")
)

// An ordinary test run plays so many teams, and the first few of them again with faults.
const quick, quickWithFaults = 40, 6

// found are seeds that show a bug too rare for the quick set to meet.
var found = []uint64{
	106,  // Taking the code's first recorded revision for an edit, and so dropping a release's setting.
	118,  // Not telling of a lost setting whose first writer is unknown.
	121,  // Taking a revision that the code only deployed for its own.
	182,  // Taking one pipeline's setting for the code's.
	211,  // Repairing one of two containers that share an image.
	223,  // Withdrawing a finding once the archive had thinned out its grounds.
	619,  // Not asking CloudTrail who made a setting.
	751,  // Not telling of settings that a re-release passed by.
	1071, // Taking a setting of the code's for the pipeline's that shipped it.
	1370, // Holding a person's old change against a pipeline that has long overruled it.
	1489, // Not telling when an apply ships a failed release that a person had left.
	1528, // Not seeing an edit in code that pins :latest to the image that it meant.
	1642, // Taking the code's own old value for a new one, where its earlier calls are unknown.
	1717, // Taking a pipeline for a stranger, once the archive had thinned out its deploys.
	1852, // Taking the code's repeated value for a choice, once the archive had thinned out its earlier moves.
	1855, // Taking it that the code never shipped, where it shares a role and no call is known.
	1955, // Taking the code's repeated value for a choice, when its last tries had failed.
}

type game struct {
	seed   uint64
	faulty bool
}

func games() (all []game) {
	if *count == 0 {
		for _, seed := range found {
			all = append(all, game{seed: seed})
		}
		return slices.Concat(all, series(quick, false), series(quickWithFaults, true))
	}
	return series(*count, *faulty)
}

func series(n uint64, faulty bool) (all []game) {
	for i := range n {
		all = append(all, game{*first + i, faulty})
	}
	return all
}

func TestTheGuardDoesWhatTeamsMeant(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	var mu sync.Mutex
	total := teams.Tally{}
	t.Run("seed", func(t *testing.T) {
		for _, g := range games() {
			name := fmt.Sprint(g.seed)
			if g.faulty {
				name += " with faults"
			}
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				result, err := teams.Run(t.Context(), g.seed, g.faulty)
				if result != nil && *count == 1 {
					fmt.Println(result.Narration)
				}
				if err != nil {
					t.Fatal(err)
				}
				for _, violation := range result.Violations {
					t.Error(violation)
				}
				mu.Lock()
				defer mu.Unlock()
				total.Add(result.Tally)
				for _, missed := range result.Missed {
					fmt.Printf("seed %s: not repaired: %s\n", name, missed)
				}
			})
		}
	})
	fmt.Println(total)
	if len(games()) < quick {
		return
	}
	if share := total.RepairedWithProof(); share < 0.95 {
		t.Errorf("%.1f%% of the accidents with proof were repaired, want 95%%", 100*share)
	}
	for _, untried := range total.Untried() {
		t.Errorf("no team had: %s", untried)
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	var narrations [2]string
	for i := range narrations {
		result, err := teams.Run(t.Context(), 7, true)
		if err != nil {
			t.Fatal(err)
		}
		narrations[i] = result.Narration
	}
	if diff := cmp.Diff(narrations[0], narrations[1]); diff != "" {
		t.Error(diff)
	}
}
