package blame

import (
	"cmp"
	"slices"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// Change is a field in which a move differs from its baseline.
type Change struct {
	Part taskdef.Part
	// Setter had set it as the baseline has it. It is zero for a field that nobody ever set.
	Setter Setter
	// Edit says that the mover's last word had something else there. Otherwise it is a repeat.
	Edit bool
	// Lost says that it is a repeat over what another writer had set, and Contested that it is an edit over that.
	Lost, Contested bool
	// Unclear says that it is a repeat over a value whose setter is not known.
	Unclear bool
}

// comparison is a move's settings, beside all that they are held against.
type comparison struct {
	*Blame
	move *Move
	// word is the mover's last, and written the last definition that the code itself registered.
	sent, baseline, word, written view
	// words has what each kind of writer last said.
	words  map[Role]view
	stamps []taskdef.Part
	// resized says that the mover has edited some cpu or memory figure, and so all of them.
	resized bool
}

// difference is one field of a comparison: the two values, and who set each.
type difference struct {
	part            taskdef.Part
	sent, had       string
	brought, setter Setter
	// stamp says that the baseline's value goes with its release's image.
	stamp bool
}

// changes holds each difference between a move and its baseline against the mover's last word.
func (b *Blame) changes(m *Move) (changes []Change) {
	of := func(ref fact.Ref) view { return b.view(ref, m.Revision) }
	c := comparison{
		Blame: b, move: m, stamps: b.Stamps(m.Revision),
		sent: of(m.Revision), baseline: of(m.Baseline.Revision), word: of(m.Word.Revision), written: of(b.Written(fact.Ref{})),
	}
	c.words = map[Role]view{Code: c.written, Pipeline: of(b.Pipeline), Person: of(b.Person)}
	if m.Mover.Role == Code {
		if m.Word.Foreign && b.registrant(m.Revision).Role == Code {
			c.word = of(b.Written(m.Revision))
		}
		c.words[Code] = c.word
	}
	if len(m.LostImages()) > 0 && m.Baseline.Revision.Below(b.Pipeline) {
		delete(c.words, Pipeline) // The service had gone back to an earlier release, which keeps what later ones dropped.
	}
	c.resized = slices.ContainsFunc(c.sent.differing(c.word), func(part taskdef.Part) bool { return part.Name == taskdef.Sizes })
	for _, part := range c.sent.differing(c.baseline) {
		d := difference{
			part: part, sent: c.sent.digests[part], had: c.baseline.digests[part],
			brought: b.Values[c.sent.token(part)], setter: b.Values[c.baseline.token(part)],
		}
		d.stamp = d.setter.Role == Pipeline && slices.Contains(c.stamps, part)
		changes = append(changes, c.change(d))
	}
	return changes
}

func (c comparison) change(d difference) Change {
	if c.copiesALoss(d) {
		return Change{Part: d.part, Setter: cmp.Or(d.setter, c.move.Baseline.Owner), Lost: true}
	}
	edit, another, overruled := c.isEdit(d), c.Another(d.setter, c.move.Mover), d.overruled()
	// A value that only a revision's number gives to its setter may have been copied there, so its age says nothing.
	guessed := overruled && d.setter.By.Known() && !d.setter.Sure()
	return Change{
		Part: d.part, Setter: d.setter, Edit: edit,
		// A value is not lost if its setter has since given it up too.
		Lost:      !edit && another && !overruled && !c.words[d.setter.Role].has(d.part, d.sent),
		Contested: edit && another && !c.word.has(d.part, d.had),
		Unclear:   !edit && (guessed || d.setter.Role == Unknown && (d.had != "" || d.setter.By.Known())),
	}
}

// overruled reports whether another kind of writer had chosen the value that is sent after the baseline's was set.
// Nothing overrules a stamp. Of removals only the code's counts: to lack a field is not to have taken on another's removal.
func (d difference) overruled() bool {
	return d.brought.At.After(d.setter.At) && d.brought.Role != d.setter.Role && !d.stamp && (d.sent != "" || d.brought.Role == Code)
}

// isEdit reports whether the mover chose a difference.
func (c comparison) isEdit(d difference) bool {
	m, coded := c.move, c.words[Code].has(d.part, d.sent)
	unlikeWord, resized := c.word.digests[d.part] != d.sent, c.resized && d.part.Name == taskdef.Sizes
	replaced := d.sent != "" && d.brought.At.Before(d.setter.At)
	switch {
	case m.Mover.Role == Code && replaced && d.setter.Role == Person && d.brought.Role == Person:
		return false // It has what the person replaced.
	case m.Mover.Role == Code && c.word.digests == nil && (replaced || d.stamp):
		return false // With no last word to go by, neither an earlier value nor a release's stamp is taken for the code's choice.
	case m.Mover.Role == Code:
		return unlikeWord || resized
	case m.Mover.Role != Pipeline || m.GoesBack():
		return d.sent != "" && d.brought == m.author && !m.RanBefore
	case coded && c.unshipped(d.part) && !c.word.has(d.part, d.sent):
		return true // It ships the code's edit.
	case d.sent == "", d.brought.Role == Person, d.brought.Role == Code && (coded || !c.word.has(d.part, d.had)):
		return false // It drops a field, or has a copy of another's value. It chose neither.
	}
	return unlikeWord || resized && d.brought.Role == Pipeline
}

// copiesALoss reports whether a difference comes of starting from the family's newest revision. A release then brings back
// a person's patch that the service had gone back from, and the code deploys a pipeline's revision without its own setting.
func (c comparison) copiesALoss(d difference) bool {
	m := c.move
	if m.Mover.Role == Code {
		return c.registrant(m.Revision).Role == Pipeline && d.setter.Role == Code && c.written.has(d.part, d.had)
	}
	left := slices.ContainsFunc(c.Runs, func(run Run) bool {
		return run.Ran() && run.Owner == d.brought && m.Baseline.Revision.Below(run.Revision)
	})
	patch := d.brought.Role == Person && !c.word.has(d.part, d.sent) && !c.written.has(d.part, d.sent)
	return patch && left && m.Mover.Role == Pipeline && m.IsRelease()
}
