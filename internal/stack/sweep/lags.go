package sweep

import (
	"cmp"
	"context"
	"slices"

	"revguard/internal/aws/ledger"
	"revguard/internal/core/fact"
	"revguard/internal/stack/record"
)

// lags notes which jobs are left behind, from the ledger alone. It waits until that has
// every revision, so that those from before installation come in one summary.
func (s *sweep) lags(ctx context.Context, at *string) error {
	if control, err := s.Ledger.Control(ctx); err != nil || control.BackfilledAt.IsZero() {
		return err
	}
	var jobs []*ledger.SubjectItem
	var refs []fact.Ref
	for _, kind := range fact.JobKinds {
		known, err := s.knownJobs(ctx, kind)
		if err != nil {
			return err
		}
		for _, job := range known {
			if starts := job.Job.Starts(); string(job.Subject) > *at && len(starts)+len(job.Job.Lags) > 0 {
				jobs, refs = append(jobs, job), append(refs, starts...)
			}
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	slices.SortFunc(jobs, func(a, b *ledger.SubjectItem) int { return cmp.Compare(a.Subject, b.Subject) })
	fleet, err := s.Fleet(ctx, s.Moving, refs)
	for _, job := range jobs {
		if err == nil {
			err = s.noteLags(ctx, job, fleet)
		}
		if err != nil {
			return err
		}
		*at, err = string(job.Subject), s.tick(ctx)
	}
	return err
}

func (s *sweep) noteLags(ctx context.Context, job *ledger.SubjectItem, fleet *record.Fleet) error {
	lags, err := fleet.Lags(ctx, job.SubjectFacts)
	if err != nil || slices.EqualFunc(lags, job.Job.Lags, fact.Lag.Equal) {
		return err
	}
	return s.Submit(ctx, job.Subject, func(item *ledger.SubjectItem) bool {
		item.Job.Lags = lags
		return true
	})
}
