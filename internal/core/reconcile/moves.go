package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/state"
	"revguard/internal/core/verdict"
)

const (
	// lateEvent is how long after a deployment its CloudTrail event is still expected.
	lateEvent = 10 * time.Minute
	// liftsWithin is how long after a move a writer that becomes known can lift its hold.
	liftsWithin = time.Hour
	// standsAfter is the age from which a verdict on a known writer's move is not made again.
	standsAfter = 2 * time.Hour
)

// judgeMoves raises, revises or withdraws the finding of each recent move whose facts have changed.
func (d *decision) judgeMoves() {
	facts := ""
	for i, entry := range d.timeline {
		facts = d.signature(facts, entry)
		was, age := d.before.Judged[entry.Key], d.now.Sub(entry.Start)
		if was != "" {
			d.Judged[entry.Key] = was
		}
		c := d.find(func(c finding.Tracked) bool { return c.Key == entry.Key })
		if was == state.JudgedEarlier || was != "" && entry.By.Known() && age > standsAfter {
			continue
		}
		if !d.concerns(entry) {
			if d.Judged[entry.Key] = facts; was != facts && d.rules.RoleOf(entry.By) == blame.Person && d.Mode == Guarding {
				d.blame() // A person's change from before installation may still be there.
			}
			continue
		}
		if d.Mode == Guarding && !d.ignored() && (i > 0 || !d.Subject.IsJob()) {
			d.askWriter(i)
		}
		// A later deployment's writer can hold a repair too.
		if was != facts || c != nil && c.Repair == finding.UnknownCaller && age < liftsWithin {
			d.judgeMove(i, c, facts)
		}
	}
}

// signature stands for the facts on which a move's verdict rests: its own, and those before it.
// It is stored, so it is made of their values alone and owes nothing to how Go lays them out.
func (d *decision) signature(before string, e fact.Deployment) string {
	revision := d.Revisions[e.Revision]
	parts := []string{
		before, e.Key, string(revision.Content), string(revision.RegisteredBy.Tool), e.By.Principal,
		string(e.By.Tool), e.StoppedBy.Principal,
		string(e.Purpose), fmt.Sprint(e.Outcome == fact.Failed, e.Outcome == fact.Unstarted, e.Automatic, e.Unsettled, e.Confirmed),
	}
	if e.Echo {
		parts = append(parts, "echo")
	}
	return fact.Hash(append(parts, e.Pushes.Digests()...)...)[:12]
}

// assess returns the ith move of the timeline with its verdict, by the rules for revguard's own too.
func (d *decision) assess(b *blame.Blame, i int) (m blame.Move, v verdict.Verdict, overwrote bool) {
	m = b.Moves[len(d.Past)+i]
	if lost, ok := d.overwritten(i); ok {
		return m, verdict.Verdict{
			Kind: finding.Rollback, Severity: finding.Warning, From: lost.Revision, Owner: lost.By, Plan: verdict.Whole(m),
		}, true
	}
	// A job that follows a family also moves with a service's own revision, and with the copy that its repair registers.
	expected := m.Echo || m.Followed() && slices.ContainsFunc(d.Intents, func(n fact.Intent) bool { return n.Target == m.Revision })
	if m.Known() && m.Purpose != fact.ForRepair && !expected {
		v = verdict.Of(d.rules, m)
	}
	if m.Purpose == fact.ForRollback && v.Kind == "" && i > 0 {
		v = verdict.Verdict{Kind: finding.Rollback, From: d.timeline[i-1].Revision}
	}
	return m, v, false
}

// overwritten returns a deploy that landed between revguard's read and the write
// that made deployment i. UpdateService has no compare-and-set to prevent that.
func (d *decision) overwritten(i int) (fact.Deployment, bool) {
	for _, intent := range d.Intents {
		if over := position(d.timeline, intent.Over); over >= 0 && over < i-1 && intent.Find(d.timeline) == i {
			lost := d.timeline[i-1]
			content := d.Revisions[lost.Revision].Content
			return lost, lost.Revision != d.timeline[over].Revision && (content == "" || content != d.Revisions[intent.Target].Content)
		}
	}
	return fact.Deployment{}, false
}

