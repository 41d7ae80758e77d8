package judge

import (
	"maps"
	"slices"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
)

// move is a deployment, held against its baseline.
type move struct {
	fact.Deployment
	// kind is empty for an ordinary deploy.
	kind     finding.Kind
	from, to fact.Ref
	// at is its place in the history, and baseline that of what it is held against.
	at, baseline int
	role         role
	// losses are the containers that the finding is about or, if it is about no
	// image, one with no container that stands for the baseline's content. For
	// reapplied, their owners are who had backed the release out.
	losses []swap
	// overwrote says that revguard's own move replaced a deploy that it had not seen.
	overwrote bool
}

// classify gives deployment i its kind, by the first line that fits. It reports
// false if the content of either revision is not known.
func (h History) classify(i int) (move, bool) {
	b := h.baseline(i)
	m := move{Deployment: h.Deployments[i], to: h.Deployments[i].Revision, at: i, baseline: b, role: h.roles[i]}
	if b < 0 {
		return m, true // A creation, or a way out of one that failed.
	}
	n, baseline := h.revision(i), h.revision(b)
	if !n.ContentKnown() || !baseline.ContentKnown() {
		return m, false
	}
	m.from, m.Unsettled = baseline.Ref, slices.ContainsFunc(h.Deployments[b+1:i+1], func(e fact.Deployment) bool { return e.Unsettled })
	swaps := h.swaps(i, b)

	switch {
	// 1. N has the baseline's content, however its images are spelled.
	case n.Content == baseline.Content, n.SettingsHash != "" && n.SettingsHash == baseline.SettingsHash && len(swaps) == 0:
		if before := h.Deployments[i-1]; before.Outcome == fact.Failed && h.revision(i-1).Content != n.Content {
			m.kind, m.from = finding.Recovery, before.Revision
			return m, !m.from.IsZero()
		}

	// 2. Some container's image is older.
	case m.lose(only(swaps, inOrder(older))):
		m.kind = finding.StaleImage
		if h.numberedBelow(i, b) || h.first(0, i, h.withRevision(i)) >= 0 {
			m.kind = finding.Rollback
		}

	// 3. Infrastructure code brings back what was backed out.
	case m.role == code && m.lose(h.backedOutOf(i, i, swaps)):
		m.kind = finding.Reapplied

	// 4. Infrastructure code replaces another writer's image with a stranger, or a newer moving tag.
	case m.role == code && m.lose(only(swaps, func(s swap) bool { return h.overwrites(i, s) })):
		m.kind = finding.Overwrite

	// 5. No image is newer, and N came before the baseline.
	case h.goesBack(i, b, swaps):
		m.kind, m.losses = finding.Rollback, []swap{{owner: h.contentOwner(i, b)}}

	// 6. Infrastructure code or a pipeline may have lost a setting. That takes the
	// definitions themselves, so lostFields in setting.go has the last word.
	case (m.role == code || m.role == pipeline) && n.SettingsHash != baseline.SettingsHash:
		m.kind = finding.LostSetting
	}
	// 7. Anything else is a release, a change of settings, or a rollback being undone.
	return m, true
}

// lose notes what the move lost, and reports whether that is anything.
func (m *move) lose(losses []swap) bool {
	m.losses = losses
	return len(losses) > 0
}

// numberedBelow compares the revisions of two deployments. A copy stands for its source.
func (h History) numberedBelow(i, b int) bool {
	return h.Revisions.Source(h.Deployments[i].Revision).Below(h.Revisions.Source(h.Deployments[b].Revision))
}

func (h History) overwrites(i int, s swap) bool {
	stranger := s.to.Repository != s.from.Repository && h.first(0, i, h.withImage(i, s.container)) < 0
	drifts := s.to.Image == s.from.Image && s.owner.at >= 0 && h.cameAlong(s.owner.at, h.counterpart(s.owner.at, i, s.container))
	return s.owner.Tool != "" && !s.owner.is(h.Deployments[i].By) && (stranger || s.to.moving && s.order == newer && !drifts)
}

