package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
)

// JudgedEarlier stands in State.Judged for a move that an earlier release of
// revguard judged. Its verdict stands, whatever today's rules would say.
const JudgedEarlier = "earlier"

// nothingFound stands there for a deployment that raises nothing, and provisional for one that is to be judged again.
const nothingFound, provisional = "-", "?"

const (
	// lateEvent is how long after a deployment its CloudTrail event is still expected.
	lateEvent = 10 * time.Minute
	// liftsWithin is how long after a move a writer that becomes known can lift its hold.
	liftsWithin = time.Hour
	// standsAfter is the age from which a verdict on a known writer's move is not made
	// again once there is an archive, which may have thinned out what the verdict rested on.
	standsAfter = 2 * time.Hour
)

// judgeMoves raises, revises or withdraws the finding of each recent move.
func (d *decision) judgeMoves() {
	for i, entry := range d.timeline {
		was := d.before.Judged[entry.Key]
		if was != "" {
			d.Judged[entry.Key] = was
		}
		c := d.find(func(c finding.Tracked) bool { return c.Key == entry.Key })
		stands := was == JudgedEarlier || was != "" && len(d.Past) > 0 && entry.By.Known() && d.now.Sub(entry.Start) > standsAfter
		if stands && (c == nil || !c.Pending) {
			continue
		}
		if !d.concerns(entry) {
			d.Judged[entry.Key] = cmp.Or(was, nothingFound)
			continue
		}
		m, known := d.assess(i)
		if d.Mode == Guarding && !d.ignored() && (m.baseline >= 0 || !d.Subject.IsJob()) || m.kind.Guarded() {
			d.askWriter(m.at)
		}
		switch {
		case known:
			d.judgeMove(m, c)
		case d.now.Sub(entry.Start) > lateEvent:
			d.Judged[entry.Key] = cmp.Or(was, nothingFound)
		default:
			d.dueBy(d.now.Add(time.Minute)) // Nothing else may prompt another look when its revision is known.
		}
	}
}

// assess classifies a move of the timeline, with the rules for revguard's own.
func (d *decision) assess(i int) (move, bool) {
	m, known := d.history.classify(d.history.Recent + i)
	if m.Purpose == "" {
		return m, known
	}
	own := move{Deployment: m.Deployment, to: m.to, at: m.at, baseline: m.baseline, role: m.role}
	if lost, ok := d.overwritten(i); ok {
		own.kind, own.from, own.overwrote, own.losses = finding.Rollback, lost.Revision, true, []swap{{owner: owner{Writer: lost.By, at: -1}}}
		return own, !lost.Revision.IsZero()
	}
	switch {
	case m.Purpose == fact.ForRepair:
		return own, true
	case m.kind == "" && i > 0:
		m.kind, m.from, m.losses = finding.Rollback, d.timeline[i-1].Revision, []swap{{owner: owner{at: -1}}}
	}
	return m, known
}

// overwritten returns a deploy that landed between revguard's read and the write
// that made deployment i. UpdateService has no compare-and-set to prevent that.
func (d *decision) overwritten(i int) (fact.Deployment, bool) {
	intent := d.Intents[slices.IndexFunc(d.Intents, func(n fact.Intent) bool { return n.Purpose != fact.ToConfirm && n.Find(d.timeline) == i })]
	over := position(d.timeline, intent.Over)
	if over < 0 || over >= i-1 {
		return fact.Deployment{}, false
	}
	lost := d.timeline[i-1]
	d.needRevisions(intent.At, intent.Target)
	content := d.Revisions[lost.Revision].Content
	harmless := lost.Revision == d.timeline[over].Revision || content != "" && content == d.Revisions[intent.Target].Content
	return lost, !harmless
}

// judgeMove judges a move, whose finding so far is c or nil, unless its facts are as they were.
func (d *decision) judgeMove(m move, c *finding.Tracked) {
	if m.role == code && m.kind.Guarded() && !d.ignored() {
		for _, s := range m.losses {
			d.askWriter(s.owner.at)
		}
	}
	facts := d.signature(m)
	if d.Judged[m.Key] == facts {
		return
	}
	var lost []finding.Field
	if m.kind == finding.LostSetting {
		if lost = d.lostFields(m); len(lost) == 0 {
			m.kind = ""
		}
	}
	if m.kind != "" && c == nil && d.unexplained(m) && d.waiting(m.Start.Add(d.Settings.Settle)) {
		d.awaitsWriter = true
		return
	}
	d.Judged[m.Key] = facts
	switch {
	case m.kind == "" && c != nil:
		withdraw(c)
	case m.kind == "", c == nil && d.ignored():
	case c == nil:
		c = d.raise(m.Start, m.Key)
		c.Key = m.Key
		d.revise(c, m, lost)
	case c.Accepted.At.IsZero():
		d.revise(c, m, lost)
	}
	if !d.Subject.IsJob() && m.baseline >= 0 && !d.judgeUnshipped(m) {
		d.Judged[m.Key] = provisional
	}
}

