package judge

import (
	"maps"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/settings"
	"revguard/internal/core/taskdef"
)

// History is a timeline of deployments, oldest first, with what they ran and who made them.
type History struct {
	// Deployments begins with one for each known revision below the first
	// recorded deployment: those give images their ages on the guard's first day.
	Deployments []fact.Deployment
	Revisions   fact.Revisions
	// Recorded is where the real deployments begin, and Recent where those begin
	// that late facts can still change.
	Recorded, Recent int

	createdAt time.Time
	// unsureBirth says that the first deployment may only have replaced an earlier service.
	unsureBirth bool
	roles       []role
	images      []map[string]running
	// matches remembers which containers of two deployments are which.
	matches map[[2]int]map[string]string
}

// NewHistory lays out what is known of a service's past.
func NewHistory(e fact.Evidence, s settings.Settings) History { return newHistory(e, s, e.Timeline()) }

func newHistory(e fact.Evidence, s settings.Settings, timeline []fact.Deployment) History {
	recorded := slices.Concat(e.Past, timeline)
	h := History{Revisions: e.Revisions, createdAt: e.Service.Began(), unsureBirth: e.Service.MayGoBackFurther(), matches: map[[2]int]map[string]string{}}
	if len(recorded) == 0 {
		return h
	}
	for _, ref := range slices.SortedFunc(maps.Keys(e.Revisions), fact.Ref.Compare) {
		if ref.Below(recorded[0].Revision) {
			h.Deployments = append(h.Deployments, fact.Deployment{Revision: ref, Outcome: fact.Replaced})
		}
	}
	h.Recorded, h.Recent = len(h.Deployments), len(h.Deployments)+len(e.Past)
	h.Deployments = append(h.Deployments, recorded...)
	h.roles = roles(h.Deployments, s.Pipelines)
	for i, entry := range h.Deployments {
		images := map[string]running{}
		for container, name := range h.revision(i).Images {
			images[container] = running{name, taskdef.ParseImage(name), entry.Pushes[name], s.Moving(name)}
		}
		h.images = append(h.images, images)
	}
	return h
}

func (h History) revision(i int) fact.Revision { return h.Revisions[h.Deployments[i].Revision] }

// first returns the first deployment in [from, to) that fits and did not fail, or -1.
func (h History) first(from, to int, fits func(i int) bool) int {
	for i := from; i < to; i++ {
		if h.Deployments[i].Outcome != fact.Failed && fits(i) {
			return i
		}
	}
	return -1
}

// last returns the last deployment in [from, to) that fits and did not fail, or -1.
func (h History) last(from, to int, fits func(i int) bool) int {
	for i := to - 1; i >= from; i-- {
		if h.Deployments[i].Outcome != fact.Failed && fits(i) {
			return i
		}
	}
	return -1
}

// baseline returns the last recorded deployment before at that did not fail, or -1.
func (h History) baseline(at int) int { return h.last(h.Recorded, at, func(int) bool { return true }) }

// Baseline returns what the next move would be held against or, if every
// deployment failed, the first. There must be one.
func (h History) Baseline() fact.Ref {
	return h.Deployments[max(h.Recorded, h.baseline(len(h.Deployments)))].Revision
}

// born reports whether the record reaches back to the service's creation.
func (h History) born() bool { return h.Deployments[h.Recorded].Birth && !h.unsureBirth }

// restart reports whether a deployment only started its predecessor's revision again.
func (h History) restart(i int) bool {
	return i > h.Recorded && h.Deployments[i].Revision == h.Deployments[i-1].Revision && !h.Deployments[i].Birth
}

// unknownAfter returns the last deployment after at that an unknown writer made, or -1. It looks only as far as all are that or the code's.
func (h History) unknownAfter(at int) int {
	found := -1
	for i := at + 1; i < len(h.Deployments) && h.roles[i] != pipeline && h.roles[i] != person && h.roles[i] != nobody; i++ {
		if h.roles[i] == unknown && !h.Deployments[i].Revival && !h.restart(i) {
			found = i
		}
	}
	return found
}

// withContent fits the deployments that have the content of deployment of.
func (h History) withContent(of int) func(int) bool {
	return func(i int) bool { return h.revision(i).Content == h.revision(of).Content }
}

// ran fits the deployments of one revision.
func (h History) ran(ref fact.Ref) func(int) bool {
	return func(i int) bool { return h.Deployments[i].Revision == ref }
}

// withRevision fits the deployments of the revision of deployment of, or of a faithful copy.
func (h History) withRevision(of int) func(int) bool {
	origin := h.Revisions.Origin(h.Deployments[of].Revision)
	return func(i int) bool { return h.Revisions.Origin(h.Deployments[i].Revision) == origin }
}

// proven reports whether a revision's content has, before deployment at,
// completed a rollout here with tasks running and not failed one since.
func (h History) proven(at int, revision fact.Revision) bool {
	for _, entry := range slices.Backward(h.Deployments[:at]) {
		if h.Revisions[entry.Revision].Content == revision.Content && (entry.Proven || entry.Outcome == fact.Failed) {
			return entry.Proven
		}
	}
	return false
}

// failing reports whether the service's latest rollout failed, or the revision's
// content has failed here and not proved itself since.
func (h History) failing(revision fact.Revision) bool {
	end := len(h.Deployments)
	failed := slices.ContainsFunc(h.Deployments, func(e fact.Deployment) bool {
		return e.Outcome == fact.Failed && h.Revisions[e.Revision].Content == revision.Content
	})
	return end > 0 && h.Deployments[end-1].Outcome == fact.Failed || failed && !h.proven(end, revision)
}
