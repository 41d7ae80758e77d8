// Package guard carries out reconcile's decisions: load, decide, save, perform.
// Every step can be repeated after a crash. An operator's commands go through the
// same loop, with the operator's credentials.
package guard

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"revguard/internal/aws/alarms"
	"revguard/internal/aws/ecr"
	"revguard/internal/aws/ledger"
	"revguard/internal/aws/queue"
	"revguard/internal/aws/stacks"
	"revguard/internal/aws/trail"
	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/reconcile"
	"revguard/internal/stack/record"
	"revguard/internal/stack/repair"
)

// Guard judges subjects and repairs them.
type Guard struct {
	*record.Recorder
	reconcile.Config
	// GateQueue takes the looks at a deployment that waits at the gate.
	GateQueue *queue.Queue[queue.JudgeRequest]
	Notices   *queue.Queue[queue.Notice]
	Trail     *trail.Client
	Registry  *ecr.Client
	Stacks    *stacks.Client
	Alarms    *alarms.Client
	// Identity says who the credentials belong to.
	Identity func(context.Context) (fact.Writer, error)
}

// Repairer returns a Repairer with the guard's own clients.
func (g *Guard) Repairer() *repair.Repairer {
	return &repair.Repairer{Ledger: g.Ledger, ECS: g.ECS, Clock: g.Clock}
}

// Judge decides about a subject, and makes whatever repair is called for and allowed.
func (g *Guard) Judge(ctx context.Context, subject fact.Subject) error {
	return g.judge(ctx, &work{subject: subject})
}

func (g *Guard) judge(ctx context.Context, w *work) error {
	w.yieldAt = g.Clock.Now().Add(readingTime)
	_, err := g.run(ctx, w)
	if errors.Is(err, errYield) {
		return g.AskGuard(ctx, w.subject)
	}
	return err
}

// work is one run of the loop on one subject.
type work struct {
	subject fact.Subject
	// dry work saves nothing.
	dry bool
	// hurried work is the gate's. It yields once it has answered, and before any slow step.
	hurried bool
	// yieldAt, if set, is when to stop recording revisions and go to the back of the queue.
	yieldAt time.Time
	seen    []reconcile.Observation
	// stored is nil when it must be loaded again.
	stored   *ledger.SubjectState
	loadedAt time.Time
	// raised are the findings of a decision that could not be saved. The ledger may have one from
	// before its deployment left the timeline, so the next load looks for them too.
	raised []finding.Tracked
	moved  fact.Ref
}

const (
	// mostSteps bounds a run that keeps losing races with other writers.
	mostSteps = 200
	// readingTime keeps one family's unread revisions from holding up other subjects.
	readingTime = 10 * time.Second
	// loadLasts is how long a loaded state is used. A new pause shows only in a new load.
	loadLasts = 2 * time.Second
)

func (g *Guard) run(ctx context.Context, w *work) (reconcile.Done, error) {
	for range mostSteps {
		if err := g.load(ctx, w); err != nil {
			return reconcile.Done{}, err
		}
		state, step := reconcile.Decide(g.Config, w.stored.State(), g.Clock.Now(), w.seen...)
		err := g.save(ctx, w, state, step)
		if errors.Is(err, ledger.ErrConflict) {
			w.stored, w.raised = nil, state.Findings
			continue
		}
		if done, ok := step.(reconcile.Done); ok || err != nil {
			return done, err
		}
		observed, err := g.perform(ctx, w, step)
		if _, reading := step.(reconcile.Read); reading && err != nil {
			err = cmp.Or(g.passUnjudged(ctx, w, state, err), err)
		}
		if _, answered := step.(reconcile.Answer); answered && w.hurried && err == nil {
			err = errYield
		}
		if err != nil {
			return reconcile.Done{}, err
		}
		w.seen = append(w.seen, observed)
	}
	return reconcile.Done{}, ledger.ErrConflict
}

func (g *Guard) load(ctx context.Context, w *work) error {
	if w.stored != nil && g.Clock.Now().Sub(w.loadedAt) < loadLasts {
		return nil
	}
	w.loadedAt = g.Clock.Now()
	item, err := g.Ledger.Subject(ctx, w.subject)
	if err != nil {
		return err
	}
	for _, c := range w.raised {
		if !slices.Contains(item.LiveFindings, c.ID) {
			item.LiveFindings = append(item.LiveFindings, c.ID)
		}
	}
	w.stored, err = g.Ledger.Open(ctx, item, blame.RulesOf(g.Settings))
	return err
}

// save stores the state, tells the notifier what changed, and at the end of the
// work asks for the next decision when it is due.
func (g *Guard) save(ctx context.Context, w *work, state reconcile.State, step reconcile.Step) error {
	if _, reading := step.(reconcile.Read); reading || w.dry {
		return nil
	}
	_, done := step.(reconcile.Done)
	unsent, err := g.Ledger.Save(ctx, w.stored, state, done && g.Mode == reconcile.Guarding, g.Clock.Now())
	for _, id := range unsent {
		if err == nil {
			err = g.Notices.Send(ctx, queue.Notice{Finding: id}, 0)
		}
	}
	if err != nil || !done || state.Due.IsZero() {
		return err
	}
	next := g.GuardQueue
	if _, held := reconcile.HeldAtGate(g.Config, state, g.Clock.Now()); held && g.Mode == reconcile.Guarding {
		next = g.GateQueue
	}
	return next.Send(ctx, queue.JudgeRequest{Subject: w.subject}, state.Due.Sub(g.Clock.Now()))
}
