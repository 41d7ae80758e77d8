// Package verdict says what a move is, whether to repair it, and with what. Each
// answer is a function of blame and of facts that the caller has read: nothing here
// reads, waits or changes anything.
//
// To find the line behind an alert: Of gives a move its kind, and hold.go has every
// reason not to repair, both in the order of docs/findings.md.
package verdict

import (
	"maps"
	"slices"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
)

// Verdict is what a move comes to. Its Kind is empty for an ordinary deploy.
type Verdict struct {
	Kind     finding.Kind
	Severity finding.Severity
	// From is the revision that was lost.
	From fact.Ref
	// Owner had set what was lost. For reapplied, it is who had backed the release out.
	Owner fact.Writer
	// Images are the containers that it is about. With none, it is about the content or some fields.
	Images []blame.Swap
	// Fields are those of a lost-setting.
	Fields []finding.Field
	Plan   finding.Plan
}

// Of judges a move against its baseline, by the first line that fits.
func Of(rules blame.Rules, m blame.Move) Verdict {
	v := Verdict{Severity: finding.Warning, From: m.Baseline.Revision}
	byCode := m.Mover.Role == blame.Code
	reapplied := only(m.Swaps, func(s blame.Swap) bool { return s.BackedOutBy.Known() })
	overwritten := only(m.Swaps, func(s blame.Swap) bool { return overwrites(rules, s) })
	lost := only(m.Changes, func(c blame.Change) bool { return c.Lost })

	switch {
	case !m.HasBaseline(), m.Resumes() && m.Unchanged():
		return Verdict{}

	// 1. N has the baseline's content and images, or a stack's rollback takes back only its own update.
	case m.Unchanged():
		if m.Before.Outcome != fact.Failed || m.Before.Content == m.Run.Content {
			return Verdict{}
		}
		v.Kind, v.From = finding.Recovery, m.Before.Revision
	case m.StackRollback && len(lost)+len(reapplied) == 0 && !slices.ContainsFunc(m.Swaps, func(s blame.Swap) bool { return s.Another }):
		v.Kind, v.From = finding.Recovery, m.Before.Revision

	// 2. Some container goes back.
	case len(m.LostImages()) > 0:
		if v.Kind = finding.StaleImage; m.Below || m.RanBefore {
			v.Kind = finding.Rollback
		}
		v.goBack(rules, m)

	// 3. Infrastructure code brings back what was backed out.
	case byCode && len(reapplied) > 0:
		v.Kind, v.Severity, v.Owner, v.Images = finding.Reapplied, finding.Critical, reapplied[0].BackedOutBy, reapplied
		v.Plan.Fields = names(m.Stamps)
	case byCode && m.BackedOutBy.Known():
		v.Kind, v.Severity, v.Owner = finding.Reapplied, finding.Critical, m.BackedOutBy
		v.Plan = Whole(m)

	// 4. Infrastructure code replaces another writer's image with one from elsewhere, or with a newer moving tag.
	case byCode && len(overwritten) > 0:
		v.Kind, v.Owner, v.Images = finding.Overwrite, overwritten[0].From.Setter.By, overwritten
		v.Plan.Fields = names(m.Stamps)

	// 5. No image is newer, and N came before the baseline.
	case m.Earlier():
		v.Kind = finding.Rollback
		v.goBack(rules, m)

	// 6. Infrastructure code or a pipeline loses a field that another writer had set.
	case (byCode || m.Mover.Role == blame.Pipeline) && len(lost) > 0:
		v.loseSettings(lost)

	// 7. Anything else is a release, a change of settings, or a rollback being undone.
	default:
		return Verdict{}
	}
	return v
}

// overwrites reports whether a swap replaces another writer's image with one from another
// repository that the service never ran, or with a moving tag that is newer.
func overwrites(rules blame.Rules, s blame.Swap) bool {
	drifts := s.From.Incidental && rules.SameName(s.From.Name, s.To.Name)
	return s.Another && (!s.OneRepository() && s.To.Since.IsZero() || rules.Moving(s.To.Name) && s.Order == blame.Newer && !drifts)
}

