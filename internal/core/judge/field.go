package judge

import (
	"slices"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
)

// fieldReader reads the settings of a history's revisions under one layout.
type fieldReader struct {
	*decision
	layout taskdef.Layout
	read   map[fact.Ref]taskdef.Values
}

// fieldsOf returns a reader for the fields of some revisions. It is nil if one cannot be read, or not yet.
func (d *decision) fieldsOf(first fact.Ref, others ...fact.Ref) *fieldReader {
	bodies := []*taskdef.Definition{d.body(first)}
	for _, ref := range others {
		bodies = append(bodies, d.body(ref))
	}
	if slices.Contains(bodies, nil) {
		return nil
	}
	return d.fieldsIn(taskdef.NewLayout(bodies[0], bodies[1:]...))
}

func (d *decision) fieldsIn(layout taskdef.Layout) *fieldReader {
	return &fieldReader{d, layout, map[fact.Ref]taskdef.Values{}}
}

// values returns a revision's settings, or nil if they cannot be read, or not yet.
func (r *fieldReader) values(ref fact.Ref) taskdef.Values {
	if def := r.body(ref); def != nil && r.read[ref] == nil {
		r.read[ref] = r.layout.Values(def)
	}
	return r.read[ref]
}

// readAhead is how many definitions are asked for at once in a walk back through a history.
const readAhead = 8

// change is a deployment that gave a field another value.
type change struct {
	at       int
	from, to string
}

// origin is how a field came by the value that it has in some deployment.
type origin struct {
	// change is the last in which someone chose that value or, failing that, the first that brought it, from nothing.
	change
	// latest is the field's last change, and chosen the last in which anyone chose a value.
	// Where there is none, it is the first recorded deployment.
	latest, chosen change
}

// origin walks back from deployment of through a field's changes. It reports
// false if a definition on the way cannot be read, or not yet.
func (r *fieldReader) origin(of int, f taskdef.Field) (origin, bool) {
	value, none := r.value(of, f), change{at: -1}
	o := origin{none, none, none}
	for at := of; ; {
		c, ok := r.lastChange(at, f)
		if !ok {
			return o, false
		}
		if o.latest == none {
			o.latest = c
		}
		at = r.history.baseline(c.at)
		chosen := at < 0 || (o.chosen == none || c.to == value) && !r.putsBack(c.at, f)
		if chosen && o.chosen == none {
			o.chosen = c
		}
		switch {
		case c.to == value && chosen:
			o.change = c
			return o, true
		case c.to == value:
			o.change = change{at: c.at, to: value}
		case at < 0:
			return o, true
		}
	}
}

// lastChange returns a field's last change up to deployment of. The first recorded deployment is one, from nothing.
func (r *fieldReader) lastChange(of int, f taskdef.Field) (change, bool) {
	h, c := r.history, change{at: of, to: r.value(of, f)}
	for b := h.baseline(of); b >= 0; c.at, b = b, h.baseline(b) {
		if h.revision(b).SettingsHash == h.revision(c.at).SettingsHash {
			continue
		}
		then := r.values(h.Deployments[b].Revision)
		for j := b - 1; r.need != nil && j >= max(h.Recorded, b-readAhead) && b < of-1; j-- {
			r.body(h.Deployments[j].Revision)
		}
		if then == nil || then[f] != c.to {
			c.from = then[f]
			return c, then != nil
		}
	}
	return c, true
}

// author returns who made deployment i or, if no call says, who registered its revision.
func (h History) author(i int) fact.Writer {
	if by := h.Deployments[i].By; by.Known() {
		return by
	}
	return h.revision(i).RegisteredBy
}

// value returns a field as deployment i had it.
func (r *fieldReader) value(i int, f taskdef.Field) string {
	return r.values(r.history.Deployments[i].Revision)[f]
}

