package judge

import (
	"slices"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
)

// mostPassedBy bounds the code's revisions that one release is held against. What earlier ones changed counts as the oldest's.
const mostPassedBy = 5

// judgeUnshipped raises a finding for each revision with new settings that infrastructure code registered, did not
// deploy, and a pipeline's release has passed by. It reports false if an event on its way could still show one.
func (d *decision) judgeUnshipped(m move) (settled bool) {
	h, above := d.history, m.from
	if i := h.last(h.Recorded, m.at, func(i int) bool { return h.roles[i] == code || h.roles[i] == pipeline }); i >= 0 && h.Deployments[i].Revision.Below(above) {
		above = h.Deployments[i].Revision // A hotfix or a repair since then passed nothing by.
	}
	if above.Below(d.PassedBy) {
		above = d.PassedBy
	}
	if m.role != pipeline || !above.Step(1).Below(m.to) || d.ignored() {
		return true
	}
	settled, principals := true, h.codePrincipals(m.at)
	for ref := m.to.Step(-1); above.Below(ref) && m.to.Number-ref.Number <= mostPassedBy; ref = ref.Step(-1) {
		d.needRevisions(m.Start, ref) // Its own event may be on its way.
		if revision := d.Revisions[ref]; revision.RegisteredBy.Tool == "" && !revision.ByCode(principals) && d.waiting(revision.RegisteredAt.Add(lateEvent)) {
			settled = false
		}
	}
	passed := d.findCode(FindCode{Above: above, Below: m.to, Most: mostPassedBy, Principals: principals})
	if len(passed.Revisions) == 0 || passed.latest().DeregisteredBy.Tool == fact.CloudFormation {
		return settled // A stack deregisters its newest revision when it rolls back.
	}
	previous := d.codeBelow(above.Step(1), m.at)
	for _, revision := range slices.Backward(passed.Revisions) {
		if fields := d.unshippedFields(m, revision, previous.Ref, passed); len(fields) > 0 {
			c := d.raise(m.Start, "unshipped "+revision.Ref.String())
			c.Kind, c.Severity, c.From, c.To, c.By, c.Unmovable = finding.Unshipped, finding.Warning, revision.Ref, m.to, m.By, d.unmovable()
			if noteFields(c, fields); d.Control.Paused(d.Subject, m.Start) {
				c.Severity, c.State = finding.Info, finding.Closed
			}
			d.PassedBy = revision.Ref
		}
		previous = revision
	}
	return settled
}

// unshippedFields returns the fields that one of the code's revisions changed since
// the previous, that the code still wants so, and that a release leaves as they were.
func (d *decision) unshippedFields(m move, revision fact.Revision, previous fact.Ref, passed CodeFound) (fields []finding.Field) {
	r := d.fieldsOf(m.to, revision.Ref)
	if r == nil || d.history.deployed(m.at, revision.Ref) || r.meantForOthers(m, revision.Ref, previous, passed.Elsewhere) {
		return nil
	}
	coded, before, latest, was, now := r.values(revision.Ref), r.values(previous), r.values(passed.latest().Ref), r.values(m.from), r.values(m.to)
	for _, f := range coded.Differing(now) {
		if before != nil && coded[f] != before[f] && coded[f] == latest[f] && now[f] == was[f] {
			fields = append(fields, finding.Field{Name: f, SetBy: revision.RegisteredBy, SetAt: revision.RegisteredAt})
		}
	}
	return fields
}

// deployed reports whether the service was sent a revision before deployment at, however that ended.
func (h History) deployed(at int, ref fact.Ref) bool {
	return slices.ContainsFunc(h.Deployments[:at], func(entry fact.Deployment) bool { return entry.Revision == ref })
}

// droppedByCode returns those of an unshipped finding's fields that the code has since changed again.
func (d *decision) droppedByCode(c finding.Tracked) []taskdef.Field {
	if c.Kind != finding.Unshipped {
		return nil
	}
	latest := d.findCode(FindCode{Above: c.From, Below: fact.Ref{Family: c.From.Family}, Most: 1, Principals: []string{c.Owner.Principal}}).latest()
	if latest.Ref.IsZero() {
		return nil
	}
	r := d.fieldsOf(c.To, c.From)
	if r == nil || r.values(latest.Ref) == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Plan.Only), func(f taskdef.Field) bool { return r.values(latest.Ref)[f] == r.values(c.From)[f] })
}

// meantForOthers reports whether, in a family that others run too, one of the code's
// revisions or the one before it may be theirs: one of them deployed it, or it has a
// setting that sets them apart from this service.
func (r *fieldReader) meantForOthers(m move, revision, previous fact.Ref, elsewhere [][]fact.Ref) bool {
	h, ours := r.history, r.values(m.from)
	return slices.ContainsFunc(elsewhere, func(ran []fact.Ref) bool {
		if slices.Contains(ran, revision) || slices.Contains(ran, previous) && !h.deployed(m.at, previous) {
			return true
		}
		// What they ran before the revision cannot have got a setting from it.
		i := slices.IndexFunc(ran, func(ref fact.Ref) bool { return ref.Below(revision) })
		if i < 0 {
			return false
		}
		theirs, coded, before := r.values(ran[i]), r.values(revision), r.values(previous)
		return slices.ContainsFunc(coded.Differing(before), func(f taskdef.Field) bool {
			return theirs[f] != ours[f] && (theirs[f] == coded[f] || theirs[f] == before[f] && ours[f] == coded[f])
		})
	})
}
