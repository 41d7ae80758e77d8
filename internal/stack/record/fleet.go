package record

import (
	"context"
	"maps"
	"slices"

	"revguard/internal/aws/ledger"
	"revguard/internal/core/fact"
	"revguard/internal/core/lag"
)

// lagReach is how many deployments of a service, and revisions of its family, are searched for a job's image.
const lagReach = 500

// Fleet is the services that share a repository with some jobs.
type Fleet struct {
	moving       func(image string) bool
	jobs         fact.Revisions
	ledger       *ledger.Ledger
	byRepository map[string][]*ledger.SubjectItem
	// running has the images that any of them runs now.
	running map[string]bool
	pasts   map[fact.Subject]lag.Service
}

// Fleet finds, in the ledger alone, the services that bear on the revisions that some jobs start.
func (r *Recorder) Fleet(ctx context.Context, moving func(image string) bool, starts []fact.Ref) (*Fleet, error) {
	jobs, err := r.Ledger.Revisions(ctx, starts...)
	if err != nil {
		return nil, err
	}
	f := &Fleet{moving, jobs, r.Ledger, map[string][]*ledger.SubjectItem{}, map[string]bool{}, map[fact.Subject]lag.Service{}}
	wanted := map[string]bool{}
	for _, revision := range jobs {
		for _, repository := range lag.Repositories(revision) {
			wanted[repository] = true
		}
	}
	err = r.Ledger.InBatches(ctx, "", func(items []*ledger.SubjectItem, revisions fact.Revisions) error {
		for _, item := range items {
			if runs := item.Runs(); item.Service.Exists() && len(runs) > 0 {
				for _, repository := range lag.Repositories(revisions[runs[0]]) {
					if wanted[repository] {
						f.byRepository[repository] = append(f.byRepository[repository], item)
					}
				}
				for _, image := range revisions[runs[0]].Images {
					f.running[image] = true
				}
			}
		}
		return nil
	})
	return f, err
}

// Lags returns how far one of those jobs is left behind.
func (f *Fleet) Lags(ctx context.Context, facts fact.SubjectFacts) (lags []fact.Lag, err error) {
	pushes := fact.Pushes{}
	for _, move := range slices.Concat(facts.Timelines()...) {
		maps.Copy(pushes, move.Pushes)
	}
	for _, ref := range facts.Job.Starts() {
		// An image that some service still runs, such as a sidecar's, needs no reading of anyone's past.
		revision := f.jobs[ref]
		revision.Images = maps.Clone(revision.Images)
		maps.DeleteFunc(revision.Images, func(_, image string) bool { return f.running[image] || f.moving(image) })
		services, err := f.pastsFor(ctx, revision)
		if err != nil {
			return nil, err
		}
		if found, behind := lag.Of(revision, pushes, services, f.moving); behind {
			lags = append(lags, found)
		}
	}
	return lags, nil
}

// pastsFor returns the services that bear on a pinned revision.
func (f *Fleet) pastsFor(ctx context.Context, pinned fact.Revision) (services []lag.Service, err error) {
	for _, repository := range lag.Repositories(pinned) {
		for _, item := range f.byRepository[repository] {
			if _, read := f.pasts[item.Subject]; !read {
				if f.pasts[item.Subject], err = f.past(ctx, item); err != nil {
					return nil, err
				}
			}
			services = append(services, f.pasts[item.Subject])
		}
	}
	return services, nil
}

func (f *Fleet) past(ctx context.Context, item *ledger.SubjectItem) (lag.Service, error) {
	history, err := f.ledger.History(ctx, item, lagReach)
	if err != nil || len(history) == 0 {
		return lag.Service{}, err
	}
	slices.Reverse(history)
	family, err := f.ledger.Family(ctx, history[0].Revision.Family, lagReach)
	if err != nil {
		return lag.Service{}, err
	}
	known := fact.Revisions{}
	for _, revision := range family {
		known[revision.Ref] = revision
	}
	var others []fact.Ref
	for _, d := range history {
		if _, ok := known[d.Revision]; !ok {
			others = append(others, d.Revision)
		}
	}
	more, err := f.ledger.Revisions(ctx, others...)
	maps.Copy(known, more)
	return lag.NewService(item.Subject, history, known), err
}
