package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"revguard/internal/aws/awserr"
	"revguard/internal/aws/queue"
	"revguard/internal/core/fact"
	"revguard/internal/core/reconcile"
	"revguard/internal/core/taskdef"
	"revguard/internal/stack/repair"
)

// perform takes a step, and returns what came of it. It decides nothing.
func (g *Guard) perform(ctx context.Context, w *work, step reconcile.Step) (reconcile.Observation, error) {
	if w.hurried && slow(step) {
		return nil, errYield
	}
	switch step := step.(type) {
	case reconcile.ReadSubject:
		return g.readSubject(ctx, w.subject, step.Before)
	case reconcile.ReadRevisions:
		return g.readRevisions(ctx, w, step)
	case reconcile.ReadBodies:
		return g.Repairer().Bodies(ctx, step.Refs...)
	case reconcile.ReadHistory:
		return g.readHistory(ctx, w, step)
	case reconcile.ReadLags:
		fleet, err := g.Fleet(ctx, g.Settings.Moving, step.Facts.Job.Starts())
		if err != nil {
			return nil, err
		}
		lags, err := fleet.Lags(ctx, step.Facts)
		return reconcile.LagsRead(lags), err
	case reconcile.ReadImages:
		read, err := g.Registry.Read(ctx, step.Images...)
		return g.orFailed(ctx, step, reconcile.ImagesRead(read), err)
	case reconcile.ReadDigests:
		read, err := g.ECS.Digests(ctx, w.subject, step.Service, step.IDs...)
		return g.orFailed(ctx, step, reconcile.DigestsRead(read).Answering(step), err)
	case reconcile.ReadTasks:
		read, err := g.ECS.FailedTasks(ctx, w.subject)
		return g.orFailed(ctx, step, reconcile.TasksRead(read), err)
	case reconcile.ReadAlarms:
		alarm, err := g.Alarms.InAlarm(ctx, step.Names, step.From, step.To)
		return g.orFailed(ctx, step, reconcile.AlarmsRead{ReadAlarms: step, Alarm: alarm}, err)
	case reconcile.ReadStack:
		read, err := g.Stacks.Of(ctx, step.Service)
		return g.orFailed(ctx, step, reconcile.StackRead(read), err)
	case reconcile.LookUp:
		read := reconcile.CallsRead{LookUp: step.LookUp, At: g.Clock.Now(), Calls: g.Trail.LookUp(ctx, w.subject, step.LookUp)}
		return read, g.store(ctx, read.Revision, nil)
	case reconcile.Search:
		found, err := g.Ledger.Search(ctx, w.subject, step.Search)
		return reconcile.Found{Search: step.Search, Found: found}, err
	case reconcile.FindTarget:
		return g.Repairer().Locate(ctx, step.Target, step.Known)
	case reconcile.Register:
		return g.register(ctx, step)
	case reconcile.Update:
		return g.update(ctx, w, step)
	case reconcile.ReadHooks:
		return g.readHooks(ctx, step.Deployment)
	case reconcile.Answer:
		return g.answer(ctx, w, step)
	case reconcile.Tell:
		return step, g.Notices.Send(ctx, queue.Notice{Hook: w.subject, Lost: step.News == fact.HookLost}, 0)
	case reconcile.Retry:
		return nil, queue.Later(step.After, step.Why)
	}
	return nil, fmt.Errorf("the guard cannot take the step %T", step)
}

// orFailed returns a read's answer or, for the guard, that it failed: people must be told
// of a finding even while its repair waits for the answer. Being throttled only means later.
func (g *Guard) orFailed(ctx context.Context, read reconcile.Read, answer reconcile.Observation, err error) (reconcile.Observation, error) {
	if err == nil || g.Mode != reconcile.Guarding || awserr.Throttled(err) || ctx.Err() != nil {
		return answer, err
	}
	return reconcile.ReadFailed{
		Read: read, Cause: "AWS did not answer " + awserr.Action(err) + ", and no write goes ahead on a failed read",
	}, nil
}

func (g *Guard) readSubject(ctx context.Context, subject fact.Subject, before reconcile.Write) (read reconcile.SubjectRead, err error) {
	if read.Before = before; before != "" {
		if read.Self, err = g.Identity(ctx); err != nil {
			return read, err
		}
		if err := g.ECS.AwaitTurn(ctx, string(before)); err != nil {
			return read, err
		}
	}
	read.Reading, err = g.Read(ctx, subject)
	return read, err
}

var errYield = errors.New("the work goes on from the back of the queue")

