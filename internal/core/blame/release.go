package blame

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// Run is what blame remembers of a deployment.
type Run struct {
	Revision fact.Ref            `json:"revision,omitzero"`
	Content  taskdef.Fingerprint `json:"content,omitempty"`
	Settings taskdef.Fingerprint `json:"settings,omitempty"`
	Images   map[string]Image    `json:"images,omitempty"`
	// Owner brought its content first.
	Owner Setter `json:"owner,omitzero"`
	// Start is when it began, and First when the service first ran its revision.
	Start   time.Time    `json:"start"`
	First   time.Time    `json:"first"`
	Outcome fact.Outcome `json:"outcome"`
	// Proven says that its content has completed a rollout here with tasks running, and has not failed one since.
	Proven bool `json:"proven,omitempty"`
	// Left says that a move went back from it.
	Left bool `json:"left,omitempty"`
	// Accident says that it is only there because the code repeated itself over a pipeline's
	// release. OldImage says that it therefore has an older image.
	Accident bool `json:"accident,omitempty"`
	OldImage bool `json:"oldImage,omitempty"`
	// Bare is as in Rules.Bare, for a move that went back.
	Bare bool `json:"bare,omitempty"`
	// Repair says that revguard made it, to put something back.
	Repair bool `json:"repair,omitempty"`
	// Unsettled is as in its deployment.
	Unsettled bool `json:"unsettled,omitempty"`
}

// Ran reports whether the deployment started tasks and did not fail.
func (r Run) Ran() bool {
	return r.Outcome != "" && r.Outcome != fact.Failed && r.Outcome != fact.Unstarted
}

// Names returns the names of its images, by container.
func (r Run) Names() map[string]string {
	names := make(map[string]string, len(r.Images))
	for container, image := range r.Images {
		names[container] = image.Name
	}
	return names
}

// Named returns its image of a name, or zero.
func (r Run) Named(name string) Image {
	for _, image := range r.Images {
		if image.Name == name {
			return image
		}
	}
	return Image{}
}

// Live returns the last deployment that ran and did not fail, or zero.
func (c Checkpoint) Live() Run {
	for _, run := range slices.Backward(c.Runs) {
		if run.Ran() {
			return run
		}
	}
	return Run{}
}

// Has reports whether a run has an image, in any container.
func (r Rules) Has(run Run, image Image) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(run.Images)), func(had Image) bool { return r.Same(had, image) })
}

// alike reports whether two runs have one content, and the same images wherever anyone chose them.
func (b *Blame) alike(x, y Run) bool {
	return x.Content == y.Content && !slices.ContainsFunc(slices.Collect(maps.Keys(x.Images)), func(container string) bool {
		return !b.Same(x.Images[container], y.Images[container]) && !x.Images[container].Incidental && !y.Images[container].Incidental
	})
}

// noteRun remembers a move's deployment, and what it says of the releases before it.
func (b *Blame) noteRun(m *Move) {
	run := m.Run
	run.Images = maps.Clone(run.Images)
	for container, image := range run.Images {
		if image.Since.IsZero() && run.Ran() {
			image.Since = run.Start
			run.Images[container] = image
		}
	}
	run.Proven = m.Proven || m.Outcome != fact.Failed && b.Proven(run)
	meant := b.meant(*m)
	overRelease := slices.ContainsFunc(m.Owners(), func(s Setter) bool { return s.Role == Pipeline })
	if !meant && m.Mover.Role == Code && m.GoesBack() && m.Repeats() && overRelease {
		run.Accident, run.OldImage, run.Bare = true, len(m.LostImages()) > 0, b.Bare(*m)
	} else if !meant && m.Mover.Role != Pipeline && len(m.Swaps) == 0 && (m.Baseline.OldImage || m.Unchanged()) {
		run.Accident, run.OldImage = m.Baseline.Accident, m.Baseline.OldImage
	}
	left := only(m.Swaps, func(s Swap) bool { return s.Back })
	if m.Purpose == fact.ForRollback {
		left = m.Swaps
	}
	goesBack := run.Ran() && (!run.Repair || b.rejects(m)) && !m.Resumes() && (m.GoesBack() || m.Purpose == fact.ForRollback)
	for i, earlier := range b.Runs {
		had := b.alike(earlier, m.Baseline) || slices.ContainsFunc(left, func(s Swap) bool { return b.Has(earlier, s.From) })
		b.Runs[i].Left = earlier.Left || goesBack && !run.Accident && had
	}
	b.noteBackedOut(m, goesBack, left)
	b.Runs = append(b.Runs, run)
}

// rejects reports whether a move is a repair that takes a service off a later build, as an operator's of a reapplied does.
func (b *Blame) rejects(m *Move) bool {
	return m.Mover.Role == Repair &&
		slices.ContainsFunc(m.LostImages(), func(s Swap) bool { return s.OneRepository() && !b.Moving(s.From.Name) })
}

