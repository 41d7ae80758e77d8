package blame

import (
	"cmp"
	"maps"
	"slices"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// Setting is one of the live revision's settings, or one that it lacks and the code has.
type Setting struct {
	Part   taskdef.Part
	Setter Setter
	// Differs says that the code has something else there.
	Differs bool
}

// Settings returns who set each field of the live revision, in order.
func (b *Blame) Settings() (settings []Setting) {
	ref := b.Live().Revision
	live := b.view(ref, ref)
	coded := b.view(b.Written(fact.Ref{}), ref)
	parts := slices.AppendSeq(live.differing(coded), maps.Keys(live.digests))
	slices.SortFunc(parts, taskdef.Part.Compare)
	for _, part := range slices.Compact(parts) {
		differs := coded.digests != nil && !coded.has(part, live.digests[part])
		settings = append(settings, Setting{Part: part, Setter: b.Values[live.token(part)], Differs: differs})
	}
	return settings
}

// Patched names the live images and fields that a person has set, and that the code's next deployment will take away.
func (b *Blame) Patched() (names []string) {
	live, word := b.Live(), b.LastWord()
	if !word.Deployed {
		return nil
	}
	var parts []taskdef.Part
	for container, image := range live.Images {
		said := b.Said(container)
		byPerson := image.Setter.Role == Person || b.RoleOf(b.ImageBackedOut(Image{Name: said})) == Person
		if byPerson && !b.SameName(image.Name, said) {
			parts = append(parts, taskdef.Part{Container: container, Name: ImageField})
		}
	}
	running := b.view(live.Revision, live.Revision)
	for _, part := range running.differing(b.view(b.Written(fact.Ref{}), live.Revision)) {
		if b.Values[running.token(part)].Role == Person {
			parts = append(parts, part)
		}
	}
	for _, field := range taskdef.FieldsOf(parts) {
		names = append(names, string(field))
	}
	return names[:min(len(names), mostPatched)]
}

const mostPatched = 10

// Said returns the image that the code's last word has in one of the live containers, or "".
func (b *Blame) Said(container string) string {
	said := b.record.Revisions[b.LastWord().Revision].Images
	return said[taskdef.MatchContainers(b.Live().Names(), said)[container]]
}

// Show returns what a revision has in one of the live revision's parts, as Definition.Show does.
func (b *Blame) Show(ref fact.Ref, part taskdef.Part) (value string, harmless, has bool) {
	v := b.view(ref, b.Live().Revision)
	if has = v.digests[part] != ""; has {
		value, harmless = b.bodies[b.record.Revisions[ref].SettingsHash].Show(taskdef.Part{Container: cmp.Or(v.own[part.Container],
			part.Container), Name: part.Name})
	}
	return value, harmless, has
}