// cameAlong reports whether deployment i was made for other containers' images, and left this one's name alone.
// Then nobody chose what its moving tag meant, as with a sidecar's :latest.
func (h History) cameAlong(i int, container string) bool {
	b := h.baseline(i)
	renamed := func(container string) bool { return h.imageIn(b, i, container).Image != h.images[i][container].Image }
	return b >= 0 && !renamed(container) && slices.ContainsFunc(slices.Collect(maps.Keys(h.images[i])), renamed)
}

func (h History) goesBack(i, b int, swaps []swap) bool {
	// Only a lower revision that may have run here counts as having run.
	ran := h.first(0, i, h.withRevision(i))
	if h.born() {
		ran = h.first(h.Recorded, i, h.withRevision(i))
	}
	ranFirst := ran >= 0 && ran < h.first(0, i, h.withRevision(b))
	return len(only(swaps, inOrder(newer))) == 0 && (ranFirst || h.numberedBelow(i, b) && len(swaps) == 0)
}

// backedOutOf returns what deployment of has, in the containers of swaps or as a
// whole, that stood backed out before deployment at. Each owner is who backed it out.
func (h History) backedOutOf(at, of int, swaps []swap) (found []swap) {
	for _, s := range swaps {
		if by, ok := h.backedOut(at, h.withImage(of, s.container), func(left swap) bool { return left.from.same(s.to) }); ok {
			s.owner = by
			found = append(found, s)
		}
	}
	if by, ok := h.backedOut(at, h.withContent(of), nil); ok && len(found) == 0 {
		return []swap{{owner: by}}
	}
	return found
}

// backedOut reports whether a person or a pipeline left something by going back,
// or stopped its rollout, and none of them has deployed it again before deployment
// at. For an image, isIt picks it from what a move left; for content it is nil.
func (h History) backedOut(at int, has func(int) bool, isIt func(swap) bool) (owner, bool) {
	for i := at - 1; i >= h.Recorded; i-- {
		entry, b := h.Deployments[i], h.baseline(i)
		byHand := h.roles[i] == person || h.roles[i] == pipeline
		switch {
		case has(i) && entry.StoppedBy.Known() && !entry.StoppedBy.Tool.Infrastructure() && (b < 0 || !has(b)):
			return owner{Writer: entry.StoppedBy, at: -1}, true
		case has(i) && (byHand || h.roles[i] == nobody):
			return owner{}, false
		case isIt == nil && byHand && i > h.Recorded && h.Deployments[i-1].Outcome == fact.Failed && has(i-1) && b >= 0 && !has(b) && h.withContent(b)(i):
			return owner{Writer: entry.By, at: -1}, true // To go back from a rollout that is failing is to stop it.
		case has(i) || !byHand || b < 0 || !has(b):
			continue
		}
		swaps := h.swaps(i, b)
		left := only(swaps, inOrder(older))
		if entry.Purpose == fact.ForRollback {
			left = swaps
		}
		if isIt != nil && slices.ContainsFunc(left, isIt) || isIt == nil && (len(left) > 0 || h.goesBack(i, b, swaps)) {
			return owner{Writer: entry.By, at: -1}, true
		}
	}
	return owner{}, false
}

// severity is how serious the move is, unless it was trusted or paused.
func (m move) severity() finding.Severity {
	overwroteRelease := slices.ContainsFunc(m.losses, func(s swap) bool { return s.owner.role == pipeline && !s.owner.is(m.By) && !m.undated(s) })
	if m.kind == finding.Reapplied || m.kind.Guarded() && m.role == code && overwroteRelease {
		return finding.Critical
	}
	return finding.Warning
}

// undated reports whether a new revision's older image has a moving tag that no
// registry dates, so that it may be the newest code.
func (m move) undated(s swap) bool { return m.kind == finding.StaleImage && s.to.moving && !s.dated }
