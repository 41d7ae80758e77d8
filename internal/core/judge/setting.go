package judge

import (
	"slices"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
)

// lostFields is line 6 of the table of moves. It returns the fields that another
// writer had set, and that the move took away or put back to what they were before.
func (d *decision) lostFields(m move) (lost []finding.Field) {
	r := d.fieldsOf(m.to, m.from)
	if r == nil {
		return nil
	}
	for _, f := range r.values(m.to).Differing(r.values(m.from)) {
		if set, ok := r.lost(m, f); ok {
			lost = append(lost, set)
		}
	}
	return lost
}

// lost returns who had set a field that a move changes, and whether the move loses their setting.
func (r *fieldReader) lost(m move, f taskdef.Field) (set finding.Field, lost bool) {
	h, now := r.history, r.value(m.at, f)
	o, ok := r.origin(m.baseline, f)
	if !ok || r.need != nil || r.mends(o, now) || !r.goesBack(m, o, f) {
		return set, false
	}
	if r.Mode == Guarding {
		r.askWriter(o.at)
	}
	set = r.setter(o.change, m.at, f)
	// Pipelines and repairs also ship what the code registers, and the code may be older than the record.
	shipped, inherited := h.roles[o.at] == pipeline || h.roles[o.at] == nobody, h.inherited(o.at) && o.to != ""
	wasCoded := func() bool { return shipped && r.codedAt(o.at, f) == o.to }
	latest := r.codeBelow(m.to, m.at)
	switch coded := r.values(latest.Ref); {
	case coded == nil:
	case m.role == code && (coded[f] == o.to || wasCoded()):
		return set, false // The code had the value, or had taken it on, so this is an edit.
	case m.role == pipeline && coded[f] == now && (set.SetBy.Tool.Infrastructure() || wasCoded()):
		return set, false // The value was the code's, and the pipeline ships the code's edit.
	case m.role == pipeline && coded[f] == o.to && (inherited || shipped && r.shipsEdit(o.change, f)):
		return finding.Field{Name: f, SetBy: latest.RegisteredBy, SetAt: latest.RegisteredAt}, true
	}
	return set, set.SetBy.Tool != "" && !set.SetBy.Same(m.By)
}

// shipsEdit reports whether the code had made a change first, since the deployment before.
func (r *fieldReader) shipsEdit(c change, f taskdef.Field) bool {
	b := r.history.baseline(c.at)
	return b >= 0 && r.codedAt(c.at, f) == c.to && r.codedAt(b, f) != c.to
}

// mends reports whether a field's new value only puts a slip right: it is the last that anyone chose, or it had
// already overruled a person's, which is only back because the code or a pipeline repeated itself.
func (r *fieldReader) mends(o origin, now string) bool {
	roles := r.history.roles
	repeated := o.latest.at > o.at && (roles[o.latest.at] == code || roles[o.latest.at] == pipeline)
	return o.chosen.to == now || roles[o.at] == person && repeated && o.latest.from == now
}

// goesBack reports whether a move takes a field away, or gives it the value that it had, or that the mover had, before its origin.
func (r *fieldReader) goesBack(m move, o origin, f taskdef.Field) bool {
	h, now := r.history, r.value(m.at, f)
	if now == "" || now == o.from {
		return true
	}
	if own := h.last(h.Recorded, o.at, func(i int) bool { return h.Deployments[i].By.Same(m.By) }); own >= 0 {
		return r.value(own, f) == now
	}
	return m.role == code && r.putsBack(m.at, f)
}

// lostBy reports whether a deployment was found to have lost a field. To put that field back loses nothing.
func (d *decision) lostBy(entry fact.Deployment, f taskdef.Field) bool {
	return slices.ContainsFunc(d.Findings, func(c finding.Tracked) bool {
		return c.Key == entry.Key && c.Kind == finding.LostSetting && !c.Withdrawn && slices.Contains(c.Plan.Only, f)
	})
}

// mostFields bounds the fields that a finding describes. Its repair has them all.
const mostFields = 20

