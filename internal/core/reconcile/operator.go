package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
)

// What stands in an operator's way.
var (
	ErrGone            = errors.New("it does not exist, or runs no revision")
	ErrNothingToRepair = errors.New("it has no open finding that can be repaired")
	ErrNoEarlier       = errors.New("no earlier release with other content is known to have completed a rollout")
	ErrNoSuchTag       = errors.New("it is not known to have run an image with that tag")
	ErrUnmovable       = errors.New("UpdateService cannot change its revision")
	ErrMovedOn         = errors.New("it changed after the plan was made, and was left alone")
)

// ConflictError means that two revisions cannot be merged until the operator says whose side to keep.
type ConflictError struct {
	From, To fact.Ref
	Why      string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("%s and %s are in conflict (%s)", e.From, e.To, e.Why)
}

// ImageGoneError means that no task could start from a target.
type ImageGoneError struct {
	Images []string
	// Nearest is the closest revision that can still start, if one is known.
	Nearest fact.Ref
}

func (e *ImageGoneError) Error() string {
	text := "ECR no longer has " + strings.Join(e.Images, " or ") + ", so no task could start"
	if e.Nearest.IsZero() {
		return text + "; no other revision is known that can"
	}
	return text + "; the nearest revision that can is " + e.Nearest.String()
}

// Request asks for the proposals of a repair or a rollback, for an operator to read.
// With ToAccept, it asks for the finding of a deployment that waits at the gate.
type Request struct {
	Purpose fact.Purpose
	// Finding is the one to repair. If empty, that is the latest that matters most.
	Finding string
	// Keep settles a repair's conflict, by naming the revision whose side stays.
	Keep fact.Ref
	// To or Tag says where a rollback goes. With neither, it is to the previous release.
	To  fact.Ref
	Tag string
	// ImagesOnly keeps today's settings, and the sidecars that infrastructure code owns.
	ImagesOnly bool
}

func (o Request) apply(d *decision) { d.request = &o }

// Order is a proposal that an operator has approved. No hold applies to it.
type Order Proposal

func (o Order) apply(d *decision) {
	if d.order = &o; o.Purpose == fact.ToConfirm {
		d.answer = &Done{}
	}
}

func (d *decision) propose(r Request) Step {
	switch waits := d.find(func(c finding.Tracked) bool { return c.Gate == finding.Waiting && c.State == finding.Open }); {
	case r.Purpose == fact.ToAccept && waits != nil:
		return Done{Proposals: []Proposal{{Subject: d.Subject, Purpose: r.Purpose, Finding: waits.Finding}}}
	case r.Purpose == fact.ToAccept:
		return Done{}
	case !d.fresh():
		return nil
	case d.live.Missing() || len(d.Runs()) == 0:
		return Done{Err: ErrGone}
	case r.Purpose == fact.ForRepair && len(d.toRepair(r)) == 0:
		return Done{Err: ErrNothingToRepair}
	case d.unmovable() && d.Subject.IsJob():
		return Done{Err: fmt.Errorf("revguard changes no %s: name another revision in its own code", d.Subject.Kind().Noun())}
	case d.unmovable():
		return Done{Err: fmt.Errorf("it has the %s controller: %w", d.Service.Controller, ErrUnmovable)}
	case r.Purpose == fact.ForRollback:
		return d.proposeRollback(r)
	}
	return d.proposeRepairs(r)
}

// unmovable reports whether no call of revguard's can move the subject. A copy moves any job that follows its family.
func (d *decision) unmovable() bool {
	kind := d.Subject.Kind()
	return !d.Subject.IsJob() && !d.Service.Movable() || (kind == fact.KindStateMachine || kind == fact.KindPipe) && len(d.Job.Pinned()) > 0
}

// toRepair returns the findings that a request is for: one for each revision that the subject runs.
func (d *decision) toRepair(r Request) []finding.Tracked {
	// Undoing a move also takes the subject off an inactive revision.
	rank := map[finding.Kind]int{finding.Rollback: 2, finding.StaleImage: 2, finding.InactiveRevision: 1}
	chosen := map[fact.Ref]finding.Tracked{}
	for _, c := range d.Findings {
		if c.State != finding.Open || !c.Kind.Repairable() || r.Finding != "" && r.Finding != c.ID {
			continue
		}
		if c.Gate == finding.Waiting {
			return []finding.Tracked{c}
		}
		if d.focus(c.Key); c.Kind == finding.Unshipped {
			c = d.allUnshipped(c)
		}
		if rival, ok := chosen[d.current(c)]; !ok || cmp.Or(rank[c.Kind]-rank[rival.Kind], c.Time.Compare(rival.Time)) >= 0 {
			chosen[d.current(c)] = c
		}
	}
	return slices.SortedFunc(maps.Values(chosen), func(a, b finding.Tracked) int { return strings.Compare(a.ID, b.ID) })
}

