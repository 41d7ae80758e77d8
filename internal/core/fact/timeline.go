package fact

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// Outcome is how a deployment ended.
type Outcome string

// The outcomes. A deployment replaced while rolling has not failed.
const (
	Rolling   Outcome = "rolling"
	Completed Outcome = "completed"
	Failed    Outcome = "failed"
	Replaced  Outcome = "replaced"
	// Unstarted is one that ended while it waited at a hook before its first task. It never ran, and has not failed.
	Unstarted Outcome = "unstarted"
)

// Deployment is one entry in a service's timeline. It is derived from the
// evidence each time, so a late fact can change it.
type Deployment struct {
	// Key identifies the entry. ID is ECS's name, which a revival shares with
	// the deployment that it brings back.
	Key string `json:"key"`
	ID  string `json:"id"`
	// Revision is zero while only ECS's own events have spoken of it.
	Revision Ref       `json:"revision,omitzero"`
	Start    time.Time `json:"start"`
	By       Writer    `json:"by,omitzero"`
	Outcome  Outcome   `json:"outcome"`
	// Waiting says that it is rolling, and held at a lifecycle hook.
	Waiting bool `json:"waiting,omitempty"`
	// Birth says that the service was seen to be created with it.
	Birth bool `json:"birth,omitempty"`
	// Proven says that it completed with tasks running.
	Proven bool `json:"proven,omitempty"`
	// Revival says that ECS went back to it, and Automatic that nobody asked.
	Revival   bool `json:"revival,omitempty"`
	Automatic bool `json:"automatic,omitempty"`
	// Unsettled says that the entry before it may not be what it replaced.
	Unsettled bool `json:"unsettled,omitempty"`
	// Echo marks a job's followed move to the images that a service of its family was running.
	Echo bool `json:"echo,omitempty"`
	// Purpose is set when revguard made the move.
	Purpose Purpose `json:"purpose,omitempty"`
	// Confirmed says that an operator has said that it was meant, with a rollback to its revision.
	// Accepted says that one has accepted its finding, or had paused this very subject.
	Confirmed bool `json:"confirmed,omitempty"`
	Accepted  bool `json:"accepted,omitempty"`
	// StoppedBy asked ECS to stop its rollout.
	StoppedBy Writer `json:"stoppedBy,omitzero"`
	Pushes    Pushes `json:"pushes,omitempty"`
}

// stopReach is how long after a call to stop a deployment its rollback may begin.
const stopReach = 2 * time.Minute

// Timeline returns the service's deployments since its horizon, oldest first.
func (s Service) Timeline() []Deployment {
	began := s.Began()
	// An earlier service of this name can have deployed in the second that this one began.
	s.Rollouts = slices.DeleteFunc(slices.Clone(s.Rollouts), func(r Rollout) bool { return !r.Of.IsZero() && r.Of.Before(began) })
	timeline := s.withReturns(s.creations())
	for _, rollout := range s.Rollouts {
		for _, mark := range rollout.Marks {
			if entry := entryAt(timeline, rollout.ID, mark.At); entry != nil {
				entry.note(mark.Kind)
			}
		}
	}
	for _, stop := range s.Stops {
		applyStop(timeline, stop)
	}
	for i := 1; i < len(timeline); i++ {
		entry, before := &timeline[i], &timeline[i-1]
		switch {
		case entry.Revival:
			before.Outcome, before.Proven = Failed, false
		case before.Outcome == Rolling:
			before.Outcome = Replaced
		}
		if rollout, _ := s.Rollout(entry.ID); !entry.Revival && len(rollout.Replaced) > 0 && !slices.Contains(rollout.Replaced, before.ID) {
			entry.Unsettled = true
		}
	}
	s.applyHooks(timeline)
	return slices.DeleteFunc(timeline, func(d Deployment) bool { return d.Start.Before(latest(s.Horizon, began)) })
}