// noteFields makes a finding one about some fields.
func noteFields(c *finding.Tracked, fields []finding.Field) {
	c.Fields, c.Owner, c.Changes = fields[:min(len(fields), mostFields)], fields[0].SetBy, nil
	c.Plan = finding.Plan{Source: c.From, Base: c.To}
	for _, f := range fields {
		c.Plan.Only = append(c.Plan.Only, f.Name)
	}
	if c.Kind == finding.LostSetting && !slices.ContainsFunc(c.Plan.Only, func(f taskdef.Field) bool { return !f.IsTag() }) {
		c.Severity = finding.Info
	}
}

// fieldsSettled reports whether each of a finding's lost fields is back or has changed again,
// or whether each of its unshipped fields has shipped or been dropped by the code.
func (d *decision) fieldsSettled(c finding.Tracked) bool {
	live, dropped := d.current(c), d.droppedByCode(c)
	if len(dropped) == 0 && d.Revisions[live].SettingsHash == d.Revisions[c.To].SettingsHash {
		return false
	}
	r := d.fieldsOf(c.To, c.From)
	if r == nil || r.values(live) == nil {
		return false
	}
	return !slices.ContainsFunc(c.Plan.Only, func(f taskdef.Field) bool {
		if c.Kind == finding.Unshipped {
			return r.values(live)[f] != r.values(c.From)[f] && !slices.Contains(dropped, f)
		}
		return r.values(live)[f] == r.values(c.To)[f]
	})
}

// fieldsToKeep returns the fields in which a move's baseline differs from base
// although its release did not choose them: those that an earlier move had lost,
// and those that are only as the code once had them. A repair leaves them as they are.
func (d *decision) fieldsToKeep(m move, base fact.Ref) (fields []taskdef.Field) {
	for _, c := range d.Findings {
		if c.Kind != finding.LostSetting || c.State != finding.Open || c.Time.After(m.Start) {
			continue
		}
		if r := d.fieldsOf(c.To, c.From); r != nil {
			fields = append(fields, slices.DeleteFunc(slices.Clone(c.Plan.Only), func(f taskdef.Field) bool { return r.values(m.from)[f] != r.values(c.To)[f] })...)
		}
	}
	h := d.history
	if m.role != code || !m.kind.Guarded() || m.losses[0].container == "" || d.Revisions[base].SettingsHash == d.Revisions[m.from].SettingsHash {
		return fields
	}
	r := d.fieldsOf(m.to, m.from, base)
	if r == nil {
		return fields
	}
	for _, f := range r.values(m.from).Differing(r.values(base)) {
		if o, ok := r.origin(m.baseline, f); ok && (h.roles[o.at] == code || o.at == h.Recorded && h.born() && o.to == "") {
			fields = append(fields, f)
		}
	}
	return fields
}

// setByHand returns one of the baseline's fields that a person set or, failing that, one
// whose writer is not known to be a pipeline or the code. It returns that deployment too, or -1.
func (d *decision) setByHand(m move, layout taskdef.Layout, fields []taskdef.Field) (found taskdef.Field, by int) {
	h, r := d.history, d.fieldsIn(layout)
	doubtful := func(i int) bool {
		registrant := h.revision(i).RegisteredBy
		vouched := h.first(h.Recorded, m.at+1, func(j int) bool {
			return (h.roles[j] == code || h.roles[j] == pipeline) && h.Deployments[j].By.Principal == registrant.Principal
		}) >= 0
		return h.roles[i] == person || h.roles[i] == unknown && (registrant.Human() && !registrant.Tool.Infrastructure() || !vouched)
	}
	if by = -1; h.first(h.Recorded, m.at, doubtful) < 0 {
		return "", by
	}
	for _, f := range fields {
		if o, ok := r.origin(m.baseline, f); ok && h.roles[o.at] != nobody && doubtful(o.at) && (by < 0 || h.roles[by] != person) {
			found, by = f, o.at
		}
	}
	return found, by
}