// readRevisions records revisions whose own events have not come.
func (g *Guard) readRevisions(ctx context.Context, w *work, step reconcile.ReadRevisions) (reconcile.RevisionsRead, error) {
	known, err := g.Ledger.Revisions(ctx, step.Refs...)
	if err != nil {
		return nil, err
	}
	for _, ref := range step.Refs {
		if !known[ref].ContentKnown() && !known[ref].Gap {
			if known[ref], err = g.Revision(ctx, fact.Revision{Ref: ref}, step.NamedAt); err != nil {
				return nil, err
			}
			if !w.yieldAt.IsZero() && g.Clock.Now().After(w.yieldAt) {
				return nil, errYield
			}
		}
	}
	return reconcile.RevisionsRead(known), nil
}

// historyReach is how many deployments back a rollback looks for other content.
const historyReach = 500

// readHistory looks in the ledger and, for what came before that, in ECS's own history.
func (g *Guard) readHistory(ctx context.Context, w *work, step reconcile.ReadHistory) (read reconcile.HistoryRead, err error) {
	item := *w.stored.SubjectItem
	item.SubjectFacts = step.Recent
	if read.Deployments, err = g.Ledger.History(ctx, &item, historyReach); err != nil {
		return read, err
	}
	slices.Reverse(read.Deployments)
	if first := read.Deployments[0]; !first.Birth && len(read.Deployments) < historyReach {
		service, err := g.ECS.History(ctx, w.subject, fact.Service{}, historyReach)
		if err != nil {
			return read, err
		}
		earlier := slices.DeleteFunc(service.Timeline(), func(d fact.Deployment) bool {
			return d.Key == first.Key || !d.Start.Before(first.Start)
		})
		read.Deployments = append(earlier, read.Deployments...)
	}
	var refs []fact.Ref
	for _, entry := range read.Deployments {
		refs = append(refs, entry.Revision)
	}
	read.Revisions, err = g.Ledger.Revisions(ctx, refs...)
	return read, err
}

func (g *Guard) register(ctx context.Context, step reconcile.Register) (_ reconcile.Observation, err error) {
	step.Target.Active, err = g.Repairer().Ensure(ctx, step.Target)
	if failure, ok := errors.AsType[*reconcile.FailedError](err); ok {
		return reconcile.NotWritten{Intent: fact.Intent{Finding: step.Finding}, Cause: failure.Cause, Final: true}, nil
	}
	if err != nil {
		return nil, err
	}
	// A copy for one service must be known for one before its event comes, or it would hold back the next.
	made := fact.Described(step.Target.Active, g.Clock.Now())
	self, err := g.Identity(ctx)
	if step.Target.Latest = (fact.Ref{}); err != nil || made.RegisteredBy.Principal != self.Principal {
		return step.Target, err
	}
	made.RegisteredBy = self
	return step.Target, g.store(ctx, made, step.Target.Active)
}

// store records what a step has learned of a revision, if anything. An operator may not.
func (g *Guard) store(ctx context.Context, facts fact.Revision, def *taskdef.Definition) (err error) {
	if !g.Passive && !facts.Ref.IsZero() {
		_, err = g.Ledger.Store(ctx, facts, def)
	}
	return err
}

func (g *Guard) update(ctx context.Context, w *work, step reconcile.Update) (_ reconcile.Observation, err error) {
	ctx, cancel := context.WithTimeout(ctx, repair.WorkTime)
	defer cancel()
	updated := reconcile.Updated{Update: step}
	if !w.subject.IsJob() {
		updated.Reply, err = g.ECS.Pin(ctx, w.subject, step.Intent.Target, step.From == step.Intent.Target)
	} else if slices.ContainsFunc(w.stored.Job.Targets, func(t fact.Target) bool { return t.Names == step.From }) {
		err = g.ECS.Repoint(ctx, w.subject, step.From, step.ARN) // One that follows a bare family needs only the copy.
	}
	if err == nil {
		w.moved = step.Intent.Target
		return updated, nil
	}
	cause := awserr.Cause(err)
	switch {
	case awserr.Throttled(err):
		return reconcile.NotWritten{Intent: step.Intent, Cause: "AWS is throttling " + awserr.Action(err)}, nil
	case !awserr.Refused(err):
		return nil, err // It may have happened, so the intent stays.
	case strings.Contains(cause, "is inactive"), strings.HasPrefix(cause, "ServiceNot"):
		return reconcile.NotWritten{Intent: step.Intent, Cause: "the service or the revision went away meanwhile: " + cause}, nil
	}
	return reconcile.NotWritten{Intent: step.Intent, Cause: "AWS refused " + awserr.Action(err) + ": " + cause, Final: true}, nil
}
