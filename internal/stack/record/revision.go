package record

import (
	"context"
	"errors"
	"time"

	"revguard/internal/aws/ecs"
	"revguard/internal/aws/ledger"
	"revguard/internal/aws/queue"
	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// Revision records facts about a revision that was heard of at a time, with its
// body if that is not stored yet, and tells whatever runs it of a change of status.
func (r *Recorder) Revision(ctx context.Context, facts fact.Revision, heardAt time.Time) (fact.Revision, error) {
	ref := facts.Ref
	around, err := r.neighbours(ctx, ref)
	if err != nil {
		return fact.Revision{}, err
	}
	known := around[ref]
	merged := known.Merge(facts)
	undated := merged.Unusable() && !known.Unusable() && merged.DeregisteredAt.IsZero()

	var def *taskdef.Definition
	var later error
	if !known.ContentKnown() || undated {
		switch def, err = r.ECS.Describe(ctx, ref); {
		case err == nil:
			facts = facts.Merge(fact.Described(def, r.Clock.Now()))
		case !errors.Is(err, ecs.ErrNotFound):
			return fact.Revision{}, err
		case r.Young(heardAt) && !merged.Status.Reached(fact.Deleting):
			later = queue.Later(staleRetry, "ECS cannot describe "+ref.String()+" yet")
		default:
			facts = facts.Merge(r.missing(merged))
		}
	}
	stored, err := r.keep(ctx, around, facts, def)
	if err == nil && (facts.Unusable() || stored.Unusable() != known.Unusable()) {
		err = r.tellUsers(ctx, ref)
	}
	return stored, errors.Join(err, later)
}

// missing returns the facts about a revision that ECS cannot describe. One that
// was never heard of may simply not be registered yet, so it gets no status.
func (r *Recorder) missing(known fact.Revision) fact.Revision {
	facts := fact.Revision{Ref: known.Ref, Gap: true, NoticedAt: r.Clock.Now()}
	if known.ContentKnown() || known.Status.Reached(fact.Deleting) {
		facts.Status = fact.Deleted
	}
	return facts
}

// Check records what ECS says now of a revision, or of a bare family's latest,
// and returns it. For a family with no ACTIVE revision the result is zero.
func (r *Recorder) Check(ctx context.Context, ref fact.Ref) (fact.Revision, error) {
	var facts fact.Revision
	def, err := r.ECS.Describe(ctx, ref)
	switch {
	case err == nil:
		facts = fact.Described(def, r.Clock.Now())
		ref = facts.Ref
	case !errors.Is(err, ecs.ErrNotFound):
		return fact.Revision{}, err
	case ref.Bare():
		return fact.Revision{}, nil
	}
	around, err := r.neighbours(ctx, ref)
	if err != nil {
		return fact.Revision{}, err
	}
	known := around[ref]
	if def == nil {
		if known.Ref = ref; r.Young(known.RegisteredAt) && !known.Unusable() {
			return known, nil
		}
		// One reply is not enough to take a revision that was in use for deleted.
		if known.ContentKnown() && !known.Unusable() {
			if _, err := r.ECS.Describe(ctx, ref); !errors.Is(err, ecs.ErrNotFound) {
				return known, err
			}
		}
		facts = r.missing(known)
	}
	if known.Status == facts.Status && (known.ContentKnown() || known.Gap && def == nil) {
		return known, nil
	}
	stored, err := r.keep(ctx, around, facts, def)
	if err == nil && stored.Unusable() != known.Unusable() {
		err = r.tellUsers(ctx, ref)
	}
	return stored, err
}

func (r *Recorder) neighbours(ctx context.Context, ref fact.Ref) (fact.Revisions, error) {
	return r.Ledger.Revisions(ctx, ref.Step(-1), ref, ref.Step(1))
}

// keep stores facts about a revision whose neighbours are in around, and notes
// the no-ops that its content reveals: before the write, so that a crash loses
// none, and after it, for a neighbour that was recorded at the same moment.
func (r *Recorder) keep(ctx context.Context, around fact.Revisions, facts fact.Revision, def *taskdef.Definition) (fact.Revision, error) {
	ref := facts.Ref
	revealing := !around[ref].ContentKnown() && facts.ContentKnown() || facts.RegisteredBy.Tool != ""
	around[ref] = around[ref].Merge(facts)
	if r.Passive {
		return around[ref], nil
	}
	noted := map[fact.Ref]bool{}
	if revealing {
		if err := r.noteNoops(ctx, around, ref, noted); err != nil {
			return fact.Revision{}, err
		}
	}
	stored, err := r.Ledger.Store(ctx, facts, def)
	if err != nil || !revealing {
		return stored, err
	}
	if around, err = r.neighbours(ctx, ref); err != nil {
		return stored, err
	}
	return stored, r.noteNoops(ctx, around, ref, noted)
}

// noteNoops notes ref and the revision after it if they are no-ops.
func (r *Recorder) noteNoops(ctx context.Context, around fact.Revisions, ref fact.Ref, noted map[fact.Ref]bool) error {
	for _, ref := range []fact.Ref{ref, ref.Step(1)} {
		revision := around[ref]
		// Whether it is a copy cannot be told until its source is at hand or, of a merge, until a call names its tool.
		_, sourceKnown := around[revision.RestoredFrom]
		mayBeCopy := !revision.RestoredFrom.IsZero() && !sourceKnown || !revision.SettingsFrom.IsZero() && revision.RegisteredBy.Tool == ""
		if noted[ref] || !around.IsNoop(ref) || mayBeCopy {
			continue
		}
		noted[ref] = true
		installedAt, err := r.Install(ctx, r.Clock.Now())
		if err != nil {
			return err
		}
		if revision.RegisteredAt.Unix() < installedAt.Unix() {
			continue
		}
		occurrence := fact.Occurrence{ID: ref.String(), At: revision.RegisteredAt, Revision: ref, By: revision.RegisteredBy}
		if err := r.occurred(ctx, fact.Subject(ref.Family), occurrence); err != nil {
			return err
		}
	}
	return nil
}

// tellUsers has the guard look at whatever runs a revision. It reads no service.
func (r *Recorder) tellUsers(ctx context.Context, ref fact.Ref) error {
	if r.Passive {
		return nil
	}
	users, err := r.Ledger.Concerned(ctx, ref)
	if err != nil {
		return err
	}
	for _, subject := range users {
		if err := r.Submit(ctx, subject, func(*ledger.SubjectItem) bool { return true }); err != nil {
			return err
		}
	}
	return nil
}
