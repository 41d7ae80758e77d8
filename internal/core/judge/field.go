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
	if h.roles[i] == nobody || entry.Revival || r.lostBy(entry, f) {
		return true
	}
	own := h.lastOwn(i)
	earlier := func(j int) bool { return h.sameImages(i, j) && r.value(j, f) == r.value(i, f) }
	switch {
	case (h.roles[i] != code || own < 0) && !h.sameImages(i, h.baseline(i)) && h.first(h.Recorded, i, earlier) >= 0:
		return true
	case h.roles[i] == person, by.Human() && !by.Tool.Infrastructure():
		return false
	case own >= 0:
		return r.value(own, f) == r.value(i, f)
	case by.Tool.Infrastructure() && !h.born():
		// The record is too short to show an edit, but the code's revision before may.
		previous := r.codeBefore(i).Ref
		return previous.IsZero() || r.values(previous)[f] == r.value(i, f)
	}
	return r.value(i, f) == ""
}

// lastOwn returns the last deployment before i whose definition the author of i wrote, or -1.
func (h History) lastOwn(i int) int {
	by := h.author(i)
	if by.Tool.Infrastructure() { // It may deploy what others register.
		principals := h.codePrincipals(i)
		return h.last(h.Recorded, i, func(j int) bool { return h.revision(j).ByCode(principals) })
	}
	return h.last(h.Recorded, i, func(j int) bool { return h.roles[j] != nobody && h.author(j).Same(by) })
}

// codeBefore returns the code's highest revision below that of deployment i, if there is one.
func (d *decision) codeBefore(i int) fact.Revision {
	h := d.history
	return d.findCode(FindCode{Below: h.Deployments[i].Revision, Most: 1, Principals: h.codePrincipals(i)}).latest()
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
