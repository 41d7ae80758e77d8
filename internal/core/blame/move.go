package blame

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// Move is a deployment, held against its baseline and against its writer's last word.
type Move struct {
	fact.Deployment
	Mover Setter
	// Run is what it deployed, Baseline the last deployment before it that ran and did
	// not fail, and Before the very last. They are zero where there is none.
	Run, Baseline, Before Run
	// Word is the mover's last. Doubtful is a later revision that may or may not be the code's.
	Word     Word
	Doubtful fact.Ref
	// Unedited says that the code has sent the content of its last word.
	Unedited bool
	// StackRollback says that a stack returns from its own update, to the images that ran before that.
	StackRollback bool
	Swaps         []Swap
	// Changes is empty if Blind, which says that the settings differ and cannot all be read.
	Changes []Change
	Blind   bool
	// Below says that its revision is numbered below the baseline's, RanBefore that the service
	// has run it, and RanFirst that it did so before it first ran the baseline.
	Below, RanBefore, RanFirst bool
	// BackedOutBy is who had backed its content out, if anyone had.
	BackedOutBy fact.Writer
	// PassedBy are the code's edits that it leaves unshipped, and Disputed those of them that another writer has set otherwise.
	PassedBy []Edit
	Disputed []taskdef.Part
	// Stamps are the fields that go with the baseline's images.
	Stamps []Change

	// author brought whatever is new in it.
	author Setter
}

// Known reports whether the content of both revisions is known, so that the move can be judged.
func (m Move) Known() bool {
	return !m.HasBaseline() || m.Run.Content != "" && m.Baseline.Content != ""
}

// HasBaseline is false for a creation, or a way out of one that failed.
func (m Move) HasBaseline() bool { return m.Baseline.Ran() }

// Unchanged reports whether the move has the baseline's content and images, however they are spelled.
func (m Move) Unchanged() bool {
	same := m.Run.Content == m.Baseline.Content || m.Run.Settings != "" && m.Run.Settings == m.Baseline.Settings
	return same && len(m.Swaps) == 0
}

// Restart reports whether the move only started the last deployment's revision again.
func (m Move) Restart() bool { return m.Revision == m.Before.Revision && len(m.Swaps) == 0 && !m.Birth }

// IsRelease reports whether the move brings an image that is new to the service.
func (m Move) IsRelease() bool {
	return m.Mover.Role != Repair && !m.Revival && slices.ContainsFunc(m.Swaps, func(s Swap) bool {
		return s.To.Since.IsZero() && !s.To.Incidental
	})
}

// LostImages returns the containers that go back: only those whose image another writer had set, if there are any.
func (m Move) LostImages() []Swap {
	back := only(m.Swaps, func(s Swap) bool { return s.Back })
	if others := only(back, func(s Swap) bool { return s.Another || !s.From.Setter.Sure() }); len(others) > 0 {
		return others
	}
	return back
}

// Earlier reports whether no image is newer, and the move's revision came before the baseline's.
func (m Move) Earlier() bool {
	newer := slices.ContainsFunc(m.Swaps, func(s Swap) bool { return s.Order == Newer && !s.To.Incidental })
	return !m.Unchanged() && !newer && (m.RanFirst || m.Below && len(m.Swaps) == 0)
}

// GoesBack reports whether the move returns to an older image or an earlier revision.
func (m Move) GoesBack() bool { return len(m.LostImages()) > 0 || m.Earlier() }

// returns reports whether the move is to another release that has run before. Nobody chooses the settings that come with that.
func (m Move) returns() bool { return len(m.LostImages()) > 0 || m.RanBefore && len(m.Swaps) > 0 }

// Owners returns who had set the lost release: the baseline's image in each
// container that goes back or, if none does, its content.
func (m Move) Owners() (owners []Setter) {
	for _, s := range m.LostImages() {
		owners = append(owners, s.From.Setter)
	}
	loses := slices.ContainsFunc(m.Changes, func(c Change) bool { return c.Lost || c.Unclear || c.Edit })
	switch {
	case owners != nil:
		return owners
	case m.Mover.Role == Code && m.Unedited && !m.Blind && !loses && len(m.Swaps) == 0:
		return []Setter{m.Mover} // All that differs is the code's own.
	}
	return []Setter{m.Baseline.Owner}
}

// Repeats reports whether the code only sent again what made the move go back.
func (m Move) Repeats() bool {
	lost := m.LostImages()
	return len(lost) == 0 && m.Unedited || len(lost) > 0 && len(only(lost, func(s Swap) bool { return s.Repeat })) == len(lost)
}

// Edits reports whether any of the ways in which the code's move differs from its baseline is an edit.
func (m Move) Edits() bool {
	return !m.Unedited && (slices.ContainsFunc(m.Changes, func(c Change) bool { return c.Edit }) ||
		slices.ContainsFunc(m.Swaps, func(s Swap) bool { return !s.Repeat }))
}

