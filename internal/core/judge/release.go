package judge

import (
	"maps"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// GoodReleases returns the revisions that are fit to go back to, latest first and
// one for each content: those that completed a rollout, have not failed one since,
// and were no overwrite that was repaired. Where the recorded deployments do not
// reach back to the service's creation, the revisions below them stand in.
func (h History) GoodReleases() (refs []fact.Ref) {
	for _, i := range h.goodReleases() {
		refs = append(refs, h.Deployments[i].Revision)
	}
	return refs
}

func (h History) goodReleases() (good []int) {
	if len(h.Deployments) == 0 {
		return nil
	}
	oldest := h.Recorded
	if h.Deployments[h.Recorded].Start.Sub(h.createdAt) > 3*time.Second {
		oldest = 0
	}
	seen := map[taskdef.Fingerprint]bool{}
	for i := len(h.Deployments) - 1; i >= oldest; i-- {
		entry, content := h.Deployments[i], h.revision(i).Content
		ran := (i < h.Recorded || entry.Outcome == fact.Completed) && !h.repaired(i)
		if ran && !seen[content] && !entry.Revision.IsZero() {
			good = append(good, i)
		}
		seen[content] = content != "" && (seen[content] || ran || entry.Outcome == fact.Failed)
	}
	return good
}

// repaired reports whether a repair undid deployment i, or a later one with its images. To
// deploy again the images that the code had just taken back is a repair too, whoever does it.
func (h History) repaired(i int) bool {
	next := i + 1
	for next < len(h.Deployments) && h.roles[next] != nobody && maps.Equal(h.revision(next).Images, h.revision(i).Images) {
		next++
	}
	switch b := h.baseline(i); {
	case next == len(h.Deployments) || h.withContent(next)(i):
		return false
	case h.roles[next] == nobody:
		return next == i+1 || !maps.Equal(h.revision(next).Images, h.revision(i).Images)
	default:
		return h.roles[i] == code && b >= 0 && h.sameImages(next, b) && len(only(h.swaps(i, b), inOrder(older))) > 0
	}
}

// earlierReleases returns the good releases other than the one that runs now, and those
// that were backed out. A copy stands for its source.
func (h History) earlierReleases() []int {
	last := len(h.Deployments) - 1
	return slices.DeleteFunc(h.goodReleases(), func(i int) bool {
		backedOut := len(h.backedOutOf(last+1, i, h.swaps(i, last))) > 0
		return backedOut || !h.revision(last).ContentKnown() || h.withContent(last)(i) || h.Revisions.Source(h.Deployments[last].Revision) == h.Revisions.Source(h.Deployments[i].Revision)
	})
}

// PreviousRelease returns what a rollback would go to, ECR aside. It may be a
// revision that was never read, and is zero if there is none.
func (h History) PreviousRelease() fact.Ref {
	if earlier := h.earlierReleases(); len(earlier) > 0 {
		return h.Deployments[earlier[0]].Revision
	}
	return fact.Ref{}
}

// releasedImages returns the images that deployment i had, by today's containers,
// where they differ from today's. It leaves out the containers that only
// infrastructure code has ever given an image, unless they all are such.
func (h History) releasedImages(i int) map[string]string {
	last := len(h.Deployments) - 1
	var released []string
	for container := range h.images[last] {
		if h.first(h.Recorded+1, last+1, func(j int) bool {
			own, b := h.counterpart(j, last, container), h.baseline(j)
			return h.roles[j] != code && h.roles[j] != nobody && own != "" && b >= 0 && h.counterpart(b, j, own) != "" && h.first(h.Recorded, j, h.withImage(j, own)) < 0
		}) >= 0 {
			released = append(released, container)
		}
	}
	images := map[string]string{}
	for container, now := range h.images[last] {
		if then := h.imageIn(i, last, container); then.name != "" && !then.same(now) && (released == nil || slices.Contains(released, container)) {
			images[container] = then.name
		}
	}
	return images
}

// changedByOthersSince reports whether going back to deployment i would also undo
// what infrastructure code or a person has changed since, apart from the released images.
func (h History) changedByOthersSince(i int) bool {
	last := len(h.Deployments) - 1
	sidecars := len(h.swaps(last, i)) > len(h.releasedImages(i))
	return (sidecars || h.revision(i).SettingsHash != h.revision(last).SettingsHash) && h.first(i+1, last+1, func(j int) bool {
		b := h.baseline(j)
		return h.roles[j] != pipeline && b >= 0 && !h.withContent(j)(b)
	}) >= 0
}