// creations returns an entry for the creation of each deployment, in order.
func (s Service) creations() []Deployment {
	rest := slices.DeleteFunc(slices.Clone(s.Rollouts), func(r Rollout) bool { return r.TaskSet || r.start().IsZero() })
	// Rollouts are large, so it is their places that are sorted.
	places, starts := make([]int, len(rest)), make([]time.Time, len(rest))
	for i := range rest {
		places[i], starts[i] = i, rest[i].start()
	}
	slices.SortFunc(places, func(a, b int) int { return cmp.Or(starts[a].Compare(starts[b]), cmp.Compare(rest[a].ID, rest[b].ID)) })
	sorted := make([]Rollout, len(rest))
	for i, place := range places {
		sorted[i] = rest[place]
	}
	rest = sorted

	timeline := make([]Deployment, 0, len(rest)+1)
	afterDoubt := false
	for len(rest) > 0 {
		size := 1
		for size < len(rest) && rest[size].start().Unix() == rest[0].start().Unix() {
			size++
		}
		second, settled := orderWithinSecond(rest[:size])
		for _, rollout := range second {
			entry := Deployment{
				Key: rollout.ID, ID: rollout.ID, Revision: rollout.Revision, Start: rollout.start(),
				By: soleCaller(rollout.Creators), Outcome: Rolling, Birth: rollout.Birth,
			}
			// The move after an unsettled second has an unsure baseline too.
			entry.Unsettled = !settled || afterDoubt && len(rollout.Replaced) != 1
			if len(timeline) > 0 {
				entry.Start = latest(entry.Start, timeline[len(timeline)-1].Start)
			}
			timeline = append(timeline, entry)
		}
		rest, afterDoubt = rest[size:], !settled
	}
	return timeline
}

// orderWithinSecond sorts deployments that CloudTrail's clock cannot tell apart.
func orderWithinSecond(rollouts []Rollout) (ordered []Rollout, settled bool) {
	if len(rollouts) == 1 {
		return rollouts, true
	}
	rest, settled := slices.Clone(rollouts), true
	for len(rest) > 0 {
		i := max(0, slices.IndexFunc(rest, func(r Rollout) bool {
			return !slices.ContainsFunc(rest, func(other Rollout) bool { return other.precedes(r) })
		}))
		if len(ordered) > 0 && !ordered[len(ordered)-1].precedes(rest[i]) {
			settled = false
		}
		ordered = append(ordered, rest[i])
		rest = slices.Delete(rest, i, i+1)
	}
	return ordered, settled
}

// precedes reports whether there is evidence that r was created before other.
func (r Rollout) precedes(other Rollout) bool {
	switch {
	case slices.Contains(other.Replaced, r.ID):
		return true
	case slices.Contains(r.Replaced, other.ID):
		return false
	case r.Exact && other.Exact:
		return r.CreatedAt.Before(other.CreatedAt)
	default:
		mine, theirs := r.firstMark(Announced), other.firstMark(Announced)
		return !mine.IsZero() && mine.Before(theirs)
	}
}

// start is the best estimate of when a deployment was created.
func (r Rollout) start() time.Time {
	if r.Exact {
		return r.CreatedAt
	}
	return earliest(r.CreatedAt, r.firstMark(Announced))
}

// WasAnnounced reports whether ECS's event about the rollout's start has come.
func (r Rollout) WasAnnounced() bool { return !r.firstMark(Announced).IsZero() }

func (r Rollout) firstMark(kind MarkKind) time.Time {
	if i := slices.IndexFunc(r.Marks, func(m Mark) bool { return m.Kind == kind }); i >= 0 {
		return r.Marks[i].At
	}
	return time.Time{}
}