// undated reports whether the image that came back has a moving tag that no registry dates, so that it may be the newest code.
func undated(rules blame.Rules, s blame.Swap) bool {
	return rules.Moving(s.To.Name) && s.OneRepository() && !s.Dated
}

// goBack fills in a rollback or a stale-image. An apply keeps every edit, and the release what is its own.
func (v *Verdict) goBack(rules blame.Rules, m blame.Move) {
	owners := m.Owners()
	v.Images, v.Owner = m.LostImages(), owners[0].By
	for i, owner := range owners {
		if m.Mover.Role == blame.Code && owner.Is(blame.Pipeline) && (len(v.Images) == 0 || !undated(rules, v.Images[i])) {
			v.Severity, v.Owner = finding.Critical, owner.By
		}
	}
	accident := m.Mover.Role == blame.Code && (len(v.Images) > 0 || m.Unedited && rules.Another(owners[0], m.Mover))
	if len(v.Images) == 0 && !accident {
		v.Plan = Whole(m) // To undo it is to return to the baseline.
		return
	}
	v.Plan.Fields = names(only(m.Changes, func(c blame.Change) bool { return c.Lost || c.Unclear || !accident && !c.Edit }))
	v.Plan.Contested = names(only(m.Changes, func(c blame.Change) bool { return c.Contested && c.Setter.Role != blame.Person }))
}

func (v *Verdict) loseSettings(lost []blame.Change) {
	v.Kind, v.Severity, v.Owner, v.Plan.Fields = finding.LostSetting, finding.Info, lost[0].Setter.By, names(lost)
	for _, c := range lost {
		field := finding.Field{Name: c.Part.Field(), SetBy: c.Setter.By, SetAt: c.Setter.At}
		if !slices.ContainsFunc(v.Fields, func(f finding.Field) bool { return f.Name == field.Name }) {
			v.Fields = append(v.Fields, field)
		}
		if !field.Name.IsTag() {
			v.Severity = finding.Warning
		}
	}
}

// Until returns, by container, the images that keep the move's finding open.
func (v Verdict) Until() (until map[string]string) {
	for _, s := range v.Images {
		if until == nil {
			until = map[string]string{}
		}
		until[s.Container] = s.To.Name
	}
	return until
}

// Unshipped returns a verdict for each of the code's revisions whose edits a move passes by, lowest first.
func Unshipped(m blame.Move, revisions fact.Revisions) (verdicts []Verdict) {
	byRevision := map[fact.Ref][]taskdef.Part{}
	for _, edit := range m.PassedBy {
		byRevision[edit.Revision] = append(byRevision[edit.Revision], edit.Part)
	}
	for _, ref := range slices.SortedFunc(maps.Keys(byRevision), fact.Ref.Compare) {
		v := Verdict{Kind: finding.Unshipped, Severity: finding.Warning, From: ref, Owner: revisions[ref].RegisteredBy}
		for _, part := range byRevision[ref] {
			if slices.Contains(v.Plan.Fields, part.Field()) {
				continue
			}
			v.Fields = append(v.Fields, finding.Field{Name: part.Field(), SetBy: v.Owner, SetAt: revisions[ref].RegisteredAt})
			if part.Name == blame.ImageField {
				v.Plan.Images = append(v.Plan.Images, part.Container)
			} else {
				v.Plan.Fields = append(v.Plan.Fields, part.Field())
			}
			if slices.Contains(m.Disputed, part) {
				v.Plan.Contested = append(v.Plan.Contested, part.Field())
			}
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// InactiveSeverity is how serious it is that subject would run a revision that
// by has deregistered. A job's runs fail; a service keeps running.
func InactiveSeverity(subject fact.Subject, by fact.Writer) finding.Severity {
	switch {
	case subject.IsJob():
		return finding.Critical
	case by.Tool.Infrastructure():
		return finding.Info
	default:
		return finding.Warning
	}
}

func only[T any](list []T, fits func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !fits(item) })
}

// Whole returns the plan that takes a service back to a move's baseline.
func Whole(m blame.Move) finding.Plan { return finding.Plan{Fields: names(m.Changes)} }

func names(changes []blame.Change) []taskdef.Field {
	var parts []taskdef.Part
	for _, c := range changes {
		parts = append(parts, c.Part)
	}
	return taskdef.FieldsOf(parts)
}
