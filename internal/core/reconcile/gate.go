package reconcile

import (
	"fmt"
	"slices"
	"time"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/verdict"
)

// This file answers a deployment that waits at the gate. It has no rule of its own:
// the verdict and the holds are those of a repair, with the deployment taken as live.

// answerMargin is how long before a hook times out the guard stops waiting for facts.
const answerMargin = 30 * time.Second

// Held is a deployment that waits at the gate.
type Held struct {
	Rollout string
	fact.Hook
	// PassAt is when it goes on if it has not been judged by then.
	PassAt time.Time
}

// Ended returns the fact that the hook has had an answer.
func (h Held) Ended(pass bool) fact.Service {
	if h.Status = fact.HookFailed; pass {
		h.Status = fact.HookPassed
	}
	return h.Facts()
}

// Facts returns the hook as a fact about its service.
func (h Held) Facts() fact.Service {
	return fact.Service{Rollouts: []fact.Rollout{{ID: h.Rollout, Hooks: []fact.Hook{h.Hook}}}}
}

// gates reports whether the subject's hook is the guard's to answer.
func (c Config) gates(s State, now time.Time) bool {
	drilling := s.Control.Drill.Subject == s.Subject && s.Control.Drill.Running(c.Site.Stack, now)
	return c.Mode != Surveying && (c.Settings.Gate.Match(string(s.Subject)) || drilling && len(c.Settings.Gate) > 0)
}

// HeldAtGate returns the subject's deployment that waits for an answer, if it has one.
func HeldAtGate(c Config, s State, now time.Time) (Held, bool) {
	if !c.gates(s, now) || !s.Service.Exists() {
		return Held{}, false
	}
	last := lastOf(s.Service.Timeline())
	hook, ok := s.Service.Gate(last.ID)
	passAt := slices.MinFunc([]time.Time{last.Start.Add(c.Settings.Settle), hook.ExpiresAt.Add(-answerMargin)}, time.Time.Compare)
	return Held{last.ID, hook, passAt}, ok && last.Waiting && hook.Status == fact.HookWaiting && now.Before(hook.ExpiresAt)
}

func lastOf(timeline []fact.Deployment) fact.Deployment {
	if len(timeline) == 0 {
		return fact.Deployment{}
	}
	return timeline[len(timeline)-1]
}

// answerGate returns the answer to a deployment that waits at the gate, or nil if
// there is none to give yet. Until there is, its finding is told to nobody.
func (d *decision) answerGate() Step {
	held, ok := HeldAtGate(d.Config, d.State, d.now)
	if !ok {
		return nil
	}
	c := d.find(func(c finding.Tracked) bool { return c.Key == held.Rollout && !c.Withdrawn })
	var gate finding.Gate
	switch {
	case c != nil && !c.Accepted.At.IsZero(), held.Asked && (c == nil || c.State == finding.Closed):
		gate = finding.Passed
	case held.Asked, c != nil && c.Kind.Gated() && d.answers(c.ID):
		gate = finding.Waiting
	case d.Mode == Guarding:
		gate = d.judgeHeld(c)
	}
	if gate == "" && !d.waiting(held.PassAt) && d.Mode == Guarding {
		gate = finding.Passed
	}
	if d.gating = held.Rollout; c != nil {
		c.Pending = gate != finding.Waiting
	}
	switch {
	case gate == "":
	case gate == finding.Waiting:
		held.Asked, c.Gate, c.Deadline = true, gate, held.ExpiresAt
		d.Service = d.Service.Merge(held.Facts())
		d.dueBy(held.ExpiresAt)
	case d.answerRefused:
		return Retry{After: retryTime, Why: "ECS refused the answer to a hook that it still shows as waiting"}
	default:
		// It is saved first, since ECS's event does not say who answered.
		held.Waved, held.Halted = gate == finding.Passed, gate == finding.Stopped
		d.Service = d.Service.Merge(held.Facts())
		return Answer{Held: held, Pass: held.Waved}
	}
	return nil
}

