// Package repair finds or makes an ACTIVE revision with the content that a plan
// asks for. The guard and the CLI share it.
package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"revguard/internal/aws/ecs"
	"revguard/internal/aws/ledger"
	"revguard/internal/clock"
	"revguard/internal/core/fact"
	"revguard/internal/core/reconcile"
	"revguard/internal/core/taskdef"
)

// Repairer turns plans into revisions.
type Repairer struct {
	Ledger *ledger.Ledger
	ECS    *ecs.Client
	Clock  clock.Clock
}

// Bodies returns revisions as they were recorded or, failing that, as ECS has
// them, with nil for those that neither has.
func (r *Repairer) Bodies(ctx context.Context, refs ...fact.Ref) (reconcile.BodiesRead, error) {
	bodies, err := r.Ledger.Bodies(ctx, refs...)
	for _, ref := range refs {
		if err == nil && bodies[ref] == nil {
			if bodies[ref], err = r.ECS.Describe(ctx, ref); errors.Is(err, ecs.ErrNotFound) {
				err = nil
			}
		}
	}
	return bodies, err
}

// Locate looks for an ACTIVE revision with the target's content, and writes
// nothing. It prefers those that are known to have it, in the order given.
func (r *Repairer) Locate(ctx context.Context, target reconcile.Target, known []fact.Ref) (_ reconcile.Target, err error) {
	mending, needed, err := r.forFollowers(ctx, target)
	if target.Followed = mending.Followed; err != nil || needed {
		return mending, err
	}
	if target.Active, err = r.firstActive(ctx, known); err != nil || target.Active != nil {
		return target, err
	}
	others, err := r.Ledger.Equals(ctx, target.Content.Family(), target.Content.Fingerprint())
	if err != nil {
		return target, err
	}
	recorded, err := r.Ledger.Revisions(ctx, others...)
	if err != nil {
		return target, err
	}
	others = slices.DeleteFunc(others, func(ref fact.Ref) bool { return slices.Contains(known, ref) || recorded[ref].Unusable() })
	if target.Active, err = r.firstActive(ctx, others); err != nil || target.Active != nil {
		return target, err
	}
	return r.withLatest(ctx, target)
}

// forFollowers locates a target that has to be its family's latest revision,
// because a job follows the family and the latest is the one that the repair replaces.
func (r *Repairer) forFollowers(ctx context.Context, target reconcile.Target) (_ reconcile.Target, needed bool, err error) {
	if target.Replaces.Family != target.Content.Family() {
		return target, false, nil
	}
	followers, err := r.Ledger.Followers(ctx, target.Replaces.Family)
	if err != nil || len(followers) == 0 {
		return target, false, err
	}
	target.Followed, target.Above = true, target.Replaces
	target, err = r.withLatest(ctx, target)
	return target, target.Active != nil || target.Latest == target.Replaces, err
}

// firstActive returns the first candidate that ECS holds to be ACTIVE.
func (r *Repairer) firstActive(ctx context.Context, candidates []fact.Ref) (*taskdef.Definition, error) {
	for _, ref := range candidates {
		def, err := r.ECS.Describe(ctx, ref)
		switch {
		case errors.Is(err, ecs.ErrNotFound):
		case err != nil:
			return nil, err
		case fact.Status(def.Status()) == fact.Active:
			return def, nil
		}
	}
	return nil, nil
}

// withLatest reads the family's latest revision. There, or just below, is where
// a copy is that the ledger has not heard of yet.
func (r *Repairer) withLatest(ctx context.Context, target reconcile.Target) (reconcile.Target, error) {
	latest, err := r.ECS.Describe(ctx, fact.Ref{Family: target.Content.Family()})
	switch {
	case errors.Is(err, ecs.ErrNotFound):
		target.Latest = fact.Ref{}
	case err != nil:
		return reconcile.Target{}, fmt.Errorf("look for the latest revision: %w", err)
	case latest.Fingerprint() == target.Content.Fingerprint():
		target.Active = latest
	default:
		target.Latest = fact.RefOf(latest)
		if target.Active, err = r.unrecordedCopy(ctx, target); err != nil {
			return reconcile.Target{}, err
		}
	}
	return target, nil
}

// unrecordedCopy looks for the target among those of the few revisions just below the latest that the ledger lacks.
func (r *Repairer) unrecordedCopy(ctx context.Context, target reconcile.Target) (*taskdef.Definition, error) {
	const reach = 3
	var refs []fact.Ref
	for ref := target.Latest.Step(-1); target.Source.Below(ref) && len(refs) < reach; ref = ref.Step(-1) {
		refs = append(refs, ref)
	}
	recorded, err := r.Ledger.Revisions(ctx, refs...)
	if err != nil {
		return nil, err
	}
	for _, ref := range slices.DeleteFunc(refs, func(ref fact.Ref) bool {
		return recorded[ref].ContentKnown() || recorded[ref].Unusable() || ref.Below(target.Above)
	}) {
		if def, err := r.firstActive(ctx, []fact.Ref{ref}); err != nil || def != nil && def.Fingerprint() == target.Content.Fingerprint() {
			return def, err
		}
	}
	return nil, nil
}