// withReturns adds an entry wherever a rollout was primary although another had
// begun since: a revival, or the promotion of a task set. A stale read adds
// none, because its times are as old as its news.
func (s Service) withReturns(timeline []Deployment) []Deployment {
	type sighting struct {
		Mark
		rollout *Rollout
	}
	var sightings []sighting
	for i := range s.Rollouts {
		for _, mark := range s.Rollouts[i].Marks {
			if mark.Kind.primary() {
				sightings = append(sightings, sighting{mark, &s.Rollouts[i]})
			}
		}
	}
	slices.SortStableFunc(sightings, func(a, b sighting) int { return a.At.Compare(b.At) })

	for _, seen := range sightings {
		at := len(timeline)
		for at > 0 && timeline[at-1].Start.After(seen.At) {
			at--
		}
		rollout := seen.rollout
		isIt := func(d Deployment) bool { return d.ID == rollout.ID }
		entry := Deployment{Key: rollout.ID, ID: rollout.ID, Revision: rollout.Revision, Start: seen.At, Outcome: Rolling}
		switch {
		case at > 0 && isIt(timeline[at-1]):
			continue
		case rollout.TaskSet && !slices.ContainsFunc(timeline[:at], isIt):
			entry.By, entry.Birth = cmp.Or(soleCaller(rollout.Creators), rollout.promoter(seen.At)), rollout.Birth
		case at == 0 || !rollout.TaskSet && slices.ContainsFunc(timeline[at:], func(d Deployment) bool { return d.Key == rollout.ID }):
			continue // A time in whole seconds that falls before its own creation.
		case seen.Kind == Primary && seen.At.Before(timeline[at-1].Start.Add(time.Second)):
			continue // Too close to call with whole seconds.
		default:
			entry.Key += "@" + keyAfter(timeline[at-1], *rollout, seen.At)
			entry.By, entry.Revival = rollout.promoter(seen.At), !rollout.TaskSet
		}
		timeline = slices.Insert(timeline, at, entry)
	}
	return timeline
}

// keyAfter tells one return of a rollout from another by what late facts change
// least: the deployment that a revival fails, or the second of a promotion.
func keyAfter(before Deployment, rollout Rollout, at time.Time) string {
	if rollout.TaskSet {
		return strconv.FormatInt(at.Unix(), 10)
	}
	return before.ID
}

func (r Rollout) promoter(at time.Time) Writer {
	return soleCaller(slices.DeleteFunc(slices.Clone(r.Promoters), func(c Call) bool { return c.At.Sub(at).Abs() > 3*time.Second }))
}

func soleCaller(calls []Call) Writer {
	if len(calls) != 1 {
		return Writer{}
	}
	return calls[0].By
}

// entryAt returns the entry that a report on a deployment id at some time is about.
func entryAt(timeline []Deployment, id string, at time.Time) *Deployment {
	var found *Deployment
	for i := range timeline {
		if timeline[i].ID == id && (found == nil || !timeline[i].Start.After(at)) {
			found = &timeline[i]
		}
	}
	return found
}

func (d *Deployment) note(kind MarkKind) {
	switch {
	case kind == Broken:
		d.Outcome, d.Proven = Failed, false
	case kind == AutoRevived:
		d.Automatic = d.Revival
	case (kind == Finished || kind == Serving) && d.Outcome != Failed:
		d.Outcome, d.Proven = Completed, d.Proven || kind == Serving
	}
}

// applyStop credits a call to stop a deployment with the revival that it
// caused. If there is none, the deployment that was rolling has failed anyway.
func applyStop(timeline []Deployment, stop Call) {
	var stopped *Deployment
	for i := range timeline {
		entry := &timeline[i]
		since := entry.Start.Sub(stop.At)
		if entry.Revival && !entry.Automatic && since > -2*time.Second && since < stopReach {
			entry.By, timeline[i-1].StoppedBy = stop.By, stop.By
			return
		}
		if since < 0 {
			stopped = entry
		}
	}
	if stopped != nil && stopped.Outcome == Rolling && !stopped.Revival {
		stopped.Outcome, stopped.StoppedBy = Failed, stop.By
	}
}
