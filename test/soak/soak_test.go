package soak_test

import (
	"flag"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"revguard/test/soak"
)

var (
	first = flag.Uint64("seed", 1, "the first seed")
	count = flag.Uint64("seeds", 0, "how many seeds to play, in place of the quick set")
	logs  = flag.Bool("logs", false, "print the functions' logs")
)

// quick is how many seeds an ordinary test run plays.
const quick = 24

// found are seeds that show a bug too rare for the quick set to meet.
var found = []uint64{600210, 600623, 600972, 700510, 1100703, 1100967, 1300096, 1300110, 1300431, 1300603, 1500452, 1800265, 1800288}

func TestNoPromiseIsBrokenUnderFaults(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1600)) // A seed makes much garbage and keeps little.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(4 << 30))
	runtime.MemProfileRate = 0
	seeds, n := found, uint64(quick)
	if *count > 0 {
		seeds, n = nil, *count
	}
	for i := range n {
		seeds = append(seeds, *first+i)
	}
	var mu sync.Mutex
	totals := map[string]int{}
	t.Run("seed", func(t *testing.T) {
		for _, seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				outcome, err := soak.Run(t.Context(), seed)
				if err != nil {
					t.Fatal(err)
				}
				for _, violation := range outcome.Violations {
					t.Error(violation)
				}
				switch {
				case n == 1:
					t.Log(outcome.Narrate(""))
				case t.Failed():
					t.Log(outcome.Narrate(outcome.Violations[0]))
				}
				if *logs {
					t.Log(outcome.Stack.Logs())
				}
				mu.Lock()
				defer mu.Unlock()
				tally(totals, outcome)
			})
		}
	})
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		t.Logf("%7d %s", totals[name], name)
	}
	// A set of seeds that never meets these proves nothing about them.
	for _, name := range []string{
		"event lost", "event late", "event reordered", "event doubled", "throttling", "stale read", "success reported as failure",
		"crash after a write", "two workers at once", "sink down", "write RegisterTaskDefinition", "write UpdateService", "compared",
		"plain accident repaired", "sink down in an incident", "deployment by operator", "stopped at the gate", "guard dead",
	} {
		if n >= quick && totals[name] == 0 {
			t.Errorf("no seed had: %s", name)
		}
	}
}

func tally(totals map[string]int, outcome *soak.Outcome) {
	for name, n := range outcome.Counts {
		totals[name] += n
	}
	for _, f := range outcome.Report.Findings {
		totals[strings.TrimSpace(fmt.Sprint("finding ", f.Kind, " ", f.Repair))]++
	}
	for _, write := range outcome.Report.Writes {
		totals["write "+write]++
	}
	totals["withdrawn"] += len(outcome.Report.Withdrawn)
	for _, d := range outcome.Stack.Sandbox.Deployments() {
		totals["deployment by "+d.Caller.Principal]++
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	var accounts [2]string
	for i := range accounts {
		outcome, err := soak.Run(t.Context(), 7)
		if err != nil {
			t.Fatal(err)
		}
		accounts[i] = outcome.Narrate("") + outcome.Stack.Logs() + fmt.Sprint(outcome.Counts, outcome.Report.Messages, len(outcome.Stack.Sandbox.Calls()))
	}
	if diff := cmp.Diff(accounts[0], accounts[1]); diff != "" {
		t.Error(diff)
	}
}
