package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
)

// repairCase is a finding that the guard could repair. Its methods are the
// questions that the holds ask of it.
type repairCase struct {
	*decision
	finding *finding.Tracked
	// move is set for a finding about a move, and revision for an inactive one.
	move     move
	revision fact.Revision

	// trying is the hold that is being tried, and detail what lies behind it.
	trying finding.Repair
	detail string
	// proved are the move's losses that no hold has ruled out. The first to rule one out is noted.
	proved      []swap
	firstReason finding.Repair
	firstDetail string
	// undecided says that the holds were left at one that cannot be tried now.
	undecided bool
}

// because notes what lies behind a hold.
func (r *repairCase) because(format string, args ...any) bool {
	r.detail = fmt.Sprintf(format, args...)
	return true
}

// noneLeft rules out the losses that lack a proof, and reports whether that was the last.
// Containers that went from one image to one other stand or fall together, or a repair would split them.
func (r *repairCase) noneLeft(lacks func(swap) bool) bool {
	lacking := only(r.proved, lacks)
	left := only(r.proved, func(s swap) bool {
		return !slices.ContainsFunc(lacking, func(other swap) bool { return other.to.name == s.to.name && other.from.name == s.from.name })
	})
	if len(left) < len(r.proved) && r.firstReason == "" {
		r.firstReason, r.firstDetail = r.trying, r.detail
	}
	r.proved, r.finding.Plan.Spare = left, nil
	for _, s := range r.move.losses {
		if !slices.ContainsFunc(left, func(proved swap) bool { return proved.container == s.container }) {
			r.finding.Plan.Spare = append(r.finding.Plan.Spare, s.container)
		}
	}
	return len(left) == 0
}

// asksAWS reports whether to try the holds that take a look at AWS. Only the guard does, and only once.
func (r *repairCase) asksAWS() bool { return r.finding.Pending && r.Mode == Guarding }

func (d *decision) trusted(m move) bool {
	return m.Purpose == fact.ForRollback && !m.overwrote || m.Confirmed || m.By.In(d.Settings.TrustedRoles)
}

// stack returns the service's CloudFormation stack, or asks for it.
func (d *decision) stack() StackRead {
	if d.ownStack == nil {
		d.ask(ReadStack{Service: d.Service.ARN})
		return StackRead{}
	}
	return *d.ownStack
}

// bringsBackFieldOf reports whether the repair would bring back a field as a writer of that kind left it.
func (r *repairCase) bringsBackFieldOf(writer role) bool {
	plan := r.plan(*r.finding, taskdef.OtherSide)
	f, at := r.setByHand(r.move, plan.layout, slices.DeleteFunc(plan.Taken, func(f taskdef.Field) bool { return slices.Contains(plan.Conflicts, f) }))
	return at >= 0 && r.history.roles[at] == writer && r.because("a repair would put %s back as %s left it", f, r.history.Deployments[at].By)
}

// keepsBackedOut reports whether the repair would keep an image or settings of the move's that had been backed out.
func (r *repairCase) keepsBackedOut() bool {
	h, last := r.history, len(r.history.Deployments)-1
	swaps := h.swaps(last, r.move.baseline)
	for _, out := range h.backedOutOf(last, last, swaps) {
		if out.container == "" {
			target := r.plan(*r.finding, taskdef.LiveSide).Content
			return target != nil && target.SettingsHash() != r.Revisions[r.move.from].SettingsHash &&
				r.because("%s had backed out the settings of %s", out.owner.Writer, h.Deployments[last].Revision)
		}
		if !slices.ContainsFunc(r.proved, func(lost swap) bool { return lost.container == "" || lost.to.unedited(out.to) }) {
			return r.because("%s had backed %s out", out.owner.Writer, out.to.name)
		}
	}
	return false
}

// pausedSince reports whether a pause covers the subject now, or did when it was deployed to after the finding's move.
func (r *repairCase) pausedSince() bool {
	return r.Control.Paused(r.Subject, r.now) || r.finding.Key != "" && slices.ContainsFunc(r.history.Deployments[r.move.at+1:], func(entry fact.Deployment) bool {
		return r.Control.Paused(r.Subject, entry.Start)
	})
}

func (r *repairCase) hasMovingTag() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.revision.Images)), r.Settings.Moving)
}

// isBackedOut reports whether what the service runs had been backed out.
func (r *repairCase) isBackedOut() bool {
	h := r.history
	last := len(h.Deployments) - 1
	var swaps []swap
	for container, image := range h.images[last] {
		swaps = append(swaps, swap{container: container, to: image})
	}
	return len(h.backedOutOf(last+1, last, swaps)) > 0 && r.because("what %s holds had been backed out", r.revision.Ref)
}

func (r *repairCase) hasNoTasks() bool {
	if !r.fresh() || r.live.Missing() {
		return false
	}
	primary, _ := r.live.Service.Primary()
	return r.live.Service.RunningCount == 0 && (r.live.Service.DesiredCount == 0 || primary.RolloutState != "IN_PROGRESS")
}

