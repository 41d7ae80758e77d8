package judge

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
)

// repairPlan is the content that a finding's repair aims for, and how it was come by.
type repairPlan struct {
	Target
	taskdef.Merged
	layout taskdef.Layout
	// retagged are the images that it brings back whose tags have moved since they ran.
	retagged map[string]string
}

// conflict says why a person must choose a side, or is "".
func (p repairPlan) conflict() string {
	if len(p.Conflicts) == 0 {
		if p.Problem != "" {
			return "merged, " + p.Problem
		}
		return ""
	}
	const most = 5
	names := make([]string, 0, most)
	for _, f := range p.Conflicts[:min(most, len(p.Conflicts))] {
		names = append(names, string(f))
	}
	if len(p.Conflicts) > most {
		names = append(names, "more")
	}
	return "both sides changed " + strings.Join(names, ", ")
}

// current returns the revision that stands where a finding's did: a service's
// live one, or what the target of a job names now.
func (d *decision) current(c finding.Tracked) fact.Ref {
	if d.Subject.IsJob() && c.Key == "" || len(d.timeline) == 0 {
		return c.From
	}
	return d.timeline[len(d.timeline)-1].Revision
}

// plan works out a finding's repair. Prefer settles any conflict.
func (d *decision) plan(c finding.Tracked, prefer taskdef.Side) repairPlan {
	if c.Kind == finding.InactiveRevision {
		return repairPlan{Target: d.whole(c.From), retagged: d.retagged(d.lastRun(c.From), d.Revisions[c.From].Images)}
	}
	live := d.current(c)
	from, to, now, base := d.body(c.From), d.body(c.To), d.body(live), d.body(baseOf(c))
	if from == nil || now == nil {
		return repairPlan{Target: d.whole(c.From)}
	}
	to = cmp.Or(to, now)
	p := repairPlan{Target: Target{Source: d.Revisions.Source(c.From), SettingsFrom: live}, layout: taskdef.NewLayout(to, from, now, base)}
	keep := c.Plan.Keep
	if c.Plan.Only != nil {
		// What has been changed again since stays as it is, and what the code has dropped stays out.
		keep = d.droppedByCode(c)
		p.Source, p.SettingsFrom, p.layout, prefer = d.Revisions.Source(live), c.From, taskdef.NewLayout(to, from), taskdef.LiveSide
	} else {
		images := d.lostImages(c, base, from.Images(), to.Images(), now.Images())
		p.retagged = d.retagged(d.lastRun(c.From), images)
		now = now.WithImages(pin(images, p.retagged))
	}
	p.Merged = taskdef.Merge{Base: base, Live: now, Other: from, Layout: p.layout, Only: c.Plan.Only, Keep: keep, Prefer: prefer}.Result()
	if c.Plan.Only != nil {
		p.Conflicts = nil
	}
	if p.Content = p.Definition; p.Content != nil && p.Content.Fingerprint() == from.Fingerprint() {
		p.Target = d.whole(c.From)
	}
	return p
}

// lastRun returns the last deployment of a revision that did not fail, if there is one.
func (d *decision) lastRun(ref fact.Ref) fact.Deployment {
	h := d.history
	if i := h.last(h.Recorded, len(h.Deployments), h.ran(ref)); i >= 0 {
		return h.Deployments[i]
	}
	return fact.Deployment{}
}

// whole returns the target that is one revision as it stands.
func (d *decision) whole(ref fact.Ref) Target {
	return Target{Content: d.body(ref), Source: d.Revisions.Origin(ref)}
}

// baseOf returns a plan's base. Format 1 named instead the side whose settings were to stay.
func baseOf(c finding.Tracked) fact.Ref {
	switch {
	case !c.Plan.Base.IsZero(), c.Plan.Conflict:
		return c.Plan.Base
	case c.Plan.Source == c.To:
		return c.From
	}
	return c.To
}

// lostImages returns the images to put into the live revision's containers: the
// baseline's wherever the move's wrong one still runs, and in any new container that has it.
// A container that the release replaced with another comes back whole, by the merge.
func (d *decision) lostImages(c finding.Tracked, base *taskdef.Definition, from, to, live map[string]string) map[string]string {
	wrong := c.Until
	if len(wrong) == 0 {
		wrong = to
	}
	before, now, kept := taskdef.MatchContainers(to, from), taskdef.MatchContainers(to, live), taskdef.MatchContainers(live, from)
	images := map[string]string{}
	for _, container := range slices.Sorted(maps.Keys(wrong)) {
		replaced := base != nil && taskdef.RelatedContainers(to, from)[container] == "" && taskdef.RelatedContainers(to, base.Images())[container] != ""
		if before[container] == "" || replaced || slices.Contains(c.Plan.Spare, container) {
			continue
		}
		for name, image := range live {
			its := name == now[container] || kept[name] == "" && len(c.Until) > 0
			if its && d.asDeployed(image, len(d.timeline)-1).unedited(d.asDeployed(wrong[container], position(d.timeline, c.Key))) {
				images[name] = from[before[container]]
			}
		}
	}
	return images
}

// locate says where a target stands in ECS. It prefers the target's own source,
// then the revisions that the subject ran, latest first.
func (d *decision) locate(target Target, first fact.Ref) Target {
	if target.Content == nil {
		return target
	}
	want := target.Content.Fingerprint()
	if found, ok := d.targets[want]; ok {
		return found
	}
	var known []fact.Ref
	if def := d.bodies[first]; def != nil && def.Fingerprint() == want {
		known = append(known, first)
	}
	for _, entry := range slices.Backward(d.history.Deployments[d.history.Recorded:]) {
		if entry.Outcome != fact.Failed && d.Revisions[entry.Revision].Content == want && !slices.Contains(known, entry.Revision) {
			known = append(known, entry.Revision)
		}
	}
	d.ask(FindTarget{Target: target, Known: slices.DeleteFunc(known, func(ref fact.Ref) bool { return d.Revisions[ref].Unusable() })})
	return target
}

// describe fills in what a new or revised finding says from the definitions
// themselves: what changed, and what would stand in the way of a repair.
func (d *decision) describe(c *finding.Tracked) {
	if c.Changes != nil {
		return
	}
	c.Changes = []finding.Change{}
	if d.Mode == Surveying && c.State != finding.Open {
		return
	}
	if c.State == finding.Open && c.Kind.Repairable() && !c.From.Bare() && d.Mode != Surveying && d.Exists() {
		d.focus(c.Key)
		c.Conflict = d.plan(*c, taskdef.Neither).conflict()
		if either := d.plan(*c, taskdef.OtherSide).Content; either != nil {
			c.Images = d.gone(either.Images())
		}
	}
	if c.From.Bare() || c.To.Bare() || c.Kind == finding.Noop {
		return
	}
	if from, to := d.body(c.From), d.body(c.To); from != nil && to != nil {
		if c.Plan.Only != nil {
			to = taskdef.NewLayout(to, from).Take(from, to, c.Plan.Only)
		}
		c.Changes, c.MoreChanges = finding.Redact(taskdef.Diff(from, to))
	}
}
