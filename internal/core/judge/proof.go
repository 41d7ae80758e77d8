package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
)

// The four proofs that the guard needs to undo a move.
const (
	claimCode     = "Infrastructure code made the move"
	claimPipeline = "What was lost is a pipeline's release"
	claimUnmeant  = "The code did not mean it"
	claimHarmless = "The release is known to be good, and putting it back harms nothing"
)

const dayLayout = "2 January 2006"

// proofs returns the four proofs of a move, with their evidence. One about
// containers holds if it does for any of them.
func (d *decision) proofs(m move) []finding.Proof {
	each := func(claim string, prove func(swap) (bool, string)) finding.Proof {
		proof := finding.Proof{Claim: claim}
		var evidence []string
		for _, s := range m.losses {
			holds, why := prove(s)
			if proof.Holds = proof.Holds || holds; !slices.Contains(evidence, why) {
				evidence = append(evidence, why)
			}
		}
		proof.Evidence = strings.Join(evidence, ". ")
		return proof
	}
	mover := finding.Proof{Claim: claimCode, Holds: m.role == code, Evidence: fmt.Sprintf("CloudTrail names %s", m.By)}
	if !m.By.Known() {
		mover.Evidence = "CloudTrail has not said who made it"
	}
	good, why := d.history.good(m)
	if good && d.drilling() {
		why = fmt.Sprintf("a drill runs no task, so it takes %s to be good", m.from)
	}
	return []finding.Proof{
		mover,
		each(claimPipeline, m.lostToPipeline),
		each(claimUnmeant, func(s swap) (bool, string) { return d.unmeant(m, s) }),
		{Claim: claimHarmless, Holds: good, Evidence: why},
	}
}

// disprove notes in a finding that a hold has shown one of its proofs to be missing.
func disprove(c *finding.Tracked, claim, evidence string) {
	c.Proofs = slices.Clone(c.Proofs)
	for i := range c.Proofs {
		if c.Proofs[i].Claim == claim && c.Proofs[i].Holds {
			c.Proofs[i].Holds, c.Proofs[i].Evidence = false, evidence
		}
	}
}

// lostToPipeline is proof 2, for one container or for the content.
func (m move) lostToPipeline(s swap) (bool, string) {
	lost, o := cmp.Or(s.from.name, m.from.String()), s.owner
	switch {
	case o.is(m.By) && o.Same(m.By):
		return false, fmt.Sprintf("%s is the mover's own release", lost)
	case o.is(m.By):
		return false, fmt.Sprintf("%s itself registered the first revision with %s", o.registeredWith.Name(), lost)
	case o.role == unknown && o.Known():
		return false, fmt.Sprintf("%s registered %s, and CloudTrail does not say who deployed it", o.Writer, lost)
	case o.role == unknown:
		return false, fmt.Sprintf("nothing says who deployed %s", lost)
	}
	return o.role == pipeline, fmt.Sprintf("%s, which counts as %s, first deployed %s on %s", o.Writer, o.role, lost, o.since.Format(dayLayout))
}

// unmeant is proof 3, for one container or for the content: nobody edited the
// code to get here, and the code is not how this image is released.
func (d *decision) unmeant(m move, s swap) (bool, string) {
	if m.role != code {
		return false, "it was not the code's move"
	}
	h, tool, own := d.history, m.By.Tool.Name(), d.codeRevisions(m, s)
	switch {
	case m.Birth:
		return false, tool + " replaced the service, and may have meant it to start afresh"
	case len(own) == 0:
		return false, "no earlier revision of " + tool + "'s is known here, so its code may have been edited"
	}
	last := own[len(own)-1]
	if s.container == "" {
		if !h.withContent(m.at)(last) {
			return false, fmt.Sprintf("%s last deployed %s, which differs from %s, so its code was edited", tool, h.Deployments[last].Revision, m.to)
		}
		return true, fmt.Sprintf("%s has the content that %s last deployed, so its code was not edited", m.to, tool)
	}
	if named := h.imageIn(last, m.at, s.container); !named.unedited(s.to) {
		return false, fmt.Sprintf("%s's code last named %s and now names %s, so it was edited", tool, cmp.Or(named.name, "no such container"), s.to.name)
	}

	k := len(own) - 1
	for k > 0 && !h.Deployments[own[k]].CodeBefore && h.imageIn(own[k-1], m.at, s.container).unedited(s.to) {
		k--
	}
	since := h.Deployments[own[k]]
	changed := since.CodeBefore || slices.ContainsFunc(own[:k], func(i int) bool { return h.counterpart(i, m.at, s.container) != "" })
	named := fmt.Sprintf("%s's code has named %s since %s", tool, s.to.name, cmp.Or(since.Start, h.revision(own[k]).RegisteredAt).Format(dayLayout))
	releases, shipped := h.releases(own[k], m.at, s.container), "%d"
	if own[k] < h.Recent {
		shipped = "at least %d" // The archive is thinned.
	}
	shipped = fmt.Sprintf("%s has shipped "+shipped, cmp.Or(s.owner.Principal, "a pipeline"), releases)
	if s.owner.role != pipeline {
		shipped = fmt.Sprintf("pipelines have shipped %d", releases)
	}
	if changed {
		return releases >= 2, named + ", when it shipped that image itself; " + shipped + " since, and it takes two to show that the code no longer ships"
	}
	if doubt := h.mayHaveShipped(own[k], m.at, s.container); doubt >= 0 {
		return releases >= 2, fmt.Sprintf("%s, and may have shipped releases before, as CloudTrail does not say with which tool %s registered %s; %s since, and it takes two to show that the code does not ship",
			named, h.revision(doubt).RegisteredBy.Principal, h.Deployments[doubt].Revision, shipped)
	}
	return true, named + " and has never shipped a release; " + shipped
}

