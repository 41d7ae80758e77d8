// Package state defines what the ledger stores about a subject, and what each decision starts from.
package state

import (
	"slices"
	"time"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
)

// Subject is what is remembered about a service, a job or a family.
type Subject struct {
	fact.Evidence
	// Checkpoint is the blame where the service's archive ends.
	Checkpoint blame.Checkpoint
	// Findings are those that new facts could still change.
	Findings []finding.Tracked
	Notes
	Budget fact.Budget
}

// Notes are what one decision leaves for the next, and for those who list subjects.
type Notes struct {
	// Due is when to decide again, or zero if nothing is waited for. It is in the past while there are facts to judge.
	Due time.Time `json:"due,omitzero"`
	// Judged stands, for each recent move, for the facts that it was judged on.
	// Only new facts reopen the question; new settings do not.
	Judged map[string]string `json:"judged,omitempty"`
	// Trouble has, for each recent move that went back, the last task of each revision to fail before it. ECS soon forgets those.
	Trouble map[string][]fact.FailedTask `json:"trouble,omitempty"`
	// Recheck says that no event will tell when a finding is over, so that each sweep should ask.
	Recheck bool `json:"recheck,omitempty"`
	// Patched names the images and fields that a person has set, and that the next apply will take away.
	Patched []string `json:"patched,omitempty"`
}

// JudgedEarlier stands in Judged for a move that an earlier release of revguard
// judged. Its verdict stands, whatever today's rules would say.
const JudgedEarlier = "earlier"

// Provisional stands there for a move that is to be judged again.
const Provisional = "?"

// Live reports whether new facts could still change a finding, so that the next decision needs it.
func (s Subject) Live(c finding.Tracked, now time.Time) bool {
	switch {
	case c.State == finding.Open, c.Pending, c.Kind.Lasting() && !c.Left:
		return true
	case c.Kind == finding.Noop, c.Kind == finding.RefusedCall:
		return now.Sub(c.Time) < 2*finding.FoldWindow
	default:
		repairing := slices.ContainsFunc(s.Intents, func(n fact.Intent) bool { return n.Finding == c.ID })
		return repairing || s.Judged[c.Key] != ""
	}
}

// Settled reports whether a deployment needs no more decisions, so that it may be archived.
func (s Subject) Settled(entry fact.Deployment) bool {
	return s.Judged[entry.Key] != "" && !slices.ContainsFunc(s.Findings, func(c finding.Tracked) bool {
		return c.Key == entry.Key && (c.Pending || c.Repair == finding.StackBusy && c.State == finding.Open)
	})
}
