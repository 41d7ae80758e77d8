package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
)

const (
	// retryTime is the wait before another look at something that was in flux.
	retryTime = 10 * time.Second
	// answerTime is how long a write that got no answer may take to show.
	answerTime = 90 * time.Second
)

// FailedError means that a repair cannot be made, and that trying again will not
// help. Its text may be shown to anyone.
type FailedError struct{ Cause string }

func (e *FailedError) Error() string { return e.Cause }

// Proposal is a plan to point a subject at some content.
type Proposal struct {
	Subject fact.Subject
	Purpose fact.Purpose
	// Finding is what a repair is for.
	Finding finding.Finding
	// Current is what the subject runs, and Target what it would run.
	Current fact.Ref
	Target  Target
	// MovedSince says that Current is not the revision that the finding is about.
	MovedSince bool
	// Pinned says that a job names Current by its number.
	Pinned bool
	// UndoesMore says that a rollback would also take back what infrastructure code or a person has changed since.
	UndoesMore bool
	// StopsFor is set if all that a repair takes is to stop the deployment at the gate. ECS then goes back to it.
	StopsFor fact.Ref
	// By is the operator who confirms what the service runs, or stops a deployment.
	By fact.Writer
}

// nextRepair puts each pending finding to the holds, and returns the first that none holds back.
func (d *decision) nextRepair() *Proposal {
	for i := range d.Findings {
		c := &d.Findings[i]
		if d.resume(c); !c.Pending || d.Mode == Surveying || c.Key != "" && c.Key == d.gating || c.Repair == finding.AtHook {
			continue
		}
		switch target, free := d.putToHolds(c); {
		case !free:
		case target.Content == nil:
			settle(c, finding.Failed, fmt.Sprintf("neither ECS nor the ledger has %s", target.Source))
		case c.NeverRan() && target.Content.Fingerprint() == d.Revisions[d.Runs()[0]].Content:
			settle(c, finding.Superseded, "") // The stopped apply had nothing to ship.
		case d.blame().FailedAsRepair(target.Content.Fingerprint()):
			settle(c, finding.Failed, "an earlier repair with the same content failed its rollout")
		case !d.budget().Allows(c.ID, d.now, d.Settings.RepairsPerHour):
			d.dueBy(d.now.Add(retryTime)) // A repair that is under way has the last share, and may give it back.
		default:
			return &Proposal{Subject: d.Subject, Purpose: fact.ForRepair, Finding: c.Finding, Current: d.Runs()[0], Target: target}
		}
		if c.Pending {
			continue
		}
		if d.lookAgain(c); !d.mayHaveWritten(c.ID) {
			d.Budget = d.Budget.Refund(c.ID)
		}
	}
	return nil
}

// mayHaveWritten reports whether a deployment may be that of a finding's write which got no answer.
func (d *decision) mayHaveWritten(id string) bool {
	return slices.ContainsFunc(d.Intents, func(n fact.Intent) bool {
		since := d.timeline[position(d.timeline, n.Over)+1:]
		return n.Finding == id && slices.ContainsFunc(since, func(entry fact.Deployment) bool {
			return entry.Revision == n.Target || entry.Revision.IsZero()
		})
	})
}

// resume takes up a finding that was held for a read that failed, or for a busy stack that has settled.
func (d *decision) resume(c *finding.Tracked) {
	if c.Unread = c.Unread && c.State == finding.Open && d.now.Sub(cmp.Or(c.WaitEnded, c.Time)) < liftsWithin; c.Pending {
		return
	}
	settled := c.Repair == finding.StackBusy && c.State == finding.Open && d.Mode == Guarding && !d.stack().Busy()
	if c.Pending = settled || c.Unread && d.Mode == Guarding; !c.Pending {
		d.lookAgain(c)
	}
}

// lookAgain asks for another look at such a finding: often at first, and on times that workers share.
func (d *decision) lookAgain(c *finding.Tracked) {
	every := 20 * time.Second
	if d.now.Sub(c.Time) > 30*time.Minute {
		every = 5 * time.Minute
	}
	if c.Unread || c.Repair == finding.StackBusy && c.State == finding.Open {
		d.dueBy(d.now.Truncate(every).Add(every))
	}
}

// settle ends a finding's wait for a repair, with a result or a hold.
func settle(c *finding.Tracked, repair finding.Repair, detail string) {
	c.Pending, c.Unread, c.Repair, c.RepairDetail = false, false, repair, detail
}

// write returns the next step of a move that nothing holds back. Each write
// comes straight after a look at the live subject, and after a save that holds
// its intent and its share of the budget. Of two workers, only one can make that save.
func (d *decision) write(p Proposal) Step {
	call := Updating
	if p.Target.Active == nil {
		call = Registering // A copy is for good, so none is made for a service that has moved on.
	}
	if d.lastLook == nil || d.lastLook.Before != call {
		d.ask(ReadSubject{Before: call})
		return nil
	}
	intent := fact.Intent{Purpose: p.Purpose, Finding: p.Finding.ID, At: d.now, By: d.lastLook.Self}
	if !d.Subject.IsJob() {
		last := d.timeline[len(d.timeline)-1]
		if live, _ := d.lastLook.Service.Primary(); live.ID != last.ID {
			return Retry{After: retryTime, Why: "ECS's view of " + string(d.Subject) + " is older than its events"}
		}
		intent.Over = last.Key
	}
	if slices.ContainsFunc(d.Intents, func(n fact.Intent) bool {
		return !n.Done && d.now.Sub(n.At) < answerTime && n.Find(d.timeline) < 0
	}) {
		return Retry{After: 3 * retryTime, Why: "an earlier write to " + string(d.Subject) + " may have been made and not show yet"}
	}
	if d.Mode == Guarding && !d.drilling() {
		d.Budget = d.Budget.Reserve(p.Finding.ID, d.now)
	}
	if call == Registering {
		if c := d.byID(p.Finding.ID); c != nil {
			c.CopyAbove = fact.Ref{Family: p.Target.Content.Family(), Number: p.Target.Latest.Number}
		}
		return Register{Target: p.Target, Finding: p.Finding.ID}
	}
	intent.Target = fact.RefOf(p.Target.Active)
	d.Intents = append(d.Intents, intent)
	if c := d.byID(p.Finding.ID); c != nil && c.CopyAbove.Family == intent.Target.Family {
		// One may have been registered between the last look at the family and the copy.
		c.Hides = d.highestOriginal(c.CopyAbove, intent.Target, d.now)
	}
	return Update{Intent: intent, From: p.Current, ARN: p.Target.Active.ARN()}
}
