package soak_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"revguard/internal/sim/sandbox"
	"revguard/test/soak"
)

var (
	first = flag.Uint64("seed", 1, "the first seed")
	count = flag.Uint64("seeds", 0, "how many seeds to play, in place of the quick set")
)

// quick is how many seeds an ordinary test run plays.
const quick = 24

// found are seeds that show a bug too rare for the quick set to meet.
var found = []uint64{
	39,  // Undoing a revert that was made in the code; hiding a newer revision below a copy.
	65,  // Withdrawing a finding that was true.
	76,  // Registering a copy under a pause.
	168, // Restoring what a person deregistered, when that event is lost.
	227, // Missing an unshipped revision whose event is late.
	705, // Taking a revision that ECS does not show yet for a gap, and never judging its move.
	780, // Hiding an ACTIVE revision that lies below an inactive release.
}

func TestNoPromiseIsBrokenUnderFaults(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1600)) // A seed makes much garbage and keeps little.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(4 << 30))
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
				if n == 1 {
					t.Log(account(outcome))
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
		"plain accident repaired", "sink down in an incident", "deployment by operator",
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

// account tells what happened in one seed.
func account(outcome *soak.Outcome) string {
	const layout = "15:04:05.000"
	var text strings.Builder
	for _, call := range outcome.Stack.Sandbox.Calls() {
		if _, changes := sandbox.ServiceOf(call.Operation); changes && call.IsWrite() && call.Operation != "PutEvents" {
			fmt.Fprintf(&text, "\n%s %s %s applied=%t %.130s", call.Time.Format(layout), call.Caller, call.Operation, call.Applied, call.Body)
		}
	}
	for _, d := range outcome.Stack.Sandbox.Deployments() {
		fmt.Fprintf(&text, "\n%s %s %s %s %s by %s: %s %s", d.Time.Format(layout), d.Subject, d.ID, d.Revision, d.Cause, d.Caller, d.Outcome, d.Ended.Format(layout))
	}
	for item := range outcome.Stack.Ledger().Subjects(context.Background(), "") {
		for _, d := range item.Timeline() {
			fmt.Fprintf(&text, "\nin the ledger: %s %s %s by %s: %s", d.Start.Format(layout), item.Subject, d.Revision, d.By, d.Outcome)
		}
	}
	for _, m := range outcome.Report.Messages {
		if m.Sink == sandbox.SinkSNS {
			fmt.Fprintf(&text, "\n%s %s", m.Time.Format(layout), m.Subject)
		}
	}
	for _, f := range slices.Concat(outcome.Report.Findings, outcome.Report.Withdrawn) {
		fmt.Fprintf(&text, "\n%s %s %s %s %s to %s by %s: %s, %s %s", f.ID, f.Severity, f.Kind, f.Subject, f.From, f.To, f.By, f.State, f.Repair, f.RepairDetail)
	}
	return text.String() + "\n" + outcome.Stack.Logs()
}

func TestASeedReplaysExactly(t *testing.T) {
	var accounts [2]string
	for i := range accounts {
		outcome, err := soak.Run(t.Context(), 7)
		if err != nil {
			t.Fatal(err)
		}
		accounts[i] = account(outcome) + fmt.Sprint(outcome.Counts, outcome.Report.Messages, len(outcome.Stack.Sandbox.Calls()))
	}
	if diff := cmp.Diff(accounts[0], accounts[1]); diff != "" {
		t.Error(diff)
	}
}
