package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
)

// followRepairs sets each finding's repair from what became of its last attempt.
// It reads intents, so it comes out right even if the repairer crashed.
func (d *decision) followRepairs() {
	followed := map[string]bool{}
	for _, intent := range slices.Backward(d.Intents) {
		c := d.byID(intent.Finding)
		i := intent.Find(d.timeline)
		if c == nil || followed[c.ID] || i < 0 && !intent.Done {
			continue
		}
		followed[c.ID], d.Budget = true, d.Budget.Spend(c.ID)
		c.Pending, c.RepairedTo, c.RepairedBy = false, intent.Target, intent.By
		switch {
		case i >= 0 && d.followHooks(c, i):
		case i >= 0 && (d.timeline[i].Outcome == fact.Failed || rolledBack(d.timeline, i)):
			if key := d.timeline[i].Key; c.FailedAt != key {
				c.Repair, c.RepairDetail = finding.Failed, fmt.Sprintf("the rollout of %s failed", intent.Target)
				c.State, c.Left, c.FailedAt = finding.Open, false, key
				if last := lastOf(d.timeline); last.Revival {
					c.RepairDetail += ", and ECS went back to " + last.Revision.String()
				}
			}
		case i >= 0 || c.FailedAt == "":
			c.Repair, c.RepairDetail, c.State, c.FailedAt = finding.Done, "", finding.Closed, ""
			// A later deployment may be back on the inactive revision before any decision has seen the service off it.
			c.Left = c.Left || c.Kind.Lasting() && i >= 0 && i+1 < len(d.timeline)
		}
	}
}

// closeIfOver closes a finding whose subject is gone, or off what was wrong, and
// withdraws one whose deployment a late fact has taken out of the timeline.
func (d *decision) closeIfOver(c *finding.Tracked) {
	if d.Subject.Kind() == fact.KindFamily {
		return
	}
	at := d.focus(c.Key)
	gone := !d.Exists() || c.Time.Before(d.Service.Began()) || d.Subject.IsJob() && c.Key != "" && at < 0
	if !gone && c.Key != "" && at < 0 && !c.Time.Before(d.Service.Horizon) {
		withdraw(c)
	}
	lasting := c.Kind.Lasting()
	switch {
	case c.State == finding.Closed && (!lasting || c.Left):
		return
	case gone && !lasting && d.mayBeReplaced(), !gone && (!d.movedOff(*c, at) || !lasting && d.mayReturn(*c)):
		return
	}
	if c.Kind == finding.InactiveRevision && !c.Left && !gone && d.leftInTime(*c) {
		withdraw(c)
	}
	c.State, c.Left = finding.Closed, lasting
}

// mayReturn reports whether the last deployment may yet fail and take the service back, after people
// have been told of a finding. A look at one that has failed shows whether ECS has gone back from it.
// A repair is not waited for, since its own finding opens again if it fails.
func (d *decision) mayReturn(c finding.Tracked) bool {
	told := slices.ContainsFunc(d.before.Findings, func(was finding.Tracked) bool { return was.ID == c.ID && !was.Pending })
	last := lastOf(d.timeline)
	rolling := last.Outcome == fact.Rolling && !last.Revival && last.Purpose != fact.ForRepair
	return told && d.Mode != Surveying && (rolling || last.Outcome == fact.Failed && !d.fresh())
}

// mayBeReplaced reports whether a deleted service's timeline may yet go on: infrastructure
// code may be about to create it again, or CloudTrail may still say that the code did both.
func (d *decision) mayBeReplaced() bool {
	s := d.Service
	life := s.Life(s.CreatedAt)
	if !s.Exists() {
		return life.DeletedBy.Tool.Infrastructure() && d.waiting(life.DeletedAt.Add(d.Settings.Apply))
	}
	unexplained := !life.CreatedBy.Known() || life.CreatedBy.Tool.Infrastructure() && s.MayGoBackFurther()
	return unexplained && d.waiting(s.CreatedAt.Add(askFor))
}

// leftInTime reports whether the service was off an inactive revision before the
// wait ended, which a stale read had hidden.
func (d *decision) leftInTime(c finding.Tracked) bool {
	for i := len(d.timeline) - 1; i > 0; i-- {
		if d.timeline[i-1].Revision == c.From {
			return d.timeline[i].Start.Before(c.WaitEnded) && !d.timeline[i].Followed()
		}
	}
	return false
}

// movedOff reports whether the subject is off what a finding is about, whose move has that place in the timeline.
func (d *decision) movedOff(c finding.Tracked, at int) bool {
	from := at
	switch {
	case c.Kind == finding.LeftBehind:
		return d.caughtUp(c)
	case c.Kind == finding.MissingImage:
		return !slices.ContainsFunc(c.Images, func(image string) bool { return !d.MissingImages[image].IsZero() })
	case c.Kind == finding.LostSetting, c.Kind == finding.Unshipped:
		plan, known := d.outstanding(c)
		return known && len(plan.Fields)+len(plan.Images) == 0 && !d.Service.MayNotStart()
	case c.FailedAt != "":
		from = position(d.timeline, c.FailedAt)
	case c.Kind == finding.InactiveRevision:
		unknown := len(d.timeline) > 0 && d.timeline[len(d.timeline)-1].Revision.IsZero()
		// A job can name a revision before it has been registered.
		registered := d.Revisions[c.From].ContentKnown() && !d.Revisions[c.From].Unusable()
		return registered || !unknown && !d.Service.MayNotStart() && !slices.Contains(inUse(d.SubjectFacts), c.From)
	}
	var moved fact.Deployment
	if at >= 0 {
		moved = d.timeline[at]
	}
	for _, entry := range d.timeline[from+1:] {
		revision, stillWrong := d.Revisions[entry.Revision], false
		for container, name := range c.Until {
			now := cmp.Or(taskdef.MatchContainers(d.Revisions[c.To].Images, revision.Images)[container], container)
			stillWrong = stillWrong || d.rules.Same(blame.ImageOf(entry, revision.Images[now]), blame.ImageOf(moved, name))
		}
		switch {
		case !revision.ContentKnown(), d.atHook(entry), entry.Outcome == fact.Unstarted:
		case entry.Outcome == fact.Failed && entry.Key != lastOf(d.timeline).Key:
		case entry.Revival && c.FailedAt != "": // After a failed repair it takes a new deploy.
		case c.Kind == finding.InactiveRevision:
			if entry.Revision != c.From {
				return true
			}
		case len(c.Until) > 0 && !stillWrong, len(c.Until) == 0 && revision.Content != d.Revisions[c.To].Content:
			return true
		case len(c.Until) == 0 && d.Revisions.Source(entry.Revision) != c.To && entry.By.Known() && !entry.By.Same(c.By):
			return true // Another writer has made that content its own.
		}
	}
	return false
}