// answers reports whether an operator's repair or accept may be for a finding. If its deployment
// is at the gate, the operator's answer counts although the guard has yet to ask for one.
func (d *decision) answers(id string) bool {
	return d.request != nil && d.request.Purpose != fact.ForRollback ||
		d.order != nil && d.order.Finding.ID == id || slices.Contains(d.accept.IDs, id)
}

// judgeHeld decides about the last deployment, whose finding is c or nil. It returns "" while it cannot tell.
func (d *decision) judgeHeld(c *finding.Tracked) finding.Gate {
	entry, b := lastOf(d.timeline), d.blame()
	if entry.Purpose != "" || d.ignored() || !d.concerns(entry) || d.failure != "" || d.Control.Paused(d.Subject, d.now) {
		return finding.Passed
	}
	if b == nil {
		return ""
	}
	m, v, _ := d.assess(b, len(d.timeline)-1)
	switch {
	case !m.Known():
		return ""
	case !m.Mover.Sure() && (v.Kind.Gated() || d.kindIfByCode().Gated()) && c == nil:
		return "" // It depends on who made it.
	case !v.Kind.Gated(), verdict.PassesUnasked(d.rules, m):
		return finding.Passed
	case c == nil:
		return ""
	case !c.Kind.Guarded():
		return finding.Waiting
	}
	c.Pending = true
	if _, free := d.putToHolds(c); d.failure != "" {
		return finding.Passed
	} else if free && d.fresh() { // That look names the service's alarms.
		return finding.Stopped
	} else if c.Pending {
		return ""
	}
	gate := verdict.AtGate(c.Repair)
	if back := d.returnsTo(); gate == finding.Stopped && d.Revisions[back].Content != m.Baseline.Content {
		// No repair would follow, so to stop it would lose the release all the same.
		c.RepairDetail = fmt.Sprintf("%s was still rolling out, so ECS would go back to %s", c.From, back)
		return finding.Waiting
	}
	return gate
}

// kindIfByCode returns what the last move would be if infrastructure code had made it, which is the most that it can be.
func (d *decision) kindIfByCode() finding.Kind {
	supposed := *d
	supposed.timeline, supposed.folded = slices.Clone(d.timeline), map[int]*blame.Blame{}
	last := len(d.timeline) - 1
	supposed.timeline[last].By = fact.Writer{Principal: "?", Tool: fact.Terraform}
	b := supposed.blame()
	if d.need = supposed.need; b == nil {
		return ""
	}
	_, v, _ := supposed.assess(b, last)
	return v.Kind
}

// returnTime is how long ECS is given to go back from a deployment that was stopped.
const returnTime = time.Minute

// followGate brings a move's finding into line with what the gate's hook has done with its deployment.
func (d *decision) followGate(c *finding.Tracked) {
	at := d.focus(c.Key)
	if c.Key != "" && !c.Kind.Guarded() {
		c.Pending = false // Only the gate can have kept it from being told.
	}
	if at < 0 || c.Gate == "" && !d.gates(d.State, d.now) {
		return
	}
	entry := d.timeline[at]
	hook, met := d.Service.Gate(entry.ID)
	if !met || entry.Revival {
		return
	}
	switch {
	case !c.Kind.Gated() || entry.Purpose != "":
	case entry.Outcome == fact.Unstarted:
		d.followStop(c, at)
	case entry.Waiting && !d.Exists():
		c.Gate, c.Deadline, c.State = finding.Stopped, time.Time{}, finding.Closed
	case hook.Status != fact.HookWaiting || !entry.Waiting || !d.now.Before(hook.ExpiresAt):
		if !hook.Waved && hook.Status == fact.HookPassed && c.State == finding.Open && c.Repair != finding.Failed {
			Accept{IDs: []string{c.ID}, Acceptance: finding.Acceptance{At: d.now}}.close(d) // Someone chose Continue in ECS.
		}
		c.Gate, c.Deadline = finding.Passed, time.Time{}
	}
}

