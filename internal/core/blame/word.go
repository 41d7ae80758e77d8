package blame

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// Word is a definition that a writer gave.
type Word struct {
	Revision fact.Ref `json:"revision"`
	Setter
	// Deployed says that the code sent it to this service, and did not only register it.
	Deployed bool `json:"deployed,omitempty"`
	// Foreign says that another writer had registered it. It then shows nothing of the settings in the code.
	Foreign bool `json:"foreign,omitempty"`
	// Named has, by container, since when the code has named the image.
	Named map[string]time.Time `json:"named,omitempty"`
}

// LastWord returns the last definition that infrastructure code gave, or zero.
func (c Checkpoint) LastWord() Word { return fromEnd(c.Code, 1) }

// Written returns the last definition that the code itself registered, leaving out one. It is zero if none is known.
func (c Checkpoint) Written(but fact.Ref) fact.Ref {
	for _, word := range slices.Backward(c.Code) {
		if !word.Foreign && word.Revision != but {
			return word.Revision
		}
	}
	return fact.Ref{}
}

// fromEnd returns the nth item from the end of a list, or zero.
func fromEnd[T any](list []T, n int) (item T) {
	if n <= len(list) {
		return list[len(list)-n]
	}
	return item
}

func newest[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

// say makes a revision the code's last word, and notes its edits as unshipped.
func (b *Blame) say(ref fact.Ref, by Setter) {
	last, images := b.LastWord(), b.record.Revisions[ref].Images
	if last.Revision == ref {
		return
	}
	registrant, written := b.registrant(ref), b.Written(fact.Ref{})
	word := Word{Revision: ref, Setter: by, Foreign: registrant.Role != Code && registrant.Role != Unknown, Named: map[string]time.Time{}}
	word.Deployed = !b.Born && ref.Below(b.Floor.Step(1)) // The record does not reach back to say otherwise.
	if !word.Foreign {
		b.claim(ref, by, !written.IsZero())
		b.claimAbsences(ref, written, by)
	}
	edited, said := b.view(ref, ref).differing(b.view(written, ref)), b.record.Revisions[last.Revision].Images
	was := taskdef.MatchContainers(images, said)
	for _, container := range slices.Sorted(maps.Keys(images)) {
		if word.Named[container] = by.At; b.SameName(images[container], said[was[container]]) {
			word.Named[container] = last.Named[was[container]]
		} else if was[container] != "" {
			edited = append(edited, taskdef.Part{Container: container, Name: ImageField})
		}
	}
	if word.Foreign && last.Foreign {
		b.Code = b.Code[:len(b.Code)-1]
	}
	b.Code, b.doubtful = newest(append(b.Code, word), wordsKept), fact.Ref{}

	if live := b.Live().Revision; !live.IsZero() && !word.Foreign {
		b.Unshipped = slices.DeleteFunc(b.Unshipped, func(e Edit) bool { return slices.Contains(edited, e.Part) })
		for _, part := range edited {
			b.Unshipped = append(b.Unshipped, Edit{Revision: ref, Part: part})
		}
		b.Unshipped = newest(b.notIn(live), editsKept)
	}
}

// withdraw takes back the last word if, before a time or at all, a stack deregistered it with nothing in its place: it has rolled back.
func (b *Blame) withdraw(before time.Time) {
	last := b.record.Revisions[b.LastWord().Revision]
	if last.DeregisteredBy.Tool == fact.CloudFormation && len(b.Code) > 1 && (before.IsZero() || last.DeregisteredAt.Before(before)) {
		b.unsay()
	}
}

func (b *Blame) unsay() {
	ref := b.LastWord().Revision
	b.Code = b.Code[:len(b.Code)-1]
	b.Unshipped = slices.DeleteFunc(b.Unshipped, func(e Edit) bool { return e.Revision == ref })
}

// stackTime is the longest that CloudFormation waits for a service, and then for the rest of its update.
const stackTime = 6 * time.Hour

// rollsStackBack reports whether a deployment is a stack's return from its latest update. An
// edit to a template would have registered a new revision.
func (b *Blame) rollsStackBack(entry fact.Deployment) bool {
	update, before := fromEnd(b.Code, 1), fromEnd(b.Code, 2)
	return entry.By.Tool == fact.CloudFormation && update.By.Tool == fact.CloudFormation && update.Deployed &&
		before.Revision == entry.Revision && before.Revision.Below(update.Revision) &&
		b.registrant(update.Revision).Role == Code && entry.Start.Sub(update.At) < stackTime
}

// wordBefore returns what a move's writer had last said. To register the revision that it deploys does not count.
func (b *Blame) wordBefore(m Move) Word {
	switch last := b.LastWord(); {
	case m.Mover.Role == Code && last.Revision == m.Revision && !last.Deployed:
		return fromEnd(b.Code, 2)
	case m.Mover.Role == Code:
		return last
	case m.Mover.Role == Pipeline:
		return Word{Revision: b.Pipeline}
	}
	return Word{}
}

// ImageField stands for a container's image among the code's edits.
const ImageField taskdef.Field = "image"

// Edit is a setting or an image that the code changed in a revision, and did not deploy.
type Edit struct {
	Revision fact.Ref     `json:"revision"`
	Part     taskdef.Part `json:"part"`
}

// disputed returns the unshipped edits of a move to which another writer has a claim: a value that the stopped apply
// would have replaced, or one that a person has set since the edit and the release has.
func (b *Blame) disputed(m *Move) (parts []taskdef.Part) {
	for _, e := range m.PassedBy {
		setter := b.Values[b.view(m.Revision, e.Revision).token(e.Part)]
		hotfix := setter.Role == Person && setter.At.After(b.record.Revisions[e.Revision].RegisteredAt)
		if hotfix || m.Mover.Role == Code && slices.ContainsFunc(m.Changes, func(c Change) bool { return c.Part == e.Part && c.Contested }) {
			parts = append(parts, e.Part)
		}
	}
	return parts
}

func (b *Blame) unshipped(part taskdef.Part) bool {
	return slices.ContainsFunc(b.Unshipped, func(e Edit) bool { return e.Part == part })
}

// notIn returns the unshipped edits that a revision lacks.
func (b *Blame) notIn(ref fact.Ref) []Edit {
	word := b.Written(fact.Ref{})
	coded, other := b.view(word, word), b.view(ref, word)
	said, images := b.record.Revisions[word].Images, b.record.Revisions[ref].Images
	return slices.DeleteFunc(slices.Clone(b.Unshipped), func(e Edit) bool {
		if container := e.Part.Container; e.Part.Name == ImageField {
			own := taskdef.MatchContainers(said, images)[container]
			return own == "" || b.SameName(said[container], images[own]) || b.Ships(own)
		}
		return coded.digests == nil || other.digests == nil || other.has(e.Part, coded.digests[e.Part])
	})
}

// Ships reports whether a pipeline has changed the image of a container.
func (b *Blame) Ships(container string) bool {
	first := ""
	return slices.ContainsFunc(b.Runs, func(run Run) bool {
		image := run.Images[container]
		first = cmp.Or(first, image.Name)
		return image.Setter.Role == Pipeline && !b.SameName(image.Name, first)
	})
}

// passedBy returns the code's edits that a move leaves unshipped: those from before
// a release that it neither has nor overrules, or its own if it never started.
func (b *Blame) passedBy(m *Move) []Edit {
	if m.Mover.Role == Code && m.Outcome == fact.Unstarted {
		return slices.Clone(b.Unshipped)
	}
	if m.Mover.Role == Code || !m.IsRelease() {
		return nil
	}
	b.Unshipped = slices.DeleteFunc(b.Unshipped, func(e Edit) bool {
		swapped := e.Part.Name == ImageField && slices.ContainsFunc(m.Swaps, func(s Swap) bool { return s.Container == e.Part.Container })
		return swapped || slices.ContainsFunc(m.Changes, func(c Change) bool { return c.Part == e.Part && b.chose(m, c) })
	})
	return slices.DeleteFunc(b.notIn(m.Revision), func(e Edit) bool {
		return m.Revision.Below(e.Revision) // It was built before the edit, so the next release may yet have that.
	})
}

// chose reports whether a change is to a value that a pipeline itself has set.
func (b *Blame) chose(m *Move, c Change) bool {
	return cmp.Or(m.Mover.Role, m.author.Role) == Pipeline && c.Edit &&
		b.Values[b.view(m.Revision, m.Revision).token(c.Part)].Role == Pipeline
}