// Proven reports whether what a run has completed a rollout here with tasks running, and has not failed one since.
func (b *Blame) Proven(run Run) bool {
	for _, earlier := range slices.Backward(b.Runs) {
		if earlier.Outcome != fact.Unstarted && b.alike(earlier, run) {
			return earlier.Proven
		}
	}
	return false
}

// FailedAsRepair reports whether the last rollout of some content was a repair, and failed.
func (b *Blame) FailedAsRepair(content taskdef.Fingerprint) bool {
	last := fromEnd(slices.DeleteFunc(slices.Clone(b.Runs), func(run Run) bool { return run.Content != content }), 1)
	return last.Repair && last.Outcome == fact.Failed
}

// GoodReleases returns, latest first and once for each content, the runs that completed a rollout
// with tasks running, and since they were last deployed have neither failed nor been left by a move
// that went back. An accident counts neither for its own image nor against the release that it took back.
func (b *Blame) GoodReleases() (good []Run) {
	seen := map[taskdef.Fingerprint][]Run{}
	for _, run := range slices.Backward(b.Runs) {
		if run.Accident && run.Ran() || run.Outcome == fact.Unstarted || run.Revision.IsZero() ||
			run.Content != "" && slices.ContainsFunc(seen[run.Content], func(later Run) bool { return b.alike(later, run) }) {
			continue
		}
		if seen[run.Content] = append(seen[run.Content], run); run.Proven && !run.Left && !b.BackedOutIn(run).Known() {
			good = append(good, run)
		}
	}
	return good
}

// EarlierReleases returns the good releases other than what was last deployed, in the order in which a rollback
// tries them: those that the service has gone back past come last. A copy stands for its source.
func (b *Blame) EarlierReleases() []Run {
	last, revisions := fromEnd(b.Runs, 1), b.record.Revisions
	var earlier, passed []Run
	for _, run := range b.GoodReleases() {
		copied := run.Revision != last.Revision && revisions.Source(run.Revision) == revisions.Source(last.Revision)
		switch {
		case last.Content == "" || copied || b.alike(run, last):
		case !last.Accident && run.cameAfter(last):
			passed = append(passed, run)
		default:
			earlier = append(earlier, run)
		}
	}
	return append(earlier, passed...)
}

// cameAfter reports whether the service first ran a run's revision, or one of its images, after another's.
func (r Run) cameAfter(other Run) bool {
	return r.First.After(other.First) || slices.ContainsFunc(slices.Collect(maps.Keys(r.Images)), func(container string) bool {
		since := other.Images[container].Since
		return !since.IsZero() && r.Images[container].Since.After(since)
	})
}

// ReleasedImages returns the images of an earlier revision, by the live one's containers, where they
// differ. It leaves out the containers that no pipeline ships to, unless they all are such.
// A container that has been added since goes with the one whose image it shares.
func (b *Blame) ReleasedImages(live, earlier map[string]string) map[string]string {
	images, anyShipped := map[string]string{}, slices.ContainsFunc(slices.Collect(maps.Keys(live)), b.Ships)
	matched := taskdef.MatchContainers(live, earlier)
	for _, container := range slices.Sorted(maps.Keys(matched)) {
		image := earlier[matched[container]]
		if b.SameName(live[container], image) || anyShipped && !b.Ships(container) {
			continue
		}
		for other, name := range live {
			if other == container || matched[other] == "" && b.SameName(name, live[container]) {
				images[other] = image
			}
		}
	}
	return images
}

// ChangedByOthersSince reports whether to go back to a run would also undo what infrastructure code or a person has changed.
func (b *Blame) ChangedByOthersSince(run Run) bool {
	live := b.Live()
	return slices.ContainsFunc(b.Moves, func(m Move) bool {
		sidecar := slices.ContainsFunc(m.Swaps, func(s Swap) bool {
			return !b.Ships(s.Container) && !b.Has(run, s.To) && b.Has(live, s.To)
		})
		settings := m.Run.Settings != m.Baseline.Settings && run.Settings != live.Settings
		return m.Run.Start.After(run.Start) && m.HasBaseline() && m.Run.Ran() && m.Mover.Role != Pipeline &&
			(settings || sidecar && !b.Pipeline.IsZero())
	})
}

// BackedOut is an image or a content that a person or a pipeline went back from.
type BackedOut struct {
	Image   Image               `json:"image,omitzero"`
	Content taskdef.Fingerprint `json:"content,omitempty"`
	By      fact.Writer         `json:"by"`
}

// ImageBackedOut returns who backed an image out, if it stands so.
func (b *Blame) ImageBackedOut(image Image) fact.Writer {
	return b.backedOutBy(func(out BackedOut) bool { return b.Same(out.Image, image) })
}