// shipsUnseenImage reports whether a tag that the repair would deploy no longer means the image that ran.
func (r *repairCase) shipsUnseenImage() bool {
	moved := slices.Sorted(maps.Keys(r.plan(*r.finding, taskdef.OtherSide).retagged))
	return len(moved) > 0 && r.because("%s has been pushed again, and no longer means the image that ran here", strings.Join(moved, " and "))
}

func (r *repairCase) lacksImage() bool {
	if content := r.plan(*r.finding, taskdef.OtherSide).Content; content != nil {
		r.finding.Images = r.gone(content.Images())
	}
	return len(r.finding.Images) > 0 && r.because("ECR no longer has %s", strings.Join(r.finding.Images, " or "))
}

func (r *repairCase) inConflict() bool {
	plan := r.plan(*r.finding, taskdef.Neither)
	r.finding.Conflict = plan.conflict()
	if r.live != nil && plan.Content != nil {
		for _, port := range r.live.Service.Ports() {
			if now := r.body(r.current(*r.finding)); now != nil && now.Has(port) && !plan.Content.Has(port) {
				r.finding.Conflict = "merged, it lacks a container or port that the service sends traffic to"
			}
		}
	}
	return r.finding.Conflict != "" && r.because("%s", r.finding.Conflict)
}

func (r *repairCase) target() Target {
	return r.locate(r.plan(*r.finding, taskdef.Neither).Target, r.finding.From)
}

// mostBetween bounds the search for a revision that a copy would hide.
const mostBetween = 20

// wouldHide reports whether a copy would go above an ACTIVE revision that is no
// copy, and is higher than the service's own and than the one that it restores, if that is ACTIVE.
func (r *repairCase) wouldHide() bool {
	target := r.target()
	latest, above := target.Latest, fact.Ref{Family: target.Latest.Family}
	if own := r.current(*r.finding); above.Below(own) {
		above = own
	}
	// Only a merge is ever registered beside a baseline that is ACTIVE.
	if from := r.finding.From; above.Below(from) && !target.SettingsFrom.IsZero() && !r.Revisions[from].Unusable() {
		above = from
	}
	hidden := r.highestOriginal(above, latest.Step(1), time.Time{})
	return !hidden.IsZero() && r.because("a copy would hide %s from all who follow the family", hidden)
}

// highestOriginal returns the highest ACTIVE revision between two that is no copy, or zero.
func (d *decision) highestOriginal(above, below fact.Ref, registered time.Time) fact.Ref {
	for ref := below.Step(-1); above.Below(ref) && d.need == nil; ref = ref.Step(-1) {
		if d.needRevisions(registered, ref); !d.Revisions[ref].Unusable() && !d.Revisions.IsCopy(ref) || below.Number-ref.Number > mostBetween {
			return ref
		}
	}
	return fact.Ref{}
}

func (r *repairCase) repairedLately() bool {
	return slices.ContainsFunc(r.Intents, func(n fact.Intent) bool {
		made := n.Done || n.Find(r.timeline) >= 0
		return n.Purpose == fact.ForRepair && n.Finding != r.finding.ID && made && r.now.Sub(n.At) <= time.Hour && !n.At.Before(r.Service.CreatedAt)
	})
}

// superseded reports whether the subject is off what was wrong, has been replaced, or anyone but
// infrastructure code has deployed since. A restart that named no revision is no deploy.
func (r *repairCase) superseded() bool {
	c, h := r.finding, r.history
	if c.State != finding.Open || !r.Exists() {
		return true
	}
	if c.Kind == finding.InactiveRevision {
		return !slices.Contains(r.Runs(), c.From)
	}
	for i := r.move.at + 1; i < len(h.Deployments); i++ {
		switch entry := h.Deployments[i]; {
		case h.roles[i] == code && !entry.By.In(r.Settings.TrustedRoles) && !entry.Confirmed && !entry.Birth && r.keepsLosses(i):
		case h.roles[i] == unknown && !entry.Revival && (h.restart(i) || r.keepsLosses(i) || !h.revision(i).ContentKnown()):
		default:
			return true
		}
	}
	return false
}

// followedByUnknown reports whether nothing says who has deployed since. That may be the same code's next apply, so it waits a little.
func (r *repairCase) followedByUnknown() bool {
	i := r.history.unknownAfter(r.move.at)
	if i < 0 || !r.finding.Pending {
		return false
	}
	entry := r.history.Deployments[i]
	r.undecided = r.waiting(entry.Start.Add(r.Settings.Settle))
	return r.because("CloudTrail does not say who has deployed %s since", entry.Revision)
}

// keepsLosses reports whether deployment i still has every image that the repair would replace.
func (r *repairCase) keepsLosses(i int) bool {
	return !slices.ContainsFunc(r.proved, func(s swap) bool {
		return s.container != "" && !r.history.imageIn(i, r.move.at, s.container).unedited(s.to)
	})
}
