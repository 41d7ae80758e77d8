package judge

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
	switch {
	case !d.fresh():
		return nil
	case d.live.Missing() || len(d.Runs()) == 0:
		return Done{Err: ErrGone}
	case r.Purpose == fact.ForRepair && len(d.toRepair(r)) == 0:
		return Done{Err: ErrNothingToRepair}
	case d.unmovable():
		return Done{Err: fmt.Errorf("it has the %s controller: %w", d.Service.Controller, ErrUnmovable)}
	case r.Purpose == fact.ForRollback:
		return d.proposeRollback(r)
	}
	return d.proposeRepairs(r)
}

func (d *decision) unmovable() bool { return !d.Subject.IsJob() && !d.Service.Movable() }

// toRepair returns the findings that a request is for: one for each revision that the subject runs.
func (d *decision) toRepair(r Request) []finding.Tracked {
	// Undoing a move also takes the subject off an inactive revision.
	rank := map[finding.Kind]int{finding.Rollback: 2, finding.StaleImage: 2, finding.InactiveRevision: 1}
	chosen := map[fact.Ref]finding.Tracked{}
	for _, c := range d.Findings {
		if c.State != finding.Open || !c.Kind.Repairable() || r.Finding != "" && r.Finding != c.ID {
			continue
		}
		d.focus(c.Key)
		if rival, ok := chosen[d.current(c)]; !ok || cmp.Or(rank[c.Kind]-rank[rival.Kind], c.Time.Compare(rival.Time)) >= 0 {
			chosen[d.current(c)] = c
		}
	}
	return slices.SortedFunc(maps.Values(chosen), func(a, b finding.Tracked) int { return strings.Compare(a.ID, b.ID) })
}

func (d *decision) proposeRepairs(r Request) Step {
	var done Done
	for _, c := range d.toRepair(r) {
		d.focus(c.Key)
		current := d.current(c)
		plan := d.plan(c, map[fact.Ref]taskdef.Side{current: taskdef.LiveSide, c.To: taskdef.LiveSide, c.From: taskdef.OtherSide}[r.Keep])
		switch why := plan.conflict(); {
		case why != "" && plan.Content == nil:
			return Done{Err: &ConflictError{From: c.From, To: c.To, Why: why}}
		case c.Plan.Only != nil && plan.Problem != "":
			return Done{Err: &FailedError{"the fields cannot be put into " + current.String() + ": " + plan.Problem}}
		}
		if err := d.unstartable(plan.Target, c.From); err != nil {
			return Done{Err: err}
		}
		done.Proposals = append(done.Proposals, Proposal{
			Subject: d.Subject, Purpose: fact.ForRepair, Finding: c.Finding, Current: current,
			Target: d.locate(plan.Target, c.From), MovedSince: current != cmp.Or(c.To, c.From),
		})
	}
	return done
}

// pastReleases returns the history for a rollback, in which lower revisions do not
// stand in, as they may never have run here. It is empty until it has been read.
func (d *decision) pastReleases() History {
	if d.Subject.IsJob() {
		return d.history
	}
	if d.longHistory == nil {
		d.ask(ReadHistory{Recent: d.SubjectFacts})
		return History{}
	}
	h := newHistory(fact.Evidence{Revisions: d.longHistory.Revisions}, d.Settings, d.longHistory.Deployments)
	h.createdAt = h.Deployments[h.Recorded].Start
	return h
}

// mostTried bounds the releases whose images are looked for in ECR.
const mostTried = 20

// unstartable returns the error for a target whose image is gone, or nil. It names
// the good release that is nearest to near and can still start.
func (d *decision) unstartable(target Target, near fact.Ref) error {
	if target.Content == nil {
		return nil
	}
	err := &ImageGoneError{Images: d.gone(target.Content.Images())}
	if len(err.Images) == 0 {
		return nil
	}
	h := d.pastReleases()
	good := h.GoodReleases()
	slices.SortStableFunc(good, func(a, b fact.Ref) int { return near.Distance(a) - near.Distance(b) })
	for _, ref := range good[:min(len(good), mostTried)] {
		if h.Revisions[ref].ContentKnown() && len(d.gone(h.Revisions[ref].Images)) == 0 {
			err.Nearest = ref
			break
		}
	}
	return err
}

