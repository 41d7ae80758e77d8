package blame

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// Image is an image as one deployment had it.
type Image struct {
	Name string `json:"name"`
	fact.Push
	// Setter brought it first.
	Setter Setter `json:"setter,omitzero"`
	// Since is when the service first ran it in that container. It is zero if it had not run there yet.
	Since time.Time `json:"since,omitzero"`
	// Incidental says that its tag had moved, and that it was deployed for the sake of another container.
	Incidental bool `json:"incidental,omitempty"`
}

// Moving reports whether the code behind an image can change under its name.
func (r Rules) Moving(name string) bool {
	image := taskdef.ParseImage(name)
	return image.Digest == "" && r.MovingTags.Match(image.Tag)
}

// Same reports whether two images have one digest or, with no digest known, one name.
func (r Rules) Same(a, b Image) bool {
	if a.Digest != "" && b.Digest != "" {
		return a.Digest == b.Digest
	}
	return r.SameName(a.Name, b.Name)
}

// SameName reports whether two names are one, once spelled out. To pin a tag that moves makes another name.
func (r Rules) SameName(a, b string) bool {
	if a == b || a == "" || b == "" {
		return a == b && a != ""
	}
	x, y := taskdef.ParseImage(a), taskdef.ParseImage(b)
	if x.Digest != "" && y.Digest != "" {
		return x.Digest == y.Digest
	}
	return x == y || x.Repository == y.Repository && x.Tag == y.Tag && !r.MovingTags.Match(x.Tag)
}

// ImageOf returns an image as a deployment had it.
func ImageOf(entry fact.Deployment, name string) Image {
	image := Image{Name: name, Push: entry.Pushes[name]}
	image.Digest, image.Pinned = cmp.Or(taskdef.ParseImage(name).Digest, image.Digest), false
	return image
}

// image returns what blame knows of the image in one container of a deployment.
func (b *Blame) image(m *Move, container string) Image {
	names := b.record.Revisions[m.Revision].Images
	image := ImageOf(m.Deployment, names[container])
	recalled := false
	for _, run := range slices.Backward(b.Runs) {
		for _, own := range slices.Sorted(maps.Keys(run.Images)) {
			had := run.Images[own]
			pushedSince := had.Digest == "" && b.Moving(image.Name) && image.At.Unix() > run.Start.Unix()
			if !b.Same(had, image) || pushedSince {
				continue
			}
			if !recalled {
				image.Setter, image.Incidental, recalled = had.Setter, had.Incidental, true
			}
			if image.At.IsZero() && (had.Digest == image.Digest || !b.Moving(image.Name)) {
				image.At = had.At // It has left the registry since.
			}
			// An earlier run may have had it first, under a name that nothing tied to a later run's.
			first := image.Since.IsZero() || had.Since.Before(image.Since)
			if run.Ran() && first && (own == container || taskdef.MatchContainers(names, run.Names())[container] == own) {
				image.Setter, image.Since = had.Setter, had.Since
			}
		}
	}
	if !image.Since.IsZero() {
		return image
	}
	setter := image.Setter
	if b.date(&image, m, container); recalled {
		image.Setter = setter
	}
	return image
}

// date says who brought an image that no remembered deployment ran in that container, and whether it ran there before them.
func (b *Blame) date(image *Image, m *Move, container string) {
	// A name that has meant another digest here says nothing of this one.
	reused := b.Moving(image.Name) && image.Digest != "" || slices.ContainsFunc(b.Runs, func(run Run) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(run.Images)), func(had Image) bool {
			return b.SameName(had.Name, image.Name) && !b.Same(had, *image)
		})
	})
	if image.Setter = m.author; reused {
		return
	}
	names, named := b.record.Revisions[m.Revision].Images, false
	for _, revision := range b.registered {
		if revision.Ref == m.Revision && !revision.Ref.Below(b.Floor) {
			return
		}
		for own, name := range revision.Images {
			if !b.SameName(name, image.Name) || b.record.Revisions.IsCopy(revision.Ref) {
				continue
			}
			if !named {
				image.Setter, named = b.registrant(revision.Ref), true
			}
			if revision.Ref.Below(b.Floor) && taskdef.MatchContainers(names, revision.Images)[container] == own {
				// Its number settles ties, and the order of the oldest revisions, which have no time.
				image.Since = cmp.Or(revision.RegisteredAt,
					time.Unix(1, 0).UTC()).Truncate(time.Second).Add(time.Duration(revision.Ref.Number) - time.Second)
				return
			}
		}
	}
}