// Seconds reports whether a move replaced, at a hook, a deployment that was going back from the same release, and was no accident.
func (r Rules) Seconds(m Move) bool {
	wentBack := func(s Swap) bool {
		image := m.Before.Images[s.Container]
		return r.Has(m.Before, s.To) || !r.Has(m.Before, s.From) && !image.Since.IsZero()
	}
	return m.Before.Outcome == fact.Unstarted && !m.Before.Accident && !m.Revival &&
		(m.Before.Content == m.Run.Content || slices.ContainsFunc(m.LostImages(), wentBack))
}

// Bare reports whether an apply was made by hand and edited nothing, or replaced such a one while that waited at a hook.
func (r Rules) Bare(m Move) bool {
	return r.ByHand(m.By) && !m.Edits() || m.Before.Bare && m.Before.Outcome == fact.Unstarted && !m.Revival
}

// Displaced returns another writer's revision that the code's move replaced while it waited at a hook, or zero.
func (m Move) Displaced() fact.Ref {
	other := m.Before.Owner.Role != Code && m.Before.Content != m.Run.Content && m.Before.Content != m.Baseline.Content
	if m.Mover.Role == Code && m.Before.Outcome == fact.Unstarted && !m.Revival && other {
		return m.Before.Revision
	}
	return fact.Ref{}
}

// Resumes reports whether the move is ECS's return from a deployment that never ran. Nobody chooses where that goes.
func (m Move) Resumes() bool { return m.Revival && m.Before.Outcome == fact.Unstarted }

// deploy takes in one deployment, and returns it as a move.
func (b *Blame) deploy(entry fact.Deployment) Move {
	m := b.compare(entry)
	speaks := !m.Revival && !m.Restart() && m.Run.Content != ""
	m.PassedBy = b.passedBy(&m)
	if m.Disputed = b.disputed(&m); m.Mover.Role == Code && (speaks || b.LastWord().Revision == m.Revision) {
		b.say(m.Revision, m.Mover)
		word := &b.Code[len(b.Code)-1]
		word.Setter, word.Deployed, b.CodeFamily = m.Mover, true, m.Revision.Family
		if m.Outcome != fact.Unstarted && !m.Waiting && !word.Foreign {
			b.Unshipped = nil
		}
	}
	if m.Mover.Role == Unknown && speaks && b.LastWord().Revision == m.Revision {
		b.Code[len(b.Code)-1].Deployed = true
	}
	if m.Run.Ran() {
		b.Released = b.releasedIn(m.Revision)
	}
	if speaks && m.Run.Ran() {
		b.noteWord(&m)
	}
	b.noteRun(&m)
	if m.Run.Ran() {
		b.Unshipped = b.notIn(m.Revision)
	}
	return m
}

// compare holds a deployment against what came before it. It changes no blame but
// for the values that are new in it, and the word that a stack's rollback withdraws.
func (b *Blame) compare(entry fact.Deployment) Move {
	revisions := b.record.Revisions
	m := Move{Deployment: entry, Mover: b.mover(entry), Baseline: b.Live(), Before: fromEnd(b.Runs, 1)}
	update := b.LastWord().Revision
	if m.StackRollback = b.rollsStackBack(entry); m.StackRollback {
		b.unsay()
	}
	m.Unsettled = m.Unsettled || !m.Before.Ran() && m.Before.Unsettled
	if b.doubtful != entry.Revision {
		m.Doubtful = b.doubtful
	}
	b.describe(&m)
	if m.Run.Content == "" || m.Baseline.Content == "" {
		b.claim(m.Revision, m.author, false)
		return m
	}
	m.Below = revisions.Source(m.Revision).Below(revisions.Source(m.Baseline.Revision))
	standsIn := !b.Born && m.Revision.Below(b.Floor)
	m.RanBefore, m.RanFirst = m.RanBefore || m.Revision.Below(b.Floor), m.RanBefore && m.Run.First.Before(m.Baseline.First) ||
		standsIn && m.Below
	m.BackedOutBy = b.ContentBackedOut(m.Run.Content)
	m.Word = b.wordBefore(m)
	m.Swaps = b.swaps(&m)
	if m.StackRollback {
		before := fromEnd(slices.DeleteFunc(slices.Clone(b.Runs), func(run Run) bool { return !run.Ran() || run.Revision == update }), 1)
		for i, s := range m.Swaps { // It goes back from what ran before the update, whatever the update had.
			m.Swaps[i].Back = s.Back || !s.To.Since.IsZero() && s.To.Since.Before(before.Images[s.Container].Since)
		}
		m.StackRollback = !before.Ran() || len(only(m.Swaps, func(s Swap) bool { return !b.Has(before, s.To) })) == 0
	}
	word := revisions[m.Word.Revision]
	m.Unedited = m.Mover.Role == Code && word.SettingsHash == m.Run.Settings &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(word.Images)), func(c string) bool {
			return !b.SameName(word.Images[c], m.Run.Images[c].Name)
		})
	if m.Run.Settings == m.Baseline.Settings {
		return m
	}
	b.claim(m.Revision, m.author, m.author.Role == Person && !m.returns())
	m.Blind = slices.ContainsFunc([]fact.Ref{m.Revision, m.Baseline.Revision, cmp.Or(m.Word.Revision, m.Revision)},
		func(ref fact.Ref) bool {
			return b.bodies[revisions[ref].SettingsHash] == nil
		})
	if !m.Blind {
		m.Changes = b.changes(&m)
	}
	stamps := b.Stamps(m.Revision)
	m.Stamps = slices.DeleteFunc(slices.Clone(m.Changes), func(c Change) bool { return !slices.Contains(stamps, c.Part) })
	return m
}