// ContentBackedOut returns who backed a content out, if it stands so.
func (b *Blame) ContentBackedOut(content taskdef.Fingerprint) fact.Writer {
	return b.backedOutBy(func(out BackedOut) bool { return content != "" && out.Content == content })
}

// BackedOutIn returns who backed out a run's content or any of its images, if anyone did.
func (b *Blame) BackedOutIn(run Run) fact.Writer { return b.backedOutBy(b.isIn(run)) }

func (b *Blame) isIn(run Run) func(BackedOut) bool {
	return func(out BackedOut) bool {
		return out.Content != "" && out.Content == run.Content || b.Has(run, out.Image)
	}
}

func (b *Blame) backedOutBy(fits func(BackedOut) bool) fact.Writer {
	if i := slices.IndexFunc(b.BackedOut, fits); i >= 0 {
		return b.BackedOut[i].By
	}
	return fact.Writer{}
}

func (b *Blame) noteBackedOut(m *Move, goesBack bool, left []Swap) {
	backOut := func(by fact.Writer, run, instead Run, images ...Image) {
		if run.Content != instead.Content {
			b.BackedOut = append(b.BackedOut, BackedOut{Content: run.Content, By: by})
		}
		for _, image := range images {
			if !b.Has(instead, image) && !image.Incidental {
				b.BackedOut = append(b.BackedOut, BackedOut{Image: Image{Name: image.Name, Push: image.Push}, By: by})
			}
		}
	}
	deliberate := m.Mover.Role == Person || m.Mover.Role == Pipeline || b.rejects(m)
	// ECS may return from a stopped rollout to the very revision that was stopped.
	again := m.Restart() || m.Revival && m.Revision == m.Before.Revision
	if (deliberate || m.Mover.Role == Repair) && !again && m.Outcome != fact.Unstarted {
		b.BackedOut = slices.DeleteFunc(b.BackedOut, b.isIn(m.Run))
	}
	var images []Image
	switch stopper := b.RoleOf(m.StoppedBy); {
	case stopper == Person || stopper == Pipeline:
		for _, s := range m.Swaps {
			images = append(images, s.To)
		}
		backOut(m.StoppedBy, m.Run, m.Baseline, images...)
	case deliberate && goesBack:
		for _, s := range left {
			images = append(images, s.From)
		}
		backOut(m.By, m.Baseline, m.Run, images...)
	case deliberate && m.Before.Outcome == fact.Failed && m.Unchanged():
		backOut(m.By, m.Before, m.Run) // To go back from a rollout that is failing is to stop it.
	}
	b.BackedOut = newest(b.BackedOut, backedOutKept)
}

// stampsOf is how many of the pipeline's releases show its stamps, and mostStamps how many it can have.
const stampsOf, mostStamps = 5, 20

func (b *Blame) noteStamps(m *Move) {
	changed := []taskdef.Part{}
	for _, c := range m.Changes {
		if b.chose(m, c) && len(changed) < mostStamps {
			changed = append(changed, c.Part)
		}
	}
	b.Released = newest(append(b.Released, changed), stampsOf)
}

// releasedIn returns what the pipeline's latest releases changed, with the live containers named as a revision names them.
func (b *Blame) releasedIn(ref fact.Ref) (released [][]taskdef.Part) {
	names := taskdef.MatchContainers(b.Live().Names(), b.record.Revisions[ref].Images)
	for _, parts := range b.Released {
		renamed := []taskdef.Part{}
		for _, part := range parts {
			renamed = append(renamed, taskdef.Part{Container: cmp.Or(names[part.Container], part.Container), Name: part.Name})
		}
		released = append(released, renamed)
	}
	return released
}

// Stamps returns a revision's fields that most of the pipeline's last five releases changed, such as VERSION.
func (b *Blame) Stamps(ref fact.Ref) (stamps []taskdef.Part) {
	counts := map[taskdef.Part]int{}
	for _, part := range slices.Concat(b.releasedIn(ref)...) {
		if counts[part]++; counts[part] == len(b.Released)/2+1 {
			stamps = append(stamps, part)
		}
	}
	return stamps
}

// forgetRuns keeps the latest runs, but none that a later one repeats. The revisions of the rest stand in for them.
func (b *Blame) forgetRuns() {
	var kept []Run
	for _, run := range slices.Backward(b.Runs) {
		repeated := slices.ContainsFunc(kept, func(later Run) bool {
			return later.Revision == run.Revision && later.Accident == run.Accident && later.Ran() == run.Ran() && b.alike(later, run)
		})
		switch {
		case repeated:
		case len(kept) < runsKept, run.Ran() && !slices.ContainsFunc(kept, Run.Ran):
			kept = append(kept, run)
		case run.Ran() && !run.Revision.Below(b.Floor):
			b.Floor = run.Revision.Step(1)
		}
	}
	slices.Reverse(kept)
	b.Runs = kept
}