// putsBack reports whether deployment i changed a field without anyone choosing its value: it is a
// repair, a loss, a return to an earlier release, or a writer repeating itself over another's change.
func (r *fieldReader) putsBack(i int, f taskdef.Field) bool {
	h, entry, by := r.history, r.history.Deployments[i], r.history.author(i)
	hadIt := func(j int) bool { return r.value(j, f) == r.value(i, f) }
	if entry.Revival || r.lostBy(entry, f) {
		return true
	}
	if h.roles[i] == nobody { // An operator's repair may also ship what the service never had.
		return !by.Human() || h.last(h.Recorded, i, hadIt) >= 0
	}
	own, tried := h.lastOwn(i)
	earlier := func(j int) bool { return h.sameImages(i, j) && hadIt(j) }
	switch {
	case (h.roles[i] != code || own < 0) && !h.sameImages(i, h.baseline(i)) && h.first(h.Recorded, i, earlier) >= 0:
		return true
	case h.roles[i] == person, by.Human() && !by.Tool.Infrastructure():
		return false
	case own >= 0 && hadIt(own), tried > own && hadIt(tried) && h.last(h.Recorded, tried, hadIt) >= 0:
		return true
	case by.Tool.Infrastructure() && own < h.Recent && (!h.born() || h.Recorded < h.Recent):
		// The record is too short or too thinned to show an edit, but the code's revision before may.
		previous := r.codeBelow(entry.Revision, i).Ref
		return previous.IsZero() || r.values(previous)[f] == r.value(i, f)
	}
	return own < 0 && r.value(i, f) == ""
}

// lastOwn returns the last deployment before i whose definition the author of i wrote, or -1.
// Own is one that did not fail, and tried may have.
func (h History) lastOwn(i int) (own, tried int) {
	by := h.author(i)
	wrote := func(j int) bool { return h.roles[j] != nobody && h.author(j).Same(by) }
	if by.Tool.Infrastructure() { // It may deploy what others register.
		principals := h.codePrincipals(i)
		wrote = func(j int) bool { return h.revision(j).ByCode(principals) }
	}
	own = h.last(h.Recorded, i, wrote)
	for tried = i - 1; tried > own && (tried < h.Recorded || !wrote(tried)); {
		tried--
	}
	return own, tried
}

// codeBelow returns the highest revision below ref that is the code's, by what was known at a deployment, if there is one.
func (d *decision) codeBelow(ref fact.Ref, at int) fact.Revision {
	return d.findCode(FindCode{Below: ref, Most: 1, Principals: d.history.codePrincipals(at)}).latest()
}

// codedAt returns a field as the code had it when the revision of deployment i was registered.
func (r *fieldReader) codedAt(i int, f taskdef.Field) string {
	return r.values(r.codeBelow(r.history.Deployments[i].Revision.Step(1), i).Ref)[f]
}

// setter returns who made a change before deployment until, and when. Where no call says, or the change may
// be older than the record, that is the registrant. If its tool is not known either, it is whoever has put
// the value back since or, failing that, the pipeline that alone deploys under that principal.
func (r *fieldReader) setter(c change, until int, f taskdef.Field) finding.Field {
	h := r.history
	set := finding.Field{Name: f, SetBy: h.Deployments[c.at].By, SetAt: h.Deployments[c.at].Start}
	if !set.SetBy.Known() || h.inherited(c.at) {
		set.SetBy, set.SetAt = h.revision(c.at).RegisteredBy, h.revision(c.at).RegisteredAt
	}
	if set.SetBy.Tool != "" {
		return set
	}
	i := h.last(c.at+1, until, func(i int) bool {
		return (h.roles[i] == pipeline || h.roles[i] == person) && r.value(i, f) == c.to && r.value(h.baseline(i), f) != c.to
	})
	deploysAs := func(kind role) func(int) bool {
		return func(i int) bool { return h.roles[i] == kind && h.Deployments[i].By.Principal == set.SetBy.Principal }
	}
	if i < 0 && h.first(h.Recorded, until+1, deploysAs(code)) < 0 {
		i = h.first(h.Recorded, until+1, deploysAs(pipeline))
	}
	if i >= 0 {
		set.SetBy = h.Deployments[i].By
	}
	return set
}

// inherited reports whether deployment i is the first of a record that begins after the service did.
func (h History) inherited(i int) bool { return i == h.Recorded && !h.born() }