// mayHaveShipped returns a revision that had another image in a container of deployment at before that
// one first came, and that one of the code's principals registered with a tool that is not known, or -1.
func (h History) mayHaveShipped(since, at int, container string) int {
	principals := h.appliedAs(at)
	return h.last(0, h.first(0, since+1, h.withImage(at, container)), func(i int) bool {
		registrant := h.revision(i).RegisteredBy
		return registrant.Tool == "" && h.roles[i] == unknown && h.counterpart(i, at, container) != "" && slices.Contains(principals, registrant.Principal)
	})
}

// codeRevisions returns the deployments before a move that were infrastructure
// code's. Where no call is known, the revision's registrant says.
func (d *decision) codeRevisions(m move, s swap) (own []int) {
	h := d.history
	var principals []string
	if s.owner.Principal != m.By.Principal {
		principals = []string{m.By.Principal}
	}
	if !h.born() {
		d.findCode(FindCode{Below: h.Deployments[h.Recorded].Revision, Most: 20, Principals: h.appliedAs(m.at)})
	}
	for i, entry := range h.Deployments[:m.at] {
		mayHaveRun := !entry.By.Known() && !entry.Revival && !h.restart(i) && (i >= h.Recorded || !h.born())
		if h.roles[i] == code || mayHaveRun && h.revision(i).ByCode(principals) {
			own = append(own, i)
		}
	}
	return own
}

// releases counts the images that pipelines brought to a container of deployment at, after deployment from.
func (h History) releases(from, at int, container string) (n int) {
	for i := from + 1; i < at; i++ {
		if own := h.counterpart(i, at, container); h.roles[i] == pipeline && own != "" && h.first(h.Recorded, at, h.withImage(i, own)) == i {
			n++
		}
	}
	return n
}

// good is as much of proof 4 as the history shows.
func (h History) good(m move) (bool, string) {
	if m.baseline < 0 || !h.proven(len(h.Deployments), h.Revisions[m.from]) {
		return false, fmt.Sprintf("%s never completed a rollout here with tasks running, or has failed one since", m.from)
	}
	if out := h.backedOutOf(m.at, m.baseline, h.swaps(m.baseline, m.at)); len(out) > 0 {
		return false, fmt.Sprintf("%s had backed %s out", out[0].owner.Writer, cmp.Or(out[0].to.name, m.from.String()))
	}
	return true, fmt.Sprintf("%s completed a rollout here with tasks running", m.from)
}

// mergeBase returns the revision over which a move and its baseline are merged,
// or zero if none is known.
func (d *decision) mergeBase(m move) fact.Ref {
	h, s := d.history, m.losses[0]
	switch {
	case s.container == "":
		return m.to
	case !m.kind.Guarded():
		return m.from // Only images come back.
	case m.role == code:
		if own := d.codeRevisions(m, s); len(own) > 0 {
			return h.Deployments[own[len(own)-1]].Revision
		}
	}
	if h.first(0, m.at, h.withRevision(m.at)) >= 0 {
		return m.to
	}
	if ran := h.last(0, m.at, h.withImage(m.at, s.container)); ran >= 0 {
		return h.Deployments[ran].Revision
	}
	return fact.Ref{}
}
