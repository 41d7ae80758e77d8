package sweep

import (
	"context"
	"maps"
	"slices"
	"time"

	"revguard/internal/aws/awserr"
	"revguard/internal/aws/event"
	"revguard/internal/aws/ledger"
	"revguard/internal/aws/trail"
	"revguard/internal/core/fact"
)

// earlierCalls are those that say who wrote before installation. Each is read
// newest first, and a creation only after every update, so that a timeline that
// is half read has no gap. Deletions come first, to show which services were replaced.
var earlierCalls = []string{
	"DeleteService", "UpdateService", "CreateService", "StopServiceDeployment", "RegisterTaskDefinition", "DeregisterTaskDefinition",
	"PutTargets", "UpdateSchedule", "CreateSchedule",
}

const (
	// trailLag is how long CloudTrail may take to list a call. The last calls before
	// installation are asked for a second time, once that has passed.
	trailLag = 20 * time.Minute
	// mostEarlier bounds the deployments that a service's item takes from before installation.
	mostEarlier = 50
)

// readEarlierCalls carries on with the calls before installation, until they have
// all been read. If CloudTrail may not be asked, the guard works without them.
func (s *sweep) readEarlierCalls(ctx context.Context) error {
	window := trail.Query{To: s.installedAt}
	if s.progress.CallRounds == 1 {
		window.From = s.installedAt.Add(-trailLag)
	}
	if s.progress.CallRounds > 1 || s.progress.CallRounds == 1 && s.Clock.Now().Sub(s.installedAt) < trailLag {
		return nil
	}
	var stages []stage
	for _, window.Call = range earlierCalls {
		stages = append(stages, s.calls(window))
	}
	done, err := s.walk(ctx, &s.progress.Calls, stages...)
	if done {
		s.progress.CallRounds++
	}
	return err
}

func (s *sweep) calls(q trail.Query) stage {
	return func(ctx context.Context, token *string) error {
		for {
			found, next, err := s.Trail.Page(ctx, q, *token)
			switch {
			case awserr.Denied(err):
				return errNotNow
			case awserr.Refused(err) && *token != "":
				*token = "" // It has expired. To record a call twice changes nothing.
				return errNotNow
			case err != nil:
				return err
			}
			if err := s.recordCalls(ctx, found); err != nil || next == "" {
				return err
			}
			*token = next
			if err := s.tick(ctx); err != nil {
				return err
			}
		}
	}
}

// recordCalls adds what calls say to the subjects that exist, and to revisions.
func (s *sweep) recordCalls(ctx context.Context, calls []event.Facts) error {
	bySubject := map[fact.Subject][]event.Facts{}
	for _, call := range calls {
		for _, revision := range call.Revisions {
			if revision.Ref.Bare() {
				continue
			}
			if _, err := s.Ledger.Store(ctx, revision, nil); err != nil {
				return err
			}
		}
		if call.Subject != "" {
			bySubject[call.Subject] = append(bySubject[call.Subject], call)
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(bySubject)) {
		item, err := s.Ledger.Amend(ctx, subject, func(item *ledger.SubjectItem) (changed bool) {
			for _, call := range bySubject[subject] {
				changed = item.Exists() && !item.Archived() && addEarlier(&item.SubjectFacts, call) || changed
			}
			return changed
		})
		// A change by hand may still be there, for status to mark.
		byHand := slices.ContainsFunc(bySubject[subject], func(call event.Facts) bool {
			return slices.ContainsFunc(call.Service.Timeline(), func(d fact.Deployment) bool { return d.By.Human() })
		})
		if err == nil && (len(item.LiveFindings) > 0 || byHand) {
			err = s.AskGuard(ctx, subject)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// askWriters asks CloudTrail who registered or deregistered a revision since installation, where no event has said.
// It reports whether to ask again. A revision that nobody deploys can still be the code's last word, or set a value.
func (s *sweep) askWriters(ctx context.Context, revision fact.Revision) (again bool, err error) {
	for _, call := range []struct {
		name string
		at   time.Time
		by   fact.Writer
	}{
		{"RegisterTaskDefinition", revision.RegisteredAt, revision.RegisteredBy},
		{"DeregisterTaskDefinition", revision.DeregisteredAt, revision.DeregisteredBy},
	} {
		if call.by.Tool != "" || !call.at.After(s.installedAt) {
			continue
		}
		if s.Young(call.at) {
			return true, nil
		}
		read := s.Trail.LookUp(ctx, fact.Subject(revision.Ref.Family), fact.Around(revision.Ref, call.at, call.name))
		if read.Revision.Ref.IsZero() {
			again = again || !read.Denied && (read.Failed || s.Clock.Now().Sub(call.at) < trailLag)
		} else if _, err := s.Revision(ctx, read.Revision, call.at); err != nil {
			return false, err
		}
	}
	return again, nil
}

// addEarlier adds a call to a subject's facts, and reports whether it did. It leaves out what would
// make them too long, and a deleted service of the same name that cannot have been replaced.
func addEarlier(facts *fact.SubjectFacts, call event.Facts) bool {
	for _, naming := range call.Namings {
		facts.Job = facts.Job.Named(naming)
	}
	if facts.Subject.IsJob() {
		return len(call.Namings) > 0
	}
	merged, createdAt := facts.Service.Merge(call.Service), call.Service.CreatedAt
	bears := createdAt.IsZero() || createdAt.Equal(facts.Service.CreatedAt) || merged.Life(createdAt).DeletedBy.Tool.Infrastructure()
	if bears && len(merged.Rollouts) <= max(mostEarlier, len(facts.Service.Rollouts)) {
		facts.Service = merged
		return true
	}
	return false
}
