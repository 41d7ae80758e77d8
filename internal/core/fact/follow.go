package fact

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// followedMark is in the key of each move that a job made by following a bare family.
const followedMark = "@latest"

// Followed reports whether a job's move came of a change in its family's latest ACTIVE revision.
func (d Deployment) Followed() bool { return strings.Contains(d.Key, followedMark) }

// Deregistered returns the revision whose deregistration caused a followed move, or zero if a registration did.
func (d Deployment) Deregistered() Ref {
	_, name, _ := strings.Cut(d.Key, followedMark+"-")
	ref, _ := ParseRef(name)
	return ref
}

// replacedWithin is how long infrastructure code may take to register a revision in place of one that it has deregistered.
const replacedWithin = 15 * time.Minute

// LatestChanges returns each change of a family's latest ACTIVE revision, oldest
// first, by whoever registered or deregistered. A deregistration counts only once
// it has lasted: an apply deregisters before it registers, and a clean-up goes on to the next.
func LatestChanges(family []Revision, now time.Time) (changes []Deployment) {
	type step struct {
		Revision
		at    time.Time
		ended bool
	}
	var steps []step
	for _, r := range family {
		if r.ContentKnown() {
			if steps = append(steps, step{r, r.RegisteredAt, false}); r.Unusable() {
				steps = append(steps, step{r, latest(r.UnusableSince(), r.RegisteredAt), true})
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Or(cmp.Compare(a.at.Unix(), b.at.Unix()), a.Ref.Compare(b.Ref)) })
	var active []Ref
	for i, s := range steps {
		change := Deployment{Key: followedMark + "+" + s.Ref.String(), Start: s.at, By: s.RegisteredBy, Outcome: Completed}
		if active = append(active, s.Ref); s.ended {
			active = slices.DeleteFunc(active, func(ref Ref) bool { return ref == s.Ref })
			change.Key, change.By = followedMark+"-"+s.Ref.String(), s.DeregisteredBy
			next, wait := now, StaleFor
			if i+1 < len(steps) {
				next = steps[i+1].at
			}
			if !change.By.Known() || change.By.Tool.Infrastructure() {
				wait = replacedWithin
			}
			if next.Sub(s.at) < wait {
				continue
			}
		}
		if len(active) > 0 {
			change.Revision = slices.MaxFunc(active, Ref.Compare)
			if n := len(changes); n == 0 || changes[n-1].Revision != change.Revision {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

// WithEchoes marks those of a family's changes that bring the images which one of its services was running,
// unless infrastructure code had put those over another writer's. It also marks a copy that revguard registered for a service.
func WithEchoes(changes []Deployment, family []Revision, services [][]Deployment) []Deployment {
	revisions := Revisions{}
	for _, revision := range family {
		revisions[revision.Ref] = revision
	}
	var had map[string]string
	for i, change := range changes {
		images := revisions[change.Revision].Images
		brings := maps.Clone(images)
		if !maps.Equal(images, had) {
			maps.DeleteFunc(brings, func(container, name string) bool { return had[container] == name })
		}
		had, changes[i].Echo = images, slices.ContainsFunc(services, func(timeline []Deployment) bool {
			copied := change.By.Tool == Revguard && slices.ContainsFunc(timeline, func(d Deployment) bool {
				return d.Revision == change.Revision && d.Purpose != ""
			})
			ran := ranBefore(timeline, change)
			runs := len(ran) > 0 && maps.Equal(revisions[ran[len(ran)-1].Revision].Images, images)
			return copied || runs && !overwrote(ran, revisions, brings)
		})
	}
	return changes
}

// overwrote reports whether some images, which a service's last deployment has, came with one that infrastructure
// code made over another writer's, and that nobody has accepted. Where no call names a deployer, the registrant stands in.
func overwrote(ran []Deployment, revisions Revisions, images map[string]string) bool {
	byCode := func(d Deployment) bool {
		return cmp.Or(d.By.Tool, revisions[d.Revision].RegisteredBy.Tool).Infrastructure()
	}
	for i := len(ran) - 1; i > 0; i-- {
		for container, name := range images {
			if revisions[ran[i-1].Revision].Images[container] != name {
				return byCode(ran[i]) && !byCode(ran[i-1]) && !ran[i].Accepted && !ran[i].Confirmed
			}
		}
	}
	return false
}

// ranBefore returns the deployments that a service had run when its family's latest revision changed.
func ranBefore(timeline []Deployment, change Deployment) (ran []Deployment) {
	for _, d := range timeline {
		// Within one second, a deployment of the new revision came after its registration.
		earlier := d.Start.Unix() < change.Start.Unix() || d.Start.Unix() == change.Start.Unix() && d.Revision != change.Revision
		switch {
		case !earlier, d.Outcome == Unstarted:
		case d.Outcome != Failed:
			ran = append(ran, d)
		case len(ran) > 1 && ran[len(ran)-1].Outcome == Replaced:
			ran = ran[:len(ran)-1] // The tasks that are left are those of the last that completed.
		}
	}
	return ran
}

// following returns the job with the moves of a reading's targets that name a bare
// family. The reading's Moves are the LatestChanges of those families.
func (j Job) following(reading Job) Job {
	since := map[string]time.Time{}
	for _, target := range reading.Targets {
		if !target.Names.Bare() {
			continue
		}
		if since[target.ID] = j.FollowsSince[target.ID]; !j.follows(target) {
			since[target.ID] = reading.ReadAt
			j = j.Named(Naming{Target: target.ID, Revision: target.Runs, At: reading.ReadAt})
		}
		j.Moves = slices.Clone(j.Moves)
		for _, change := range reading.Moves {
			if change.Revision.Family == target.Names.Family && change.Start.Unix() >= since[target.ID].Unix() {
				change.ID, change.Key = target.ID, target.ID+change.Key
				j = j.changed(change)
			}
		}
	}
	if j.FollowsSince = maps.Clone(since); len(since) == 0 {
		j.FollowsSince = nil
	}
	return j
}

// CausedBy returns the job with the writers that a revision's facts give to its followed moves.
func (j Job) CausedBy(revision Revision) Job {
	j.Moves = slices.Clone(j.Moves)
	for i, move := range j.Moves {
		if ended := move.Deregistered(); ended == revision.Ref {
			j.Moves[i].By = move.By.merge(revision.DeregisteredBy)
		} else if move.Followed() && ended.IsZero() && move.Revision == revision.Ref {
			j.Moves[i].By = move.By.merge(revision.RegisteredBy)
		}
	}
	return j
}

// follows reports whether a target was known to name that bare family already.
func (j Job) follows(target Target) bool {
	return !j.FollowsSince[target.ID].IsZero() &&
		slices.ContainsFunc(j.Targets, func(t Target) bool { return t.ID == target.ID && t.Names == target.Names })
}

// changed puts a followed move into Moves, which it alters.
func (j Job) changed(move Deployment) Job {
	if i := slices.IndexFunc(j.Moves, func(known Deployment) bool { return known.Key == move.Key }); i >= 0 {
		j.Moves[i].By, j.Moves[i].Echo = move.By, j.Moves[i].Echo || move.Echo
		return j
	}
	at := len(j.Moves)
	for at > 0 && j.Moves[at-1].Start.Unix() > move.Start.Unix() {
		at--
	}
	// In the second in which the target was first read, that reading may have come after the change.
	before := Job{Moves: j.Moves[:at]}.lastMove(move.ID)
	seen := !before.Followed() && before.Start.Unix() == move.Start.Unix() && move.Revision.Below(before.Revision)
	if before.Revision != move.Revision && !seen && (at > 0 || len(j.Moves) < jobMovesKept) {
		j.Moves = newest(slices.Insert(j.Moves, at, move), jobMovesKept)
	}
	return j
}