// judgeMove judges the ith move of the timeline, whose finding so far is c or nil.
func (d *decision) judgeMove(i int, c *finding.Tracked, facts string) {
	b := d.blame()
	if b == nil {
		return
	}
	m, v, overwrote := d.assess(b, i)
	if !m.Known() && !overwrote || v.Kind != "" && v.From.IsZero() {
		if !d.waiting(slices.MinFunc([]time.Time{m.Start.Add(lateEvent), d.now.Add(time.Minute)}, time.Time.Compare)) {
			d.Judged[m.Key] = facts // Until then, nothing else may prompt another look when its revision is known.
		}
		return
	}
	if v.Kind.Guarded() && d.Mode == Surveying {
		d.askWriter(i)
	}
	unread := d.failure != "" || d.Mode == Guarding && d.Control.BackfilledAt.IsZero() && m.Mover.Role == blame.Code
	unread = unread && d.now.Sub(m.Start) < liftsWithin && d.waiting(d.now.Add(time.Minute))
	if !d.ignored() && d.askRegistrants(m) || unread {
		facts = state.Provisional
	}
	// A job that follows a family waits too, since the repair of a service may be about to move it.
	early := c == nil && (!m.Waiting || !d.answers(finding.NewID(m.Start, d.Subject, m.Key)))
	news := v.Kind != "" || len(m.PassedBy) > 0
	if news && early && (d.unexplained(i, m) || d.failure != "" || m.Followed()) && d.waiting(m.Start.Add(d.Settings.Settle)) {
		if v.Kind.Guarded() && !d.ignored() {
			d.failedBefore(m)
		}
		return
	}
	if v.Kind != "" && c == nil && m.Followed() && !d.fresh() {
		return // That look shows whether a service runs the same, or the copy was for one.
	}
	d.Judged[m.Key] = facts
	switch {
	case v.Kind == "" && c != nil:
		withdraw(c)
	case v.Kind == "", c == nil && d.ignored():
	case c == nil:
		c = d.raise(m.Start, m.Key)
		c.Key = m.Key
		fallthrough
	case c.Accepted.At.IsZero():
		d.revise(c, m, v, overwrote)
	}
	if m.Mover.Role != blame.Code && !unread {
		d.raiseUnshipped(m, m.Revision)
	}
}

// revise brings a finding into line with its move's verdict.
func (d *decision) revise(c *finding.Tracked, m blame.Move, v verdict.Verdict, overwrote bool) {
	if c.Withdrawn || c.Kind == finding.Recovery {
		c.Withdrawn, c.State = false, finding.Open // It was closed as something else.
	}
	// A pause that begins before the guard has first spoken counts as covering the move.
	paused := m.Accepted || d.Control.PausedByName(d.Subject, m.Start) || c.Kind == "" && d.Control.PausedByName(d.Subject, d.now)
	if c.Kind != v.Kind {
		c.Changes = nil
	}
	setRevisions(c, v.From, m.Revision)
	c.By, c.Automatic, c.Unmovable, c.Until, c.Displaced = m.By, m.Automatic, d.unmovable(), v.Until(), m.Displaced()
	noteVerdict(c, v)
	c.Stopping = c.Gate == finding.Stopped // Only now may its edits be known for the code's.
	if !overwrote && (m.Purpose == fact.ForRollback || v.Kind != finding.Recovery && (paused || verdict.Trusted(d.rules, m))) {
		if c.Severity, c.State = finding.Info, finding.Closed; paused {
			d.noteAccepted(m.Key, fact.Writer{})
		}
	}
	if v.Kind == finding.Recovery || v.Severity == finding.Info {
		c.State = finding.Closed
	}
	switch {
	case c.Repair.Attempted(), c.Repair == finding.AtHook, c.Gate == finding.Waiting:
	case overwrote:
		settle(c, finding.NotInfrastructure, v.From.String()+" was deployed between revguard's read and its write, and was overwritten")
	case !v.Kind.Guarded():
		c.Proofs = nil
		settle(c, "", "")
	default:
		d.reviseHold(c)
	}
}

// mostFields bounds the fields that a finding describes. Its repair has them all.
const mostFields = 20

func noteVerdict(c *finding.Tracked, v verdict.Verdict) {
	c.Kind, c.Severity, c.Owner, c.Plan, c.Fields = v.Kind, v.Severity, v.Owner, v.Plan, v.Fields[:min(len(v.Fields), mostFields)]
}

// reviseHold has a new finding put to the holds. One that is held is let go only
// if a writer has become known. Other new facts can only give an earlier reason.
func (d *decision) reviseHold(c *finding.Tracked) {
	k, _ := d.caseOf(*c)
	lacking := slices.Contains([]finding.Repair{finding.UnknownCaller, finding.SameWriter, finding.ByHand, finding.MayBeMeant}, c.Repair)
	if writers := k.Writers(); c.Repair == "" || c.Pending || lacking && c.Writers != writers && d.now.Sub(c.Time) < liftsWithin {
		c.Pending, c.Writers = true, writers
		return
	}
	k.Now = c.Time
	if hold := k.HoldUnread(); verdict.Precedes(hold.Reason, c.Repair) || lacking && hold.Reason != "" && hold.Reason != c.Repair {
		settle(c, hold.Reason, hold.Detail)
		c.Proofs = k.Conditions()
	}
}

// withdraw takes back a finding that a late fact has disproved. One that was acted on stands.
func withdraw(c *finding.Tracked) {
	if !c.Repair.Attempted() {
		c.Withdrawn, c.State, c.Pending = true, finding.Closed, false
	}
}

// raiseUnshipped raises a finding, once, for each of the code's revisions whose edits a move leaves out of a release.
func (d *decision) raiseUnshipped(m blame.Move, release fact.Ref) {
	for _, v := range verdict.Unshipped(m, d.Revisions) {
		if d.ignored() || d.Subject.IsJob() || v.From.Below(d.PassedBy.Step(1)) {
			continue
		}
		c := d.raise(m.Start, "unshipped "+v.From.String())
		c.From, c.To, c.By, c.Unmovable, d.PassedBy = v.From, release, cmp.Or(m.By, v.Owner), d.unmovable(), v.From
		if noteVerdict(c, v); d.Control.PausedByName(d.Subject, m.Start) {
			c.Severity, c.State = finding.Info, finding.Closed
		}
	}
}