// allUnshipped returns the open unshipped finding about the code's latest revision, with the edits
// of all the others in its plan. To ship only some would deploy a definition that nobody wrote.
func (d *decision) allUnshipped(latest finding.Tracked) finding.Tracked {
	var plan finding.Plan
	for _, c := range d.Findings {
		if c.Kind == finding.Unshipped && c.State == finding.Open {
			plan.Fields, plan.Images = append(plan.Fields, c.Plan.Fields...), append(plan.Images, c.Plan.Images...)
			plan.Contested = append(plan.Contested, c.Plan.Contested...)
			if latest.From.Below(c.From) {
				latest = c
			}
		}
	}
	latest.Plan = plan
	return latest
}

func (d *decision) proposeRepairs(r Request) Step {
	var done Done
	for _, c := range d.toRepair(r) {
		d.focus(c.Key)
		current := d.current(c)
		target, made := d.plan(c, map[fact.Ref]taskdef.Side{
			current: taskdef.LiveSide, c.To: taskdef.LiveSide, c.From: taskdef.OtherSide,
		}[r.Keep])
		if back := d.stopsFor(c, target); !back.IsZero() {
			return Done{Proposals: []Proposal{{
				Subject: d.Subject, Purpose: fact.ForRepair, Finding: c.Finding, Current: current, StopsFor: back,
			}}}
		}
		if made.Conflict != "" && target.Content == nil {
			return Done{Err: &ConflictError{From: c.From, To: current, Why: made.Conflict}}
		}
		if target = d.locate(target, c.From); d.need == nil {
			done.Err = cmp.Or(done.Err, d.unusable(target, c.From))
		}
		done.Proposals = append(done.Proposals, Proposal{
			Subject: d.Subject, Purpose: fact.ForRepair, Finding: c.Finding, Current: current,
			Target: target, MovedSince: current != cmp.Or(c.To, c.From) && c.Kind != finding.LeftBehind,
			Pinned: slices.Contains(d.Job.Pinned(), current),
		})
	}
	return done
}

// confirm records an operator's word that what the service runs was meant, and
// accepts the open findings about how it got there.
func (d *decision) confirm(o Order) {
	if !d.fresh() || !slices.Contains(d.Runs(), o.Current) {
		d.answer = &Done{Err: ErrMovedOn}
		return
	}
	for _, entry := range slices.Backward(d.Timeline()) {
		if entry.Revision != o.Current {
			break
		}
		if !entry.Confirmed {
			d.Intents = append(slices.Clone(d.Intents),
				fact.Intent{Purpose: fact.ToConfirm, Target: o.Current, At: d.now, By: o.By, Done: true, Deployment: entry.Key})
		}
	}
	for i := range d.Findings {
		if c := &d.Findings[i]; c.State == finding.Open && c.Key != "" && c.Kind != finding.LostSetting {
			c.State, c.Accepted = finding.Closed,
				finding.Acceptance{At: d.now, By: o.By, Reason: "confirmed with revguard rollback --to " + o.Current.String()}
		}
	}
}

// obey returns the next step of an order, as long as the subject runs what the operator was shown.
func (d *decision) obey(o Order) Step {
	if d.answer != nil {
		return *d.answer
	}
	if !o.StopsFor.IsZero() {
		return d.obeyStop(o)
	}
	expected := []fact.Ref{o.Current}
	if copied, ok := d.targets[o.Target.Content.Fingerprint()]; ok {
		if o.Target = copied; d.Subject.IsJob() && copied.Active != nil {
			// One that follows the family has the copy as soon as that is registered.
			expected = append(expected, fact.RefOf(copied.Active))
		}
	}
	if d.live != nil && (!slices.ContainsFunc(d.Runs(), func(ref fact.Ref) bool {
		return slices.Contains(expected, ref)
	}) || d.unmovable()) {
		return Done{Err: ErrMovedOn}
	}
	return d.write(Proposal(o))
}
