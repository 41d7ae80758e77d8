package blame

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"maps"
	"slices"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// A token stands for one value of one field, or for its absence.
type token uint64

func tokenOf(part taskdef.Part, digest string) token {
	hash := fnv.New64a()
	hash.Write([]byte(part.Container + "\x00" + string(part.Name) + "\x00" + digest))
	return token(hash.Sum64() >> 11) // So that any reader of JSON can hold it.
}

// setters says who set each value. It is stored by setter, since few set many.
type setters map[token]Setter

type storedSetter struct {
	Setter
	Tokens []token `json:"tokens"`
}

// MarshalJSON implements json.Marshaler.
func (s setters) MarshalJSON() ([]byte, error) {
	var stored []storedSetter
	places := map[Setter]int{}
	for _, t := range slices.Sorted(maps.Keys(s)) {
		if _, ok := places[s[t]]; !ok {
			places[s[t]], stored = len(stored), append(stored, storedSetter{Setter: s[t]})
		}
		stored[places[s[t]]].Tokens = append(stored[places[s[t]]].Tokens, t)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *setters) UnmarshalJSON(data []byte) error {
	var stored []storedSetter
	err := json.Unmarshal(data, &stored)
	*s = setters{}
	for _, group := range stored {
		for _, t := range group.Tokens {
			(*s)[t] = group.Setter
		}
	}
	return err
}

// view is a revision's settings, with its containers named as another revision names them.
type view struct {
	// digests is nil if the settings are not known.
	digests map[taskdef.Part]string
	// own has the revision's own name for each container that it names differently.
	own map[string]string
}

func (b *Blame) view(ref, like fact.Ref) view {
	def := b.bodies[b.record.Revisions[ref].SettingsHash]
	if def == nil {
		return view{}
	}
	v := view{def.Parts(), taskdef.MatchContainers(b.record.Revisions[like].Images, b.record.Revisions[ref].Images)}
	if maps.DeleteFunc(v.own, func(name, own string) bool { return name == own }); len(v.own) == 0 {
		return v
	}
	v.digests = map[taskdef.Part]string{}
	for part, digest := range def.Parts() {
		for name, own := range v.own {
			if part.Container == own {
				part.Container = name
				break
			}
		}
		v.digests[part] = digest
	}
	return v
}

// has reports whether the view is known to have a value, or with "" to lack the field.
func (v view) has(part taskdef.Part, digest string) bool {
	return v.digests != nil && v.digests[part] == digest
}

func (v view) token(part taskdef.Part) token {
	return tokenOf(taskdef.Part{Container: cmp.Or(v.own[part.Container], part.Container), Name: part.Name}, v.digests[part])
}

// differing returns the parts that two views do not have alike. A container that only one has is one part.
func (v view) differing(other view) (parts []taskdef.Part) {
	if v.digests == nil || other.digests == nil {
		return nil
	}
	for _, digests := range []map[taskdef.Part]string{v.digests, other.digests} {
		for part := range digests {
			container := taskdef.Part{Container: part.Container}
			if v.digests[part] != other.digests[part] && (part == container || v.digests[container] == other.digests[container]) {
				parts = append(parts, part)
			}
		}
	}
	slices.SortFunc(parts, taskdef.Part.Compare)
	return slices.Compact(parts)
}

// claim makes a writer the setter of the values that it brings in a revision. What it copies from
// the live revision or from anyone's last word keeps its setter. So does an older value, unless the writer chose it anew.
func (b *Blame) claim(ref fact.Ref, by Setter, chosen bool) {
	own, live := b.view(ref, ref), b.view(b.Live().Revision, ref)
	sources := []view{live, b.view(b.Written(fact.Ref{}), ref), b.view(b.Pipeline, ref), b.view(b.Person, ref)}
	for part, digest := range own.digests {
		t := own.token(part)
		setter, known := b.Values[t]
		source := slices.IndexFunc(sources, func(v view) bool { return v.has(part, digest) })
		if source >= 0 && !known {
			setter, known = b.Values[sources[source].token(part)]
		}
		for i := 0; i < len(sources) && !known; i++ { // Its container may have been renamed.
			setter, known = b.Values[view{own.digests, sources[i].own}.token(part)]
		}
		// Code that has what a pipeline or a person has since replaced was brought up to date too early.
		running := b.Values[live.token(part)]
		late := by.Role == Code && setter.Role != Code && running.Role == setter.Role
		overEdit := running.Is(Person) || running.Is(Code) && running.At.After(setter.At)
		switch {
		case !known, source < 0 && chosen && !late, by.At.Before(setter.At) && !b.record.Revisions.IsCopy(ref):
			setter = by
			delete(b.Values, tokenOf(part, ""))
		case source != 0 && !setter.Sure() && by.Sure() && by.By.Principal == setter.By.Principal && by.Role == Pipeline && !overEdit:
			setter = by // Now a call shows which tool sends it. That must not make it newer than another's edit.
		case source == 2 && by.Is(Pipeline) && setter.Role == Person && !sources[3].has(part, digest):
			setter.By, setter.Role = by.By, by.Role // The person has dropped it, and the pipeline still sends it.
		}
		b.Values[t] = setter
	}
}

// claimAbsences makes a writer the setter of what a revision drops from another. A pipeline can drop only what it set.
func (b *Blame) claimAbsences(ref, from fact.Ref, by Setter) {
	own, before := b.view(ref, ref), b.view(from, ref)
	for _, part := range own.differing(before) {
		if own.has(part, "") && (by.Role != Pipeline || b.Values[before.token(part)].Role == Pipeline) {
			b.Values[own.token(part)] = by
		}
	}
}

// forgetValues keeps the setters of all that the checkpoint's revisions have or lack, and of the latest other values.
func (b *Blame) forgetValues() {
	kept := setters{}
	for _, ref := range b.Refs() {
		for part, digest := range b.view(ref, ref).digests {
			for _, t := range []token{tokenOf(part, digest), tokenOf(part, "")} {
				if setter, known := b.Values[t]; known {
					kept[t] = setter
				}
			}
		}
	}
	room := len(kept) + valuesKept
	for _, t := range slices.SortedFunc(maps.Keys(b.Values), func(x, y token) int {
		return cmp.Or(b.Values[y].At.Compare(b.Values[x].At), cmp.Compare(x, y))
	}) {
		if len(kept) < room {
			kept[t] = b.Values[t]
		}
	}
	b.Values = kept
}