func (d *decision) proposeRollback(r Request) Step {
	p := Proposal{Subject: d.Subject, Purpose: fact.ForRollback, Current: d.Runs()[0]}
	if r.To == p.Current {
		p.Purpose, p.Target = fact.ToConfirm, d.whole(r.To)
		return Done{Proposals: []Proposal{p}}
	}
	if d.needRevisions(d.now.Add(-fact.StaleFor), r.To); d.pastReleases().Deployments == nil {
		return nil
	}
	h := d.pastReleases()
	at := d.rollbackTo(&h, r)
	switch {
	case at < 0 && r.Tag != "":
		return Done{Err: ErrNoSuchTag}
	case at < 0:
		return Done{Err: ErrNoEarlier}
	}
	to := h.Deployments[at].Revision
	images := h.releasedImages(at)
	p.Target, p.UndoesMore = d.whole(to), !r.ImagesOnly && h.changedByOthersSince(at)
	if now, then := d.body(p.Current), p.Target.Content; now != nil && then != nil {
		into, settingsFrom := now, p.Current
		if !r.ImagesOnly {
			into, settingsFrom, images = then, fact.Ref{}, then.Images()
		}
		if target := into.WithImages(pin(images, d.retagged(h.Deployments[at], wantedBack(images, now.Images())))); target.Fingerprint() != then.Fingerprint() {
			p.Target.Content, p.Target.SettingsFrom = target, settingsFrom
		}
	}
	if err := d.unstartable(p.Target, to); err != nil {
		return Done{Err: err}
	}
	p.Target = d.locate(p.Target, to)
	return Done{Proposals: []Proposal{p}}
}

// wantedBack returns those of some images that a rollback is made for: the ones with
// another name than the live revision has or, if there are none, all.
func wantedBack(images, live map[string]string) map[string]string {
	renamed := maps.Clone(images)
	if maps.DeleteFunc(renamed, func(container, name string) bool { return live[container] == name }); len(renamed) > 0 {
		return renamed
	}
	return images
}

// rollbackTo returns the deployment in h that a rollback goes to, or -1. A
// revision that never ran here is put into h, just before the present deployment.
func (d *decision) rollbackTo(h *History, r Request) int {
	last := len(h.Deployments) - 1
	if !r.To.IsZero() {
		if at := h.last(h.Recorded, last, h.ran(r.To)); at >= 0 {
			return at
		}
		revisions := maps.Clone(h.Revisions)
		revisions[r.To] = d.Revisions[r.To]
		deployments := slices.Insert(slices.Clone(h.Deployments[h.Recorded:]), last-h.Recorded, fact.Deployment{Revision: r.To, Outcome: fact.Failed})
		*h = newHistory(fact.Evidence{Revisions: revisions}, d.Settings, deployments)
		return len(h.Deployments) - 2
	}
	if r.Tag != "" {
		tagged := func(i int) bool {
			return slices.ContainsFunc(slices.Collect(maps.Values(h.images[i])), func(image running) bool { return image.Tag == r.Tag || image.name == r.Tag })
		}
		if good := slices.DeleteFunc(h.goodReleases(), func(i int) bool { return !tagged(i) }); len(good) > 0 {
			return good[0]
		}
		return h.last(h.Recorded, last+1, tagged)
	}
	earlier := slices.DeleteFunc(h.earlierReleases(), func(i int) bool {
		return !h.revision(i).ContentKnown() || r.ImagesOnly && len(h.releasedImages(i)) == 0
	})
	for _, i := range earlier[:min(len(earlier), mostTried)] {
		images := h.revision(i).Images
		if r.ImagesOnly {
			images = h.releasedImages(i)
		}
		if len(d.gone(images)) == 0 {
			return i
		}
	}
	return -1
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
			d.Intents = append(slices.Clone(d.Intents), fact.Intent{Purpose: fact.ToConfirm, Target: o.Current, At: d.now, By: o.By, Done: true, Deployment: entry.Key})
		}
	}
	for i := range d.Findings {
		if c := &d.Findings[i]; c.State == finding.Open && c.Key != "" && c.Kind != finding.LostSetting {
			c.State, c.Accepted = finding.Closed, finding.Acceptance{At: d.now, By: o.By, Reason: "confirmed with revguard rollback --to " + o.Current.String()}
		}
	}
}

// obey returns the next step of an order, as long as the subject runs what the operator was shown.
func (d *decision) obey(o Order) Step {
	if d.answer != nil {
		return *d.answer
	}
	expected := []fact.Ref{o.Current}
	if copied, ok := d.targets[o.Target.Content.Fingerprint()]; ok {
		if o.Target = copied; d.Subject.IsJob() && copied.Active != nil {
			expected = append(expected, fact.RefOf(copied.Active)) // One that follows the family has the copy as soon as that is registered.
		}
	}
	if d.live != nil && (!slices.ContainsFunc(d.Runs(), func(ref fact.Ref) bool { return slices.Contains(expected, ref) }) || d.unmovable()) {
		return Done{Err: ErrMovedOn}
	}
	return d.write(Proposal(o))
}