// followStop closes the finding of a deployment that never ran, once ECS has gone back from it. If
// ECS does not, the service is left set to that revision, and the finding is open like any other.
func (d *decision) followStop(c *finding.Tracked, at int) {
	if c.Gate != finding.Stopped {
		c.Gate, c.Deadline, c.StoppedAt, c.Stopping = finding.Stopped, time.Time{}, d.now, true
	}
	if !rolledBack(d.timeline, at) && d.timeline[at+1].Purpose != fact.ForRepair {
		c.ReplacedBy = d.timeline[at+1].Revision
	}
	switch returned := at+1 < len(d.timeline); {
	case returned && c.Repair != finding.Failed:
		if c.State = finding.Closed; c.Kind.Guarded() && c.Severity == finding.Critical {
			c.Severity = finding.Warning
		}
	case !returned && c.Stopping && d.fresh() && d.waiting(c.StoppedAt.Add(returnTime)):
		d.dueBy(d.now.Add(retryTime))
		d.gating, c.Pending = c.Key, true
	}
}

// sinceStop returns the moves after a deployment that was stopped, leaving out ECS's return from it.
func sinceStop(later []blame.Move) []blame.Move {
	if len(later) > 0 && later[0].Revival {
		return later[1:]
	}
	return later
}

// endStop reports the edits of a stopped apply as unshipped, once it is known that no repair ships them.
func (d *decision) endStop(i int) {
	c := d.Findings[i]
	if !c.Stopping || c.Pending || d.Mode != Guarding {
		return
	}
	k, ok := d.caseOf(c)
	reapplied := slices.ContainsFunc(k.Later, func(m blame.Move) bool { return m.Mover.Role == blame.Code })
	if d.Findings[i].Stopping = false; !ok || c.State != finding.Closed || reapplied {
		return
	}
	if len(k.Later) > 0 { // What has been deployed since may have some of them.
		shipped := func(e blame.Edit) bool { return !slices.Contains(k.Blame.Unshipped, e) }
		k.Move.PassedBy, c.From = slices.DeleteFunc(slices.Clone(k.Move.PassedBy), shipped), k.Blame.Live().Revision
	}
	d.raiseUnshipped(k.Move, c.From)
}

// stopsFor returns the revision to which ECS would go back, if to stop a finding's waiting deployment
// is all that its repair can or should do. Otherwise the repair's own deployment replaces that one.
func (d *decision) stopsFor(c finding.Tracked, target Target) fact.Ref {
	back, ships := d.returnsTo(), !target.SettingsFrom.IsZero() && d.Settings.Repair.Match(string(d.Subject))
	keeps := d.Revisions[back].Content == d.Revisions[c.From].Content
	if c.Gate == finding.Waiting && keeps && (!ships || target.Content == nil || len(c.Images) > 0) {
		return back
	}
	return fact.Ref{}
}

// returnsTo returns the revision of the last deployment that completed, which is where ECS goes back to.
func (d *decision) returnsTo() fact.Ref {
	for _, entry := range slices.Backward(slices.Concat(d.Past, d.timeline)) {
		if entry.Outcome == fact.Completed {
			return entry.Revision
		}
	}
	return fact.Ref{}
}

// obeyStop returns the next step of an operator's order to stop the deployment that waits.
func (d *decision) obeyStop(o Order) Step {
	held, ok := HeldAtGate(d.Config, d.State, d.now)
	switch c := d.byID(o.Finding.ID); {
	case c != nil && c.Gate == finding.Stopped:
		c.Repair, c.RepairDetail, c.RepairedTo, c.RepairedBy = finding.Done, "", o.StopsFor, o.By
		return Done{}
	case c == nil || !ok || held.Rollout != c.Key || d.answerRefused:
		return Done{Err: ErrMovedOn}
	}
	return Answer{Held: held}
}
