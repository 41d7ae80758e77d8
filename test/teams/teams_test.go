package teams_test

import (
	"flag"
	"fmt"
	"runtime"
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
var found = []uint64{301681, 500717, 1401159, 1700747}

// leastRepaired is a floor under the share of all accidents that are repaired, far below what
// is measured. Without it, a guard that only warned would pass.
const leastRepaired = 0.3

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
	runtime.MemProfileRate = 0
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
			})
		}
	})
	fmt.Println(total)
	if len(games()) < quick {
		return
	}
	if share := total.Repaired(); share < leastRepaired {
		t.Errorf("%.1f%% of the accidents were repaired, want at least %.0f%%", 100*share, 100*leastRepaired)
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