// describe fills in a move's Run and its author: who registered its revision or, if the service has run that before, who deploys it.
func (b *Blame) describe(m *Move) {
	revisions, revision := b.record.Revisions, b.record.Revisions[m.Revision]
	start := m.Start
	if !start.After(m.Before.Start) {
		start = m.Before.Start.Add(time.Millisecond) // CloudTrail has whole seconds, and ages must differ.
	}
	m.Run = Run{
		Revision: m.Revision, Content: revision.Content, Settings: revision.SettingsHash, Images: map[string]Image{},
		Start: start, First: start, Outcome: m.Outcome, Repair: m.Mover.Role == Repair, Unsettled: m.Unsettled,
	}
	m.author = b.registrant(revisions.Source(m.Revision))
	m.author.At = cmp.Or(m.author.At, m.Start)
	m.Run.Owner = m.author
	for _, run := range b.Runs {
		if run.Content == revision.Content && run.Content != "" || run.Revision == revisions.Source(m.Revision) {
			m.Run.Owner = run.Owner
		}
		if run.Ran() && revisions.Origin(run.Revision) == revisions.Origin(m.Revision) {
			m.RanBefore, m.Run.First, m.author = true, run.First, m.Mover
		}
	}
	if m.Purpose == fact.ForRepair && m.Run.Owner.Role == Code && revision.Content != revisions[revisions.Source(m.Revision)].Content {
		m.Run.Owner = Setter{By: m.By, Role: Person, At: m.Start} // An operator has put another's settings into the code's revision.
	}
	before := m.Baseline.Names()
	renamed := !maps.Equal(before, revision.Images)
	for container, name := range revision.Images {
		image := b.image(m, container)
		if was := m.Baseline.Images[container]; renamed && name == was.Name && !b.Same(image, was) {
			// A person may have pushed it, as a hotfix.
			image.Incidental = true
			if role := cmp.Or(m.Mover.Role, m.author.Role); role != Person && role != Unknown {
				image.Setter = was.Setter
			}
		}
		m.Run.Images[container] = image
	}
}

// meant reports whether anyone has shown that a move was made on purpose.
func (r Rules) meant(m Move) bool {
	return m.Confirmed || m.Accepted || m.By.Meant || m.By.In(r.Trusted) || r.Seconds(m)
}

// noteWord takes a deployment that ran for the last word of a pipeline or a person, and notes what its writer chose by it.
func (b *Blame) noteWord(m *Move) {
	switch cmp.Or(m.Mover.Role, m.author.Role) {
	case Pipeline:
		for _, c := range m.Stamps { // A stamp is the pipeline's own, even where it goes back to a release that the code had shipped.
			if t := b.view(m.Revision, m.Revision).token(c.Part); b.Values[t].Role == Code && m.GoesBack() {
				b.Values[t] = m.Mover
			}
		}
		b.claimAbsences(m.Revision, m.Baseline.Revision, m.Mover)
		if !m.RanBefore || !m.GoesBack() { // To go back to a revision is to give no definition of its own.
			b.Pipeline = m.Revision
		}
		if m.IsRelease() {
			b.noteStamps(m)
		}
	case Person:
		// A person who edits what a service runs has not chosen to drop what its follower had besides.
		if b.Person = m.Revision; !m.returns() && !m.Echo {
			b.claimAbsences(m.Revision, m.Baseline.Revision, m.Mover)
		}
	case Repair: // An operator who puts back a value that had been overruled has chosen it anew.
		for _, c := range m.Changes {
			t := b.view(m.Revision, m.Revision).token(c.Part)
			if setter, known := b.Values[t]; known && setter.At.Before(c.Setter.At) {
				setter.At = m.Start
				b.Values[t] = setter
			}
		}
	}
}