// signature stands for the facts on which a move's verdict rests. It is stored,
// so it is made of their values alone and owes nothing to how Go lays them out.
func (d *decision) signature(m move) string {
	if m.kind == "" && m.role != pipeline {
		return nothingFound
	}
	flags := fmt.Sprintf("%t %t %t", m.Automatic, m.Unsettled, m.Confirmed)
	if m.kind.Guarded() {
		flags += strconv.FormatBool(d.history.proven(m.at, d.Revisions[m.from]))
	}
	return fact.Hash(string(m.kind), m.from.String(), m.to.String(), d.writers(m), string(m.Purpose), flags)[:12]
}

// writers stands for who is known to have made the move, what came before it and what stands in the way of its repair.
func (d *decision) writers(m move) string {
	h := d.history
	names := []string{m.By.Principal, string(m.By.Tool)}
	for _, s := range m.losses {
		names = append(names, s.owner.Principal, string(s.owner.Tool), string(s.owner.registeredWith))
	}
	for i := m.at - 1; m.kind != "" && i >= h.Recent && m.Start.Sub(h.Deployments[i].Start) < liftsWithin; i-- {
		if h.roles[i] == unknown {
			names = append(names, h.Deployments[i].Key)
		}
	}
	if i := h.unknownAfter(m.at); i >= 0 && m.role == code && m.kind.Guarded() && h.Deployments[i].Start.Sub(m.Start) < liftsWithin {
		names = append(names, h.Deployments[i].Key)
	}
	return fact.Hash(names...)[:12]
}

// unexplained reports whether an event that is still on its way could say who
// made a move or a deployment just before it, or in what order.
func (d *decision) unexplained(m move) bool {
	h := d.history
	for i := m.at - 1; m.kind != finding.Recovery && i >= h.Recent && m.Start.Sub(h.Deployments[i].Start) < lateEvent; i-- {
		if entry := h.Deployments[i]; !entry.By.Known() && !entry.Automatic && !h.restart(i) && !d.beforeInstallation(entry.Start) {
			return true
		}
	}
	return !m.By.Known() && !m.Automatic || m.Unsettled
}

// revise brings a finding into line with its move. Lost has the fields of a lost-setting.
func (d *decision) revise(c *finding.Tracked, m move, lost []finding.Field) {
	if c.Withdrawn || c.Kind == finding.Recovery {
		c.Withdrawn, c.State = false, finding.Open // It was closed as something else.
	}
	// A pause that begins before the guard has first spoken counts as covering the move.
	paused := d.Control.Paused(d.Subject, m.Start) || c.Kind == "" && d.Control.Paused(d.Subject, d.now) || c.Repair == finding.Paused && c.Severity == finding.Info

	if c.Kind != m.kind {
		c.Changes = nil
	}
	setRevisions(c, m.from, m.to)
	c.Kind, c.By, c.Automatic, c.Unmovable, c.Severity = m.kind, m.By, m.Automatic, d.unmovable(), m.severity()
	c.Owner, c.Until, c.Fields = fact.Writer{}, nil, nil
	for _, s := range m.losses {
		if c.Owner = cmp.Or(c.Owner, s.owner.Writer); s.container != "" {
			if c.Until == nil {
				c.Until = map[string]string{}
			}
			c.Until[s.container] = s.to.name
		}
	}
	switch {
	case m.kind == finding.LostSetting:
		noteFields(c, lost)
	case m.kind.Repairable() && !c.Repair.Attempted():
		base := d.mergeBase(m)
		keep := slices.Compact(slices.Sorted(slices.Values(append(d.fieldsToKeep(m, base), c.Plan.Keep...))))
		c.Plan = finding.Plan{Source: m.from, Base: base, Conflict: base.IsZero(), Keep: keep}
	}
	if !m.overwrote && (m.Purpose == fact.ForRollback || m.kind != finding.Recovery && (paused || d.trusted(m))) {
		c.Severity, c.State = finding.Info, finding.Closed
	}
	if c.Kind == finding.Recovery {
		c.State = finding.Closed
	}
	if !c.Repair.Attempted() {
		d.reviseHold(c, m)
	}
}

// reviseHold has a new finding put to the holds. One that is held is let go only
// if it lacked a proof, and a writer has become known.
func (d *decision) reviseHold(c *finding.Tracked, m move) {
	lacking := slices.Contains([]finding.Repair{finding.UnknownCaller, finding.SameWriter, finding.ByHand, finding.MayBeMeant}, c.Repair)
	lifted := lacking && c.Writers != d.writers(m) && d.now.Sub(m.Start) < liftsWithin
	if c.Writers, c.Proofs = d.writers(m), nil; c.Kind.Guarded() && c.Severity != finding.Info && !m.overwrote {
		c.Proofs = d.proofs(m)
	}
	switch {
	case !c.Kind.Guarded():
		settle(c, "", "")
	case c.Repair == "" || c.Pending || lifted:
		c.Pending = true
	default:
		// The new facts may give an earlier reason to hold back.
		(&repairCase{decision: d, finding: c, move: m}).held()
	}
}

// withdraw takes back a finding that a late fact has disproved. One that was
// acted on stands.
func withdraw(c *finding.Tracked) {
	if !c.Repair.Attempted() {
		c.Withdrawn, c.State, c.Pending = true, finding.Closed, false
	}
}