// An Order says how an image stands to the one that it replaced.
type Order int

// The orders.
const (
	Unranked Order = iota
	Older
	Newer
)

// Swap is a container whose image a move replaced.
type Swap struct {
	// Container has its name in the revision moved to.
	Container string
	From, To  Image
	Order     Order
	// Dated says that ECR gave the order.
	Dated bool
	// Said is the image in the code's last word, and Repeat says that the code has sent it again.
	Said   string
	Repeat bool
	// Another says that another writer than the mover had set From.
	Another bool
	// Back says that the container goes back.
	Back bool
	// BackedOutBy is who had backed To out, if anyone had.
	BackedOutBy fact.Writer
}

// OneRepository reports whether both images come from the same repository.
func (s Swap) OneRepository() bool {
	return taskdef.ParseImage(s.To.Name).Repository == taskdef.ParseImage(s.From.Name).Repository
}

// swaps returns the containers in which a move has another image than its baseline.
func (b *Blame) swaps(m *Move) (swaps []Swap) {
	names, said := m.Run.Names(), b.record.Revisions[m.Word.Revision].Images
	was, inWord := taskdef.MatchContainers(names, m.Baseline.Names()), taskdef.MatchContainers(names, said)
	for _, container := range slices.Sorted(maps.Keys(was)) {
		s := Swap{Container: container, From: m.Baseline.Images[was[container]], To: m.Run.Images[container], Said: said[inWord[container]]}
		if b.Same(s.From, s.To) {
			continue
		}
		s.Dated = s.OneRepository() && !s.To.At.IsZero() && !s.From.At.IsZero() && !s.To.At.Equal(s.From.At)
		switch {
		case s.Dated && s.To.At.Before(s.From.At), !s.Dated && !s.To.Since.IsZero() && s.To.Since.Before(s.From.Since):
			s.Order = Older
		case s.Dated, s.To.Since.After(s.From.Since):
			s.Order = Newer
		}
		named := m.Word.Named[inWord[container]]
		s.Repeat, s.Another = m.Mover.Role == Code && b.repeats(s, named), b.Another(s.From.Setter, m.Mover)
		overtaken := s.Repeat && s.Another && !b.SameName(s.From.Name, s.To.Name) && named.Before(s.From.Setter.At)
		s.Back = s.Order == Older || overtaken && (!s.Dated || s.Order != Newer)
		s.BackedOutBy = b.ImageBackedOut(s.To)
		swaps = append(swaps, s)
	}
	// What goes back in one container goes back in another, although that one never ran it and the code never named it there.
	for i, s := range swaps {
		for _, twin := range swaps {
			if twin.Back && b.Same(twin.From, s.From) && b.Same(twin.To, s.To) {
				swaps[i].Back, swaps[i].Repeat = true, swaps[i].Repeat || s.Said == "" && twin.Repeat
			}
		}
	}
	return swaps
}

// repeats reports whether the code sends the image that it has named since a time. An image that it
// took up after the baseline's came is still an edit until it has been deployed: the apply may only be a retry.
func (b *Blame) repeats(s Swap, named time.Time) bool {
	edited := len(b.Code) == wordsKept || len(b.Code) > 0 && b.Code[0].At.Before(named)
	same, sent := b.SameName(s.Said, s.To.Name), !edited || !named.After(s.From.Since)
	for _, run := range b.Runs {
		if said := run.Named(s.Said); said.Digest != "" && !b.Moving(s.Said) {
			same = b.SameName(s.Said, s.To.Name) || b.Same(said, s.To)
		}
		sent = sent || !run.Start.Before(named.Truncate(time.Second)) && b.Has(run, s.To)
	}
	return same && sent
}

func only(swaps []Swap, fits func(Swap) bool) []Swap {
	return slices.DeleteFunc(slices.Clone(swaps), func(s Swap) bool { return !fits(s) })
}
