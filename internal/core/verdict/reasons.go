package verdict

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
)

// This file has the questions that the longer holds ask.

// paused reports whether a pause covered the subject when it happened, at a later deploy, or now.
func (c *trial) paused() bool {
	times := []time.Time{c.Now, cmp.Or(c.Move.Start, c.Inactive.UnusableSince())}
	for _, later := range c.Later {
		times = append(times, later.Start)
	}
	return slices.ContainsFunc(times, func(at time.Time) bool { return c.Control.Paused(c.Subject, at) })
}

func (c *trial) moverUnknown() bool {
	m := c.Move
	return m.Automatic && c.because("ECS rolled back by itself, past a release that had not finished rolling out") ||
		!m.Mover.Sure() && c.because("CloudTrail does not say who made the move") ||
		m.Unsettled && c.because("the order of the service's deployments could not be settled")
}

func (c *trial) ownerUnknown() bool {
	if slices.ContainsFunc(c.Move.Owners(), func(s blame.Setter) bool { return !s.Sure() || s.Role == blame.Repair }) {
		return c.because("CloudTrail does not say who brought %s", c.lost())
	}
	i := slices.IndexFunc(c.Move.Changes, func(change blame.Change) bool { return change.Unclear })
	return i >= 0 && c.Move.Mover.Role == blame.Code && !c.ownedBy(blame.Code) &&
		c.because("CloudTrail does not say who set %s, which the move lost", c.Move.Changes[i].Part.Field())
}

func (c *trial) ownedBy(role blame.Role) bool {
	return slices.ContainsFunc(c.Move.Owners(), func(s blame.Setter) bool { return s.Role == role })
}

// lost names the lost release.
func (c Case) lost() string {
	var images []string
	for _, s := range c.Move.LostImages() {
		images = append(images, s.From.Name)
	}
	return cmp.Or(list(images, " and "), c.Move.Baseline.Revision.String())
}

func list(names []string, separator string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), separator)
}

func (c *trial) mayBeMeant() bool {
	m, tool := c.Move, cmp.Or(c.Move.By.Tool.Name(), "the code")
	for _, s := range m.Swaps {
		lost := slices.ContainsFunc(m.LostImages(), func(other blame.Swap) bool { return other.Container == s.Container })
		if lost && !s.Repeat && c.Blame.SameName(s.Said, s.To.Name) {
			return c.because("%s took up %s after the release, and had yet to deploy it, so its code was edited", tool, s.Said)
		}
		if lost && !s.Repeat && !m.Word.Revision.IsZero() {
			return c.because("%s last named %s and now names %s, so its code was edited",
				tool, cmp.Or(s.Said, "no such container"), s.To.Name)
		}
		if !lost && overwrites(c.Blame.Rules, s) {
			return c.because("%s also replaced %s with %s, and a repair is whole or not at all", tool, s.From.Name, s.To.Name)
		}
	}
	return m.By.Meant && c.because("its user agent has %s", fact.MeantMark) ||
		c.Blame.Seconds(m) && !c.ownedBy(blame.Person) &&
			c.because("it replaced a deployment of %s that waited at a hook, and was going back too", m.Before.Revision) ||
		m.Birth && c.because("%s replaced the service, and may have meant it to start afresh", tool) ||
		m.Word.Revision.IsZero() && c.because("no earlier revision of %s's is known here, so its code may have been edited", tool) ||
		!m.Doubtful.IsZero() && c.because("CloudTrail does not say whether %s registered %s, so its last word is not known",
			tool, m.Doubtful) ||
		!m.Repeats() && c.because("%s last gave %s, which differs from %s, so its code was edited", tool, m.Word.Revision, m.Revision) ||
		m.Blind && !c.forgotten() && c.because("a definition cannot be read, so nothing shows what was edited")
}

func (c *trial) lostAPersons() bool {
	for _, owner := range c.Move.Owners() {
		if owner.Role == blame.Person {
			return c.because("%s brought what was lost, which may have been temporary", owner.By)
		}
	}
	i := slices.IndexFunc(c.Move.Changes, func(change blame.Change) bool { return change.Lost && change.Setter.Role == blame.Person })
	return i >= 0 && c.because("%s set %s, which may have been temporary", c.Move.Changes[i].Setter.By, c.Move.Changes[i].Part.Field())
}

// forgotten reports whether a repair would be made from a revision that an operator has had the ledger forget.
func (c *trial) forgotten() bool {
	refs := []fact.Ref{c.Inactive.Ref, c.Move.Baseline.Revision, c.Move.Revision, c.Blame.Live().Revision}
	i := slices.IndexFunc(refs, func(ref fact.Ref) bool { return c.Revisions[ref].Forgotten })
	return i >= 0 && c.because("%s has been forgotten, and is never copied", refs[i])
}

