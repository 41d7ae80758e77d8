package reconcile

import (
	"cmp"
	"maps"
	"slices"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
	"revguard/internal/core/verdict"
)

// current returns the revision that stands where a finding's did: a service's
// live one, or what the target of a job names now.
func (d *decision) current(c finding.Tracked) fact.Ref {
	if d.Subject.IsJob() && c.Key == "" || len(d.timeline) == 0 {
		return c.From
	}
	if c.NeverRan() {
		return c.To
	}
	return d.timeline[len(d.timeline)-1].Revision
}

// plan works out a finding's repair. Prefer settles any conflict.
func (d *decision) plan(c finding.Tracked, prefer taskdef.Side) (Target, verdict.Target) {
	if c.Kind == finding.LeftBehind {
		return d.catchUp(c)
	}
	live := d.current(c)
	from, to, now := d.body(c.From), d.body(c.To), d.body(live)
	target, made := Target{Source: d.Revisions.Source(c.From), SettingsFrom: live}, verdict.Target{Content: from}
	r := verdict.Restore{From: from, To: cmp.Or(to, now), Live: now, Named: d.namer(c), Plan: c.Plan, Prefer: prefer}
	if d.live != nil {
		r.Ports = d.live.Service.Ports()
	}
	switch {
	case from == nil:
	case c.Kind == finding.InactiveRevision:
		_, made.Retagged = d.pin(from.Images(), d.lastRun(c))
	case now == nil:
	case c.Kind == finding.LostSetting, c.Kind == finding.Unshipped:
		r.Plan, _ = d.outstanding(c)
		target.Source, target.SettingsFrom, made = d.Revisions.Source(live), c.From, r.Ship(d.rules)
	default:
		var retagged []string
		r.Images, retagged = d.pin(verdict.LostImages(d.sameImage, c.Until, from.Images(), r.To.Images(), now.Images()), d.lastRun(c))
		made = r.Target()
		made.Retagged = retagged
	}
	if target.Content = made.Content; from == nil || made.Content != nil && made.Content.Fingerprint() == from.Fingerprint() {
		target = d.whole(c.From)
	}
	target.Replaces = live
	return target, made
}

// sameImage reports whether two names are one, or meant one image in some deployment of the timeline.
func (d *decision) sameImage(a, b string) bool {
	return d.rules.SameName(a, b) || slices.ContainsFunc(d.timeline, func(entry fact.Deployment) bool {
		return d.rules.Same(blame.ImageOf(entry, a), blame.ImageOf(entry, b))
	})
}

// namer returns the definition after whose containers a finding's fields are named.
func (d *decision) namer(c finding.Tracked) *taskdef.Definition {
	if c.Kind == finding.Unshipped {
		return d.body(c.From)
	}
	return cmp.Or(d.body(c.To), d.body(c.From))
}

// outstanding returns what is left of a finding's lost or unshipped settings. It reports false if that cannot be told.
func (d *decision) outstanding(c finding.Tracked) (finding.Plan, bool) {
	live, word := d.current(c), c.From
	if !c.AwaitsCode() && d.Revisions[live].SettingsHash == d.Revisions[c.To].SettingsHash {
		return c.Plan, true
	}
	if c.AwaitsCode() && d.blame() != nil {
		if written := d.blame().Written(fact.Ref{}); c.Kind == finding.Unshipped || c.To.Below(written) {
			word = cmp.Or(written, word)
		}
	}
	switch from, to, said, now := d.body(c.From), d.body(c.To), d.body(word), d.body(live); {
	case from == nil || to == nil && c.Kind == finding.LostSetting || said == nil || now == nil:
		return c.Plan, false
	case c.Kind == finding.Unshipped:
		return verdict.StillUnshipped(d.rules, c.Plan, from, said, now), true
	default:
		return verdict.StillLost(c, from, to, said, now), true
	}
}

// lastRun returns the last deployment of a finding's From, before its move, that did not fail, if blame remembers one.
func (d *decision) lastRun(c finding.Tracked) (last blame.Run) {
	if b := d.blame(); b != nil {
		if at := position(d.timeline, c.Key); at >= 0 && b.Moves[len(d.Past)+at].Baseline.Revision == c.From {
			return b.Moves[len(d.Past)+at].Baseline
		}
		for _, run := range b.Runs {
			if run.Ran() && run.Revision == c.From {
				last = run
			}
		}
	}
	return last
}

// pin returns some containers' images, with the digest that a deployment ran added
// to each whose tag ECR has moved since, if that digest is known. It names those too.
func (d *decision) pin(images map[string]string, ran blame.Run) (pinned map[string]string, retagged []string) {
	pinned, read := maps.Clone(images), d.readImages(images)
	for _, container := range slices.Sorted(maps.Keys(images)) {
		name := images[container]
		then, now := ran.Named(name), read[name]
		switch {
		case now.Digest == "", now.Digest == then.Digest, d.Subject.IsJob():
		case then.Digest != "":
			pinned[container], retagged = taskdef.Pin(name, then.Digest), append(retagged, name)
		case d.rules.Moving(name) && !ran.Start.IsZero() && now.At.Unix() > ran.Start.Unix():
			retagged = append(retagged, name)
		}
	}
	return pinned, retagged
}

// whole returns the target that is one revision as it stands.
func (d *decision) whole(ref fact.Ref) Target {
	return Target{Content: d.body(ref), Source: d.Revisions.Origin(ref)}
}

// locate says where a target stands in ECS. It prefers the target's own source,
// then the revisions that the subject ran, latest first.
func (d *decision) locate(target Target, first fact.Ref) Target {
	if target.Content == nil || d.blame() == nil {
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
	for _, run := range slices.Backward(d.blame().Runs) {
		if run.Ran() && run.Content == want && !slices.Contains(known, run.Revision) {
			known = append(known, run.Revision)
		}
	}
	d.ask(FindTarget{Target: target, Known: slices.DeleteFunc(known, func(ref fact.Ref) bool { return d.Revisions[ref].Unusable() })})
	return target
}

// describe fills in what a new or revised finding says from the definitions
// themselves: what changed, and what would stand in the way of a repair.
func (d *decision) describe(c *finding.Tracked) {
	if c.Changes != nil {
		if c.State == finding.Open && c.Kind == finding.Unshipped && d.Exists() { // A hotfix since may be to one of its fields.
			_, made := d.plan(*c, taskdef.Neither)
			c.Conflict = made.Conflict
		}
		return
	}
	c.Changes = []finding.Change{}
	if d.Mode == Surveying && c.State != finding.Open {
		return
	}
	if c.State == finding.Open && c.Kind.Repairable() && !c.From.Bare() && d.Mode != Surveying && d.Exists() {
		d.focus(c.Key)
		d.foresee(c)
	}
	if c.From.Bare() || c.To.Bare() || c.Kind == finding.Noop {
		return
	}
	if from, to := d.body(c.From), d.body(c.To); from != nil && to != nil {
		switch c.Kind {
		case finding.LostSetting, finding.Unshipped:
			to = verdict.Take(c.Plan, d.namer(*c), to, from)
		case finding.LeftBehind:
			target, _ := d.catchUp(*c)
			to = cmp.Or(target.Content, to)
		}
		c.Changes, c.MoreChanges = finding.Redact(taskdef.Diff(from, to))
	}
}
