package sweep

import (
	"context"
	"errors"
	"time"

	"revguard/internal/aws/awserr"
	"revguard/internal/aws/ecs"
	"revguard/internal/aws/queue"
	"revguard/internal/core/fact"
)

// listed returns the stage that records every revision with a status. The stages
// go in the order of a revision's life, so that none slips between two listings.
func (s *sweep) listed(status fact.Status) stage {
	return func(ctx context.Context, token *string) error {
		for resumed := *token != ""; ; resumed = false {
			refs, next, err := s.ECS.Revisions(ctx, ecs.Listing{Status: status, Token: *token})
			if resumed && awserr.Refused(err) {
				*token = "" // It has expired. The tally makes a fresh start cheap.
				continue
			}
			if err == nil {
				err = s.recordAll(ctx, refs, status)
			}
			if err != nil || next == "" {
				return err
			}
			*token = next
			if err := s.tick(ctx); err != nil {
				return err
			}
		}
	}
}

// recordAll records those revisions that the tally does not have in that status.
// For Deleted, ECS is left to say whether they are.
func (s *sweep) recordAll(ctx context.Context, refs []fact.Ref, status fact.Status) error {
	tally, err := s.Ledger.Tally(ctx, refs)
	if err != nil {
		return err
	}
	for _, ref := range refs {
		if tally.Has(ref, status) {
			continue
		}
		var revision fact.Revision
		var again bool
		if revision, err = s.record(ctx, ref, status); err == nil {
			again, err = s.askWriters(ctx, revision)
		}
		if err != nil {
			if err = s.excuse(err); err != nil {
				break
			}
			continue
		}
		switch {
		case again:
		case revision.ContentKnown() || status == fact.Deleted:
			tally.Set(ref, status)
		case status != fact.Deleting:
			s.progress.Unread = true // One that was listed and could not be read is tried again next time.
		}
		if !again && s.unannounced(revision, status) {
			s.report.Unannounced++
		}
		if err = s.tick(ctx); err != nil {
			break
		}
	}
	return errors.Join(err, s.Ledger.SaveTally(ctx, tally))
}

func (s *sweep) record(ctx context.Context, ref fact.Ref, status fact.Status) (fact.Revision, error) {
	if status == fact.Deleted {
		return s.Check(ctx, ref)
	}
	facts := fact.Revision{Ref: ref, Status: status}
	if facts.Unusable() {
		facts.NoticedAt = s.Clock.Now()
	}
	// It was listed just now, so failing to describe it may be a stale read.
	revision, err := s.Revision(ctx, facts, s.Clock.Now())
	if _, later := errors.AsType[*queue.LaterError](err); later {
		err = nil
	}
	return revision, err
}

// unannounced reports whether an event should have told of a revision's status by now.
func (s *sweep) unannounced(revision fact.Revision, status fact.Status) bool {
	overdue := func(at time.Time) bool { return at.After(s.installedAt) && !s.Young(at) }
	if status == fact.Active {
		return revision.RegisteredBy.Tool == "" && overdue(revision.RegisteredAt)
	}
	return status == fact.Inactive && !revision.DeregisteredBy.Known() && overdue(revision.DeregisteredAt)
}

// gapsPerSweep keeps a long-deleted past from delaying the next round of listings.
const gapsPerSweep = 200

// gaps records the numbers that no listing showed: they were deleted first.
func (s *sweep) gaps(ctx context.Context, _ *string) error {
	var holes []fact.Ref
	for ref, err := range s.Ledger.Holes(ctx) {
		if err != nil {
			return err
		}
		if holes = append(holes, ref); len(holes) == gapsPerSweep {
			break
		}
	}
	return s.recordAll(ctx, holes, fact.Deleted)
}
