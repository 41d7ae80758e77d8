package reconcile

import (
	"slices"
	"time"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
)

const (
	// A writer is asked of CloudTrail every askEvery, until askFor has passed.
	askEvery = 2 * time.Minute
	askFor   = 20 * time.Minute
	// mostLookUps keeps a backlog of deployments without writers from holding the guard up.
	mostLookUps = 3
)

// lookUp asks CloudTrail a question if it is time to, and reports whether an answer may still come.
func (d *decision) lookUp(q fact.LookUp) bool {
	next, asked := d.AskAgain[q.Key]
	if !asked {
		next = q.To.Add(askEvery - fact.CallReach)
	}
	if d.Mode == Operating || asked && (next.IsZero() || d.Mode == Surveying) {
		return false
	}
	if !d.waiting(next) && (len(d.lookUps) < mostLookUps || !d.waiting(d.now.Add(time.Second))) {
		d.ask(LookUp{LookUp: q})
	}
	return true
}

func around(key string, about fact.Ref, at time.Time, call string) fact.LookUp {
	q := fact.Around(about, at, call)
	q.Key = key
	return q
}

// askWriter asks CloudTrail who made a deployment of the timeline, if no event has said.
// If the code created the service anew, it asks who deleted the one before.
func (d *decision) askWriter(i int) {
	entry := d.timeline[i]
	rollout, _ := d.Service.Rollout(entry.ID)
	mayReplace := i == 0 && entry.Birth && d.Service.MayGoBackFurther() && entry.By.Tool.Infrastructure()
	// ECS names a revision's registrant, though not its tool.
	if !entry.By.IsZero() && !mayReplace && (!entry.Followed() || entry.By.Tool != "") || entry.Automatic {
		return
	}
	q := around(entry.Key, fact.Ref{}, entry.Start, "UpdateService")
	switch {
	case mayReplace:
		q.Names, q.From = []string{"DeleteService"}, entry.Start.Add(-fact.ReplacedWithin)
	case !entry.Deregistered().IsZero():
		q.About, q.Names = entry.Deregistered(), []string{"DeregisterTaskDefinition"}
	case entry.Followed():
		q.About, q.Names = entry.Revision, []string{"RegisterTaskDefinition"}
	case d.Subject.Kind() == fact.KindRule: // A job's move is found up to a sweep after it was made.
		q.Names, q.From = []string{"PutTargets"}, entry.Start.Add(-askFor)
	case d.Subject.Kind() == fact.KindSchedule:
		q.Names, q.From = []string{"UpdateSchedule", "CreateSchedule"}, entry.Start.Add(-askFor)
	case d.Subject.IsJob():
		return
	case entry.Revival:
		q.Names, q.From = []string{"StopServiceDeployment", "ContinueServiceDeployment"}, entry.Start.Add(-2*time.Minute)
	case rollout.TaskSet:
		q.Names = []string{"UpdateServicePrimaryTaskSet"}
	case entry.Start.Sub(d.Service.CreatedAt) < fact.CallReach:
		q.Names = append(q.Names, "CreateService")
	}
	d.lookUp(q)
}

// askRegistrants asks CloudTrail who registered the revisions whose writers a move's verdict
// lacks, and reports whether an answer may still come.
func (d *decision) askRegistrants(m blame.Move) (awaited bool) {
	var setters []blame.Setter
	if m.Mover.Role == blame.Code && m.GoesBack() {
		setters = m.Owners()
	}
	for _, c := range m.Changes {
		if c.Unclear && (m.Mover.Role == blame.Code || m.Mover.Role == blame.Pipeline) {
			setters = append(setters, c.Setter)
		}
	}
	for _, ref := range d.Revisions.Refs() {
		revision := d.Revisions[ref]
		brought := slices.ContainsFunc(setters, func(s blame.Setter) bool { return !s.Sure() && s.At.Equal(revision.RegisteredAt) })
		if (brought || ref == m.Doubtful) && revision.RegisteredBy.Tool == "" && !revision.RegisteredAt.IsZero() {
			awaited = d.lookUp(around(m.Key+" "+ref.String(), ref, revision.RegisteredAt, "RegisterTaskDefinition")) || awaited
		}
	}
	return awaited
}

// askDeregistrar asks CloudTrail who deregistered a revision, if no event has said.
func (d *decision) askDeregistrar(revision fact.Revision) {
	if at := revision.DeregisteredAt; !revision.DeregisteredBy.Known() && !at.IsZero() && !d.beforeInstallation(at) {
		q := around(revision.Ref.String(), revision.Ref, at, "DeregisterTaskDefinition")
		if i := slices.IndexFunc(d.lookUps, func(o CallsRead) bool { return o.Key == q.Key }); i < 0 {
			d.ask(LookUp{LookUp: q})
		} else if d.lookUps[i].Failed && !d.lookUps[i].Denied {
			d.failure = "CloudTrail did not answer when asked who deregistered " + q.Key
		}
	}
}

// unexplained reports whether an event that is still on its way could say who
// made the ith move of the timeline or a deployment just before it, or in what order.
func (d *decision) unexplained(i int, m blame.Move) bool {
	return !m.By.Known() && !m.Automatic || m.Unsettled ||
		!m.Unchanged() && slices.ContainsFunc(d.timeline[:i], func(entry fact.Deployment) bool {
			return m.Start.Sub(entry.Start) < lateEvent && !entry.By.Known() && !entry.Automatic && !d.beforeInstallation(entry.Start)
		})
}