func (c *trial) movingTag() bool {
	for _, s := range c.Move.LostImages() {
		if undated(c.Blame.Rules, s) {
			return c.because("no registry dates %s, so it may be the newest code", s.To.Name)
		}
	}
	images := slices.Sorted(maps.Values(c.Inactive.Images))
	i := slices.IndexFunc(images, c.Blame.Moving)
	return i >= 0 && c.because("to deploy %s again could ship new code", images[i])
}

func (c *trial) unproven() bool {
	if c.isMove() {
		return !c.Subject.IsJob() && !c.Blame.Proven(c.Move.Baseline) &&
			c.because("%s never completed a rollout here with tasks running, or has failed one since", c.Move.Baseline.Revision)
	}
	runs := c.Blame.Runs
	failed := slices.ContainsFunc(runs, func(run blame.Run) bool { return run.Outcome == fact.Failed && run.Content == c.Inactive.Content })
	failing := len(runs) > 0 && (runs[len(runs)-1].Outcome == fact.Failed || failed && !runs[len(runs)-1].Proven)
	return failing && c.because("the rollout of %s failed, and a copy would fail too", c.Inactive.Ref)
}

// targetUnproven reports whether the target has something that was backed out, or a tag that has moved since it ran.
func (c *trial) targetUnproven() bool {
	target, live := c.Read.Target, c.Blame.Live()
	if len(target.Retagged) > 0 {
		return c.because("%s has been pushed again, and no longer means the image that ran here", list(target.Retagged, " and "))
	}
	if target.Content == nil {
		return false
	}
	for container, name := range target.Content.Images() {
		image := blame.Image{Name: name}
		for _, had := range []blame.Image{live.Images[container], c.Move.Baseline.Images[container]} {
			if had.Name == name {
				image = had
			}
		}
		if by := c.Blame.ImageBackedOut(image); by.Known() {
			return c.because("%s had backed %s out", by, name)
		}
	}
	by := c.Blame.ContentBackedOut(target.Content.Fingerprint())
	if !by.Known() && c.isMove() && target.Content.SettingsHash() != c.Move.Baseline.Settings {
		by = c.Blame.ContentBackedOut(live.Content)
	}
	return by.Known() && c.because("%s had backed out settings that a repair would deploy", by)
}

// repeated reports whether the same release was put back, or kept at the gate, in the past hour.
func (c *trial) repeated() bool {
	if c.Revisions.IsCopy(c.Inactive.Ref) {
		return c.because("%s was itself a copy", c.Inactive.Ref)
	}
	release, at := c.Move.Baseline, c.Move.Run.Start
	if !c.isMove() {
		release, at = c.Blame.Live(), c.Now
	}
	for i, run := range c.Blame.Runs {
		kept := i > 0 && c.Blame.Runs[i-1].Outcome == fact.Unstarted && run.First.Before(run.Start)
		putBack := run.Repair && (i == 0 || c.Blame.Runs[i-1].Content != run.Content) // Not a copy of what it ran.
		if (putBack || kept) && !run.Start.After(at) && at.Sub(run.Start) <= time.Hour && c.IsRelease(run, release) {
			return c.because("this release was put back in the past hour")
		}
	}
	return false
}

// IsRelease reports whether a run has what a case's release has: its lost images or, with none, its content.
func (c Case) IsRelease(run, release blame.Run) bool {
	lost := c.Move.LostImages()
	lacks := slices.ContainsFunc(lost, func(s blame.Swap) bool { return !c.Blame.Has(run, s.From) })
	return len(lost) > 0 && !lacks || run.Content == release.Content
}

// superseded reports whether the subject is off what was wrong, or anyone but the same unaware code has deployed since.
func (c *trial) superseded() bool {
	return c.Over || slices.ContainsFunc(c.Later, func(m blame.Move) bool {
		keepsLoss := m.Run.Content == "" || !slices.ContainsFunc(c.Move.LostImages(), func(s blame.Swap) bool {
			return !c.Blame.Has(m.Run, s.To)
		})
		unaware := m.Mover.Role == blame.Code && !Trusted(c.Blame.Rules, m) && !m.By.Meant && !m.Birth
		return !keepsLoss || !unaware && (m.Mover.Role != blame.Unknown || m.Revival)
	})
}

// UnknownSince returns the last deployment since the move whose writer or content is not known, if there is one.
func (c Case) UnknownSince() (blame.Move, bool) {
	for _, m := range slices.Backward(c.Later) {
		if (m.Mover.Role == blame.Unknown || m.Run.Content == "") && !m.Revival {
			return m, true
		}
	}
	return blame.Move{}, false
}
