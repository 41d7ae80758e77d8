package reconcile

import (
	"maps"
	"slices"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
	"revguard/internal/core/verdict"
)

// longBlame returns the blame of as many deployments as anyone knows, or asks for them and returns nil. It knows no fields.
func (d *decision) longBlame() *blame.Blame {
	switch {
	case d.Subject.IsJob():
		return d.blame()
	case d.longHistory == nil:
		d.ask(ReadHistory{Recent: d.SubjectFacts})
		return nil
	}
	return blame.Of(fact.Evidence{Past: d.longHistory.Deployments, Revisions: d.longHistory.Revisions}, d.Settings)
}

// mostTried bounds the releases whose images are looked for in ECR.
const mostTried = 20

// unusable returns the error for a target that may not be copied or whose image is gone, or nil.
// It names the good release that is nearest to near and can still start.
func (d *decision) unusable(target Target, near fact.Ref) error {
	if target.Content == nil {
		return nil
	}
	for _, ref := range []fact.Ref{near, target.Source, target.SettingsFrom} {
		if target.Active == nil && d.Revisions[ref].Forgotten {
			return &FailedError{ref.String() + " has been forgotten, and is never copied"}
		}
	}
	err := &ImageGoneError{Images: d.gone(target.Content.Images())}
	if len(err.Images) == 0 || d.longBlame() == nil {
		return nil
	}
	good := d.longBlame().GoodReleases()
	slices.SortStableFunc(good, func(a, b blame.Run) int { return near.Distance(a.Revision) - near.Distance(b.Revision) })
	if i := slices.IndexFunc(good[:min(len(good), mostTried)], func(run blame.Run) bool {
		return run.Content != "" && len(d.gone(run.Names())) == 0
	}); i >= 0 {
		err.Nearest = good[i].Revision
	}
	return err
}

func (d *decision) proposeRollback(r Request) Step {
	p := Proposal{Subject: d.Subject, Purpose: fact.ForRollback, Current: d.Runs()[0]}
	if r.To == p.Current {
		p.Purpose, p.Target = fact.ToConfirm, d.whole(r.To)
		return Done{Proposals: []Proposal{p}}
	}
	long := d.longBlame()
	if long == nil || d.blame() == nil {
		return nil
	}
	run, err := d.rollbackTo(long, r)
	if err != nil {
		return Done{Err: err}
	}
	d.needRevisions(d.now.Add(-fact.StaleFor), run.Revision)
	now, then := d.body(p.Current), d.body(run.Revision)
	if p.Target = d.whole(run.Revision); now != nil && then != nil {
		images, target := long.ReleasedImages(now.Images(), then.Images()), then
		if r.ImagesOnly {
			stamps := finding.Plan{Fields: taskdef.FieldsOf(d.blame().Stamps(p.Current))}
			target, p.Target.SettingsFrom = verdict.Take(stamps, now, then, now), p.Current
		} else {
			p.UndoesMore = long.ChangedByOthersSince(run)
			// Only the images that the rollback is for are pinned: those with other names or, if there are none, all.
			images = then.Images()
			if maps.DeleteFunc(images, func(container, name string) bool { return now.Images()[container] == name }); len(images) == 0 {
				images = then.Images()
			}
		}
		images, _ = d.pin(images, run)
		if p.Target.Content = target.WithImages(images); p.Target.Content.Fingerprint() == then.Fingerprint() {
			p.Target = d.whole(run.Revision)
		}
	}
	p.Target = d.locate(p.Target, run.Revision)
	return Done{Proposals: []Proposal{p}, Err: d.unusable(p.Target, run.Revision)}
}

// rollbackTo returns the deployment that a rollback goes to. For a revision that never ran here, it has only that.
func (d *decision) rollbackTo(b *blame.Blame, r Request) (blame.Run, error) {
	ran := slices.DeleteFunc(slices.Clone(b.Runs), func(run blame.Run) bool { return !run.Ran() })
	slices.Reverse(ran)
	candidates, err := slices.Concat(b.GoodReleases(), ran), ErrNoSuchTag
	fits := func(run blame.Run) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(run.Names())), func(name string) bool {
			return name == r.Tag || taskdef.ParseImage(name).Tag == r.Tag
		})
	}
	if !r.To.IsZero() {
		candidates, fits = slices.Concat(ran, []blame.Run{{Revision: r.To}}), func(run blame.Run) bool { return run.Revision == r.To }
	} else if r.Tag == "" {
		tried, live := 0, b.Runs[len(b.Runs)-1].Names()
		candidates, err = b.EarlierReleases(), ErrNoEarlier
		fits = func(run blame.Run) bool {
			images := run.Names()
			if r.ImagesOnly {
				images = b.ReleasedImages(live, images)
			}
			if len(images) > 0 {
				tried++
			}
			return len(images) > 0 && tried <= mostTried && len(d.gone(images)) == 0
		}
	}
	if i := slices.IndexFunc(candidates, fits); i >= 0 {
		return candidates[i], nil
	}
	return blame.Run{}, err
}
